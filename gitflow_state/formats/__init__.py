"""Other people's file formats: Markdown Plans, review files and imports."""
