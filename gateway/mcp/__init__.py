"""The MCP server: tools for a model, each of which is a call to a running gateway's HTTP API."""
