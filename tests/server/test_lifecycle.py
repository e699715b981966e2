"""One sidecar for each home: how it starts, is shared, and goes."""

import asyncio
import logging
import subprocess
import sys

import pytest

from sidestage import __version__
from sidestage.clock import Clock
from sidestage.errors import Refusal
from sidestage.home import Home
from sidestage.server import process
from sidestage.server import sidecar as sidecar_module
from sidestage.server.endpoint import is_older, read_endpoint
from sidestage.server.pipe_client import ask
from sidestage.server.sidecar import IDLE_SECONDS, Sidecar
from tests.server.clients import SIDESTAGE, HeldCalls, RawFront, command

pytestmark = pytest.mark.anyio


class SteppedClock(Clock):
    """Runs `until_done` one check at a time."""

    def __init__(self):
        self.time = 0.0
        self._waits = asyncio.Queue()
        self._watcher = None

    def now(self):
        return self.time

    async def wait(self, event, seconds):
        if asyncio.current_task() is not self._watcher:
            return await super().wait(event, seconds)
        self._waits.put_nowait(True)
        self._step = asyncio.Event()
        await self._step.wait()
        return False

    async def watch(self, sidecar, leave_when_idle=True):
        self._watcher = asyncio.create_task(sidecar.until_done(leave_when_idle=leave_when_idle))
        self._watcher.add_done_callback(lambda _: self._waits.put_nowait(False))
        assert await self._waits.get()

    async def stays_for(self, seconds):
        self.time += seconds
        self._step.set()
        return await self._waits.get()


async def test_two_fronts_at_once_share_one_sidecar_that_outlives_them(home):
    fronts = await asyncio.gather(RawFront().__aenter__(), RawFront().__aenter__())
    during = ask(home, "status")
    for front in fronts:
        await front.__aexit__()
    assert during["clients"] == 2
    assert ask(home, "status")["pid"] == during["pid"]
    assert home.log_file.read_text(encoding="utf-8").count("is serving") == 1


async def test_a_second_sidecar_is_refused_and_leaves_the_first_alone(home, sidecar):
    with pytest.raises(Refusal, match="already running"):
        await Sidecar(home).__aenter__()
    code, _, err = await command("serve")
    assert code == 1
    assert "already running" in err
    assert sidecar.url in err
    assert read_endpoint(home) == sidecar.endpoint


async def test_homes_run_side_by_side(sidecar, tmp_path):
    async with Sidecar(Home(tmp_path / "other")) as other:
        assert len({*sidecar.endpoint[:3], *other.endpoint[:3]}) == 6
        assert other.secret != sidecar.secret


async def test_the_url_survives_a_restart_unless_its_port_is_taken(home):
    async with Sidecar(home) as first:
        pass
    async with Sidecar(home) as second:
        assert second.url == first.url
    port = first.endpoint.http_port
    async with await asyncio.start_server(print, "127.0.0.1", port), Sidecar(home) as third:
        assert third.url != first.url


async def test_stopping_leaves_no_task_and_no_endpoint_even_with_connections_open(home):
    before = asyncio.all_tasks()
    async with Sidecar(home) as sidecar:
        ports = sidecar.endpoint.http_port, sidecar.endpoint.pipe_port
        visitors = [await asyncio.open_connection("127.0.0.1", port) for port in ports]
        await asyncio.to_thread(ask, home, "status")
    assert {task for task in asyncio.all_tasks() if not task.cancelling()} == before
    assert read_endpoint(home) is None
    for reader, writer in visitors:
        assert await reader.read() == b""
        writer.close()


async def test_a_background_sidecar_exits_only_after_long_being_unused(home):
    clock = SteppedClock()
    async with Sidecar(home, clock) as sidecar:
        await clock.watch(sidecar)
        async with RawFront():
            assert await clock.stays_for(2 * IDLE_SECONDS)
        assert await clock.stays_for(IDLE_SECONDS - 1)
        assert not await clock.stays_for(1)


async def test_a_foreground_sidecar_stays_until_its_home_is_emptied(home):
    clock = SteppedClock()
    async with Sidecar(home, clock) as sidecar:
        await clock.watch(sidecar, leave_when_idle=False)
        assert await clock.stays_for(2 * IDLE_SECONDS)
        home.endpoint_file.unlink()
        assert not await clock.stays_for(1)


async def test_an_older_sidecar_gives_way_to_a_newer_front(home, monkeypatch):
    monkeypatch.setattr(sidecar_module, "__version__", "0.0.9")
    async with Sidecar(home) as old:
        starting = asyncio.create_task(RawFront().__aenter__())
        assert "newer version" in await old.until_done(leave_when_idle=True)
    front = await starting
    assert ask(home, "status")["version"] == __version__
    await front.__aexit__()


async def test_a_sidecar_finishes_its_calls_before_it_gives_way(home):
    clock = SteppedClock()
    async with Sidecar(home, clock) as sidecar, RawFront() as front:
        held = HeldCalls(sidecar)
        await clock.watch(sidecar)
        await front.send(1, "tools/call", {"name": "hold"})
        await held.started.get()
        await asyncio.to_thread(ask, home, "retire")
        assert await clock.stays_for(1)
        held.release.set()
        assert not (await front.receive())["result"]["isError"]
        assert not await clock.stays_for(1)


def test_versions_compare_by_number(monkeypatch):
    monkeypatch.setattr("sidestage.server.endpoint.__version__", "0.10.0")
    assert [is_older(other) for other in ("0.9.0", "0.10.0", "1.0.0")] == [True, False, False]


@pytest.mark.parametrize("ending", ["stop", "terminate"])
async def test_serve_says_where_it_is_and_stops_cleanly(home, ending):
    if ending == "terminate" and sys.platform == "win32":
        pytest.skip("Windows ends a process without telling it.")
    serve = await asyncio.create_subprocess_exec(*SIDESTAGE, "serve", stdout=subprocess.PIPE)
    said = (await serve.stdout.readuntil(b"sidecar.log")).decode()
    assert read_endpoint(home).url in said
    assert str(home.secret_file) in said
    assert home.secret() not in said
    if ending == "stop":
        assert await command("stop") == (0, "Stopped the sidecar.\n", "")
    else:
        serve.terminate()
    assert await serve.wait() == 0
    assert read_endpoint(home) is None


def test_the_log_is_bounded(home):
    home.create()
    handler = process.open_log(home)
    try:
        for _ in range(1000):
            handler.handle(logging.makeLogRecord({"msg": "x" * 10_000}))
    finally:
        logging.getLogger().removeHandler(handler)
        logging.getLogger("sidestage").setLevel(logging.NOTSET)
        handler.close()
    assert 0 < sum(file.stat().st_size for file in home.path.iterdir()) <= 2 * process.MAX_LOG_BYTES
