"""`sidestage mcp`."""


def mcp() -> None:
    """Serve one MCP client on standard input and output.

    This is the command to give a client. It starts the shared sidecar if none is running.
    """
    from sidestage.home import Home
    from sidestage.server.front import serve_stdio

    serve_stdio(Home.from_environment())
