"""The commands."""

import sys

from sidestage.errors import Refusal


def main() -> None:
    try:
        if sys.argv[1:] == ["mcp"]:
            # Every MCP client waits for this command as it starts, so it skips the CLI library.
            from sidestage.cli.mcp import mcp

            mcp()
        else:
            from sidestage.cli.app import app

            app(prog_name="sidestage")
    except Refusal as refusal:
        sys.exit(f"{refusal.message} [{refusal.code}]")
