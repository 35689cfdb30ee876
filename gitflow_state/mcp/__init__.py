"""The MCP server: each tool calls one action, and answers as `--json` does."""
