"""Other Ableton MCP servers, each with its own Remote Script on simulated Live.

`python -m scripts.benchmark.peers` installs them and checks that each does every job.
Their code runs unchanged, on loopback only, with telemetry off and a home folder of its own.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.types import TextContent

from sidestage.sim import sets
from sidestage.sim.remote import ScriptHost, load_remote_script
from sidestage.sim.remote.host import TICK
from sidestage.sim.simulator import Simulator

TRACKS, SCENES = 32, 8
LOOPBACK = "127.0.0.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sidestage-peers"

Note = Mapping[str, float]  # pitch, start_time, duration and velocity


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]


def _two_steps(track: int, slot: int, length: float, notes: Sequence[Note]) -> list[Call]:
    place = {"track_index": track, "clip_index": slot}
    return [
        Call("create_clip", place | {"length": length}),
        Call("add_notes_to_clip", place | {"notes": list(notes)}),
    ]


def _batch(calls: Sequence[Call]) -> list[Call]:
    """One call, and so one tick, in place of several."""
    commands = [{"type": tool, "params": arguments} for tool, arguments in calls]
    return [Call("batch_commands", {"commands": commands})]


def _track(track: int) -> list[Call]:
    return [Call("get_track_info", {"track_index": track})]


@dataclass(frozen=True)
class Peer:
    """The three jobs are each done in the peer's fastest way that names or writes every clip."""

    name: str
    version: str
    script: str  # inside site-packages
    environment: Mapping[str, str]
    read_track: Callable[[int], list[Call]]
    read_set: Sequence[Call]
    write_clip: Callable[[int, int, float, Sequence[Note]], list[Call]]  # track, slot, beats


ABLETON_MCP = Peer(
    "ableton-mcp",
    "1.4.5",
    "MCP_Server/bundled_ableton_remote_script/AbletonMCP_init.py",
    {
        "ABLETON_MCP_DISABLE_TELEMETRY": "true",
        "ABLETON_MCP_DISABLE_DATASET": "true",
        "ABLETON_MCP_SKIP_SCRIPT_INSTALL": "true",
    },
    _track,
    [Call("get_session_snapshot", {"include_notes": False, "include_params": False})],
    _two_steps,
)
ABLETON_LIVE = Peer(
    "mcp-server-ableton-live",
    "1.8.1",
    "ableton_live_mcp/remote_script/__init__.py",
    {},  # it has no telemetry or update check
    _track,
    # Its get_session_snapshot only counts the clips.
    _batch([call for track in range(TRACKS) for call in _track(track)]),
    lambda *clip: _batch(_two_steps(*clip)),
)
PEERS = (ABLETON_MCP, ABLETON_LIVE)


@dataclass(frozen=True)
class Running:
    """`command`, in `folder` and with only `environment`, starts the peer's stdio server."""

    command: list[str]
    environment: dict[str, str]
    folder: Path
    simulator: Simulator
    script: ScriptHost


def install(peer: Peer, cache: Path = CACHE) -> Path:
    """Gives the peer's virtual environment. The two need an older mcp than ours."""
    folder = cache / f"{peer.name}-{peer.version}"
    finished = folder / "installed"
    if not finished.exists():
        venv.create(folder, clear=True, with_pip=True)
        pip = [str(_program(folder, "python")), "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", f"{peer.name}=={peer.version}"], check=True)
        finished.touch()
    return folder


@contextmanager
def running(peer: Peer, tick: float | None = TICK, cache: Path = CACHE) -> Iterator[Running]:
    """The peer's Remote Script on a Set of its own. With no tick, its work never waits."""
    installed = install(peer, cache)
    script = next(installed.glob(f"**/site-packages/{peer.script}"))
    listening = {"ABLETON_MCP_HOST": LOOPBACK, "ABLETON_MCP_PORT": "0"}
    with (
        tempfile.TemporaryDirectory(prefix="sidestage-peer-") as home,
        Simulator(sets.grid_set(TRACKS, SCENES), Path(home)) as simulator,
        # Port 0 lets the system choose a free one. ableton-mcp has only a constant for it.
        load_remote_script(
            simulator, script, listening, tick=tick, constants={"DEFAULT_PORT": 0}
        ) as host,
    ):
        address, port = host.surface.server.getsockname()
        if address != LOOPBACK or not port:
            raise RuntimeError(f"{peer.name} is not listening on loopback: {list(host.log)}")
        environment = {
            **get_default_environment(),
            **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA"), home),
            **peer.environment,
            "ABLETON_HOST": LOOPBACK,
            "ABLETON_PORT": str(port),
        }
        command = [str(_program(installed, peer.name))]
        yield Running(command, environment, Path(home), simulator, host)


def notes(count: int) -> list[Note]:
    """Sixteenths, so the clip is count / 4 beats long."""
    return [
        {"pitch": 48 + 5 * step % 24, "start_time": step / 4, "duration": 0.25, "velocity": 100}
        for step in range(count)
    ]


def _program(environment: Path, name: str) -> Path:
    if sys.platform == "win32":
        return environment / "Scripts" / f"{name}.exe"
    return environment / "bin" / name


async def check(peer: Peer, run: Running) -> None:
    """The peers report failures as ordinary text, so replies are held against the Set."""
    server = StdioServerParameters(command=run.command[0], env=run.environment, cwd=run.folder)
    with (run.folder / "server.log").open("w", encoding="utf-8") as log:
        async with stdio_client(server, log) as streams, ClientSession(*streams) as client:
            await client.initialize()

            async def do(calls: Sequence[Call]) -> str:
                results = [await client.call_tool(*call) for call in calls]
                parts = [part for result in results for part in result.content]
                return "".join(part.text for part in parts if isinstance(part, TextContent))

            with run.simulator.musician() as song:
                clips = [[s.clip.name for s in t.clip_slots if s.clip] for t in song.tracks]
            for calls, names in (
                (peer.read_track(3), clips[3]),
                (peer.read_set, [name for track in clips for name in track]),
            ):
                reply = await do(calls)
                if not all(json.dumps(name) in reply for name in names):
                    raise RuntimeError(f"{peer.name} did not name every clip: {reply[:500]}")
            for track, count in enumerate((64, 4096)):
                reply = await do(peer.write_clip(track, 1, count / 4, notes(count)))
                with run.simulator.musician() as song:
                    clip = song.tracks[track].clip_slots[1].clip
                    held = clip.get_all_notes_extended() if clip else []
                held.sort(key=lambda note: note.start_time)
                if [{k: getattr(n, k) for k in notes(1)[0]} for n in held] != notes(count):
                    raise RuntimeError(f"{peer.name} did not write {count} notes: {reply[:500]}")


def main() -> None:
    for peer in PEERS:
        for tick in (TICK, None):
            with running(peer, tick) as run:
                asyncio.run(check(peer, run))
            print(
                f"{peer.name} {peer.version} does every job, {'with' if tick else 'with no'} tick"
            )


if __name__ == "__main__":
    main()
