"""An unmodified DSH plugin as an MCP server on stdio."""
