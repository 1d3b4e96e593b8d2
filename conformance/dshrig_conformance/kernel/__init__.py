"""The requirements for an adapter that serves a DSH plugin over MCP."""
