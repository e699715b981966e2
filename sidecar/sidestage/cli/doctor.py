"""`sidestage doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from sidestage import __version__
from sidestage.cli.install import Library
from sidestage.home import Home

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    library: Library = None,
) -> None:
    """Check each link from your agent to Live, and give the fix for the first that is broken.

    It changes nothing and starts nothing. The exit code is 1 if a link is broken.
    """
    from sidestage.cli.diagnosis import diagnose

    home = Home.from_environment()
    url, checks = diagnose(home, library)
    broken = next((check for check in checks if check.status == "failed"), None)
    if as_json:
        report = {
            "ok": broken is None,
            "fix": broken and broken.fix,
            "checks": [asdict(check) for check in checks],
            "version": __version__,
            "url": url,
            "secretFile": str(home.secret_file),
            "logFile": str(home.log_file),
        }
        typer.echo(json.dumps(report, indent=2))
    else:
        for check in checks:
            status = typer.style(f"{check.status:8}", fg=_COLOURS[check.status])
            advice = f" {check.fix}" if check.status == "warning" else ""
            typer.echo(f"{status} {check.link:14} {check.finding}{advice}")
        typer.echo(
            f"\nMCP over HTTP  {url or 'only while the sidecar runs'}\n"
            f"Secret         {home.secret_file}\n"
            f"Log            {home.log_file}"
        )
        if broken:
            typer.secho(f"\nFix: {broken.fix}", bold=True)
    raise typer.Exit(broken is not None)
