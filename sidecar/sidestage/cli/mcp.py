"""`sidestage mcp`."""

import sys


def mcp() -> None:
    """Serve one MCP client on standard input and output.

    This is the command to give a client. It starts the shared sidecar if none is running.
    """
    from sidestage.home import Home
    from sidestage.server.front import serve_stdio

    if sys.stdin.isatty():
        print(
            "This command is for an MCP client. In a shell, try `sidestage call`.", file=sys.stderr
        )
    serve_stdio(Home.from_environment())
