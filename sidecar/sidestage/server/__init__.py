"""MCP over stdio and HTTP, and the sidecar process that serves them."""
