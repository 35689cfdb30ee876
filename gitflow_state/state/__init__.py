"""The store's layout, its reader, and the types of what is read. Standard library only."""
