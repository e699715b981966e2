"""The commands."""

import sys

from sidestage.errors import Refusal


def main() -> None:
    try:
        from sidestage.cli.app import app

        app(prog_name="sidestage")
    except Refusal as refusal:
        sys.exit(f"{refusal.message} [{refusal.code}]")
