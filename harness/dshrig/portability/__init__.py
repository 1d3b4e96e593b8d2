"""Carry DSH plugins over to MCP clients."""
