"""The files that set an agent host up: skills, hooks, sandbox rules and the MCP server's entry."""
