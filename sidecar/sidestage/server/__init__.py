"""MCP over stdio and HTTP, and the life of the sidecar that serves it.

A front starts with every MCP client, so the modules that it uses (front, conversation, launcher,
pipe_client, endpoint, wire) import only the light parts of the standard library.
"""
