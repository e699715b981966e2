"""The commands."""

import io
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

            # Redirected output on Windows is in a code page that lacks most of the world's names.
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(errors="replace")
            app(prog_name="sidestage")
    except Refusal as refusal:
        sys.exit(f"{refusal.message} [{refusal.code}]")
