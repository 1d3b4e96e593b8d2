"""A Wolfram kernel as an MCP server of DSH: discovery, supervision and permissions."""
