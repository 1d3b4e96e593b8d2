"""An author's tools: from a DSH plugin to an installable MCP server."""
