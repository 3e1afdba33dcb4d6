"""Sessions in which a model decides. Only `providers` and `mcp_client` import the optional libraries."""
