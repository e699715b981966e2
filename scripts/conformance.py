"""Run the official MCP conformance scenarios and the Inspector's strict check on Sidestage.

    python scripts/conformance.py [--node-bin DIR]

It needs Node 22 or later with npm, on PATH or in DIR, and the npm registry on its first run.
The two tools are installed in a temporary folder. They cannot send the secret, so they talk to a
loopback proxy that adds it. Sidestage itself has no way to turn authentication off.
"""

import argparse
import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sidestage.home import Home
from sidestage.server.sidecar import Sidecar

CONFORMANCE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
INSPECTOR = "@modelcontextprotocol/inspector@2.19.0"
MIN_NODE = 22

# The other scenarios call fixture tools and resources that only a test server has.
BOTH_ERAS = [
    "tools-list",
    "resources-list",
    "prompts-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
]
SCENARIOS = {
    "2025-11-25": [
        *BOTH_ERAS,
        "server-initialize",
        "ping",
        "server-session-lifecycle",
        "resources-subscribe",
        "resources-unsubscribe",
    ],
    "2026-07-28": [
        *BOTH_ERAS,
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        "server-stateless",
    ],
}
# The checks of server-stateless that call such fixtures.
NEED_FIXTURES = [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-server-sends-prompts-list-changed-on-subscription",
    "sep-2575-server-sends-tools-list-changed-on-subscription",
]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--node-bin", type=Path, help="the folder that holds node and npm")
    if node_bin := parser.parse_args().node_bin:
        os.environ["PATH"] = f"{node_bin.absolute()}{os.pathsep}{os.environ['PATH']}"
    node = shutil.which("node")
    version = subprocess.check_output([node, "--version"], encoding="utf-8") if node else "v0"
    if int(version[1:].split(".")[0]) < MIN_NODE:
        sys.exit(f"This needs Node {MIN_NODE} or later. Put it on PATH, or pass --node-bin DIR.")
    with tempfile.TemporaryDirectory() as folder:
        install = [program("npm"), "install", "--prefix", folder, "--prefer-offline", "--silent"]
        subprocess.run([*install, "--ignore-scripts", CONFORMANCE, INSPECTOR], check=True)
        passed = asyncio.run(check(Path(folder)))
    print(f"{sum(passed)} of {len(passed)} passed")
    return 0 if all(passed) else 1


def program(name: str, folder: Path | None = None) -> str:
    """On Windows these are .cmd files, which only a search finds."""
    return shutil.which(name, path=folder) or sys.exit(f"{name} was not found.")


async def check(folder: Path) -> list[bool]:
    conformance = program("conformance", folder / "node_modules" / ".bin")
    inspector = program("mcp-inspector", folder / "node_modules" / ".bin")
    expected = folder / "expected.yml"
    lines = [f"  - server-stateless:{name}\n" for name in NEED_FIXTURES]
    expected.write_text("server:\n" + "".join(lines), encoding="utf-8")
    home = Home(folder / "home")
    passed = []
    async with Sidecar(home) as sidecar, secret_proxy(sidecar) as url:
        for era, scenarios in SCENARIOS.items():
            for scenario in scenarios:
                command = [conformance, "server", "--url", url, "--scenario", scenario]
                command += ["--spec-version", era]
                if scenario == "server-stateless":
                    command += ["--expected-failures", str(expected)]
                passed.append(await run(f"{era} {scenario}", command, folder))
        stdio = [program("sidestage", Path(sys.executable).parent), "mcp"]
        stdio += ["-e", f"SIDESTAGE_HOME={home.path}"]
        for transport, target in (("HTTP", [url]), ("stdio", stdio)):
            for era in ("legacy", "modern"):
                command = [inspector, "--cli", *target, "--method", "tools/list", "--strict"]
                command += ["--protocol-era", era]
                passed.append(await run(f"Inspector --strict, {transport}, {era}", command, folder))
    return passed


async def run(title: str, command: list[str], folder: Path) -> bool:
    # The Inspector keeps its settings in the user's home folder.
    env = {**os.environ, "HOME": str(folder), "USERPROFILE": str(folder)}
    done = await asyncio.to_thread(
        subprocess.run, command, cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )
    print("FAIL" if done.returncode else "pass", title, flush=True)
    if done.returncode:
        print(done.stdout, done.stderr)
    elif title.startswith("Inspector") and done.stderr.strip():
        print(done.stderr)
    return done.returncode == 0


@asynccontextmanager
async def secret_proxy(sidecar: Sidecar) -> AsyncIterator[str]:
    """Yield a URL that adds the secret. A foreign Host or Origin reaches the sidecar unchanged."""
    port = sidecar.endpoint.http_port

    async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()
        writer.close()

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, OSError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
            lines = head.replace(f"127.0.0.1:{own_port}", f"127.0.0.1:{port}").split("\r\n")[:-2]
            # One request a connection, so that there is only one head to change.
            lines = [line for line in lines if not line.lower().startswith("connection:")]
            lines += ["Connection: close", f"Authorization: Bearer {sidecar.secret}", "", ""]
            from_sidecar, to_sidecar = await asyncio.open_connection("127.0.0.1", port)
            to_sidecar.write("\r\n".join(lines).encode("latin-1"))
            await asyncio.gather(pump(reader, to_sidecar), pump(from_sidecar, writer))
        writer.close()

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        own_port = proxy.sockets[0].getsockname()[1]
        yield f"http://127.0.0.1:{own_port}/mcp"


if __name__ == "__main__":
    sys.exit(main())
