"""The sidecar as a process: its lock, its log, its signals and its garbage collector."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler

from filelock import BaseFileLock

from sidestage import __version__
from sidestage.errors import Code, Refusal
from sidestage.home import Home
from sidestage.server.endpoint import is_older, withdraw_endpoint
from sidestage.server.launcher import report
from sidestage.server.lean_imports import put_off
from sidestage.server.lock import already_running, claim
from sidestage.server.pipe_client import ask

MAX_LOG_BYTES = 1024 * 1024
# Longer than any one call waits.
TAKEOVER_SECONDS = 60.0
SILENT_SECONDS = 5.0

log = logging.getLogger(__name__)


def run_in_background(home: Home) -> None:
    try:
        run(home, lambda _: None, leave_when_idle=True)
    except Refusal as refusal:
        # Losing to another sidecar is a success for the front that started this one.
        if refusal.code != Code.ALREADY_RUNNING:
            report(refusal)
            raise
    report(None)


def run(home: Home, on_ready: Callable[[str], None], *, leave_when_idle: bool) -> str:
    """Serve until there is a reason to stop, and return it. `on_ready` gets the HTTP URL."""
    # Start-up makes little garbage, and looking for it would take a tenth of the time.
    gc.disable()
    lock = claim(home) or _take_over(home)
    withdraw_endpoint(home)
    open_log(home)
    try:
        # Windows' usual loop closes a listener for good when one accept fails (cpython#93821).
        runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        with runner, _woken_by_signals(runner.get_loop()):
            return runner.run(_serve(home, lock, on_ready, leave_when_idle))
    except Exception:
        log.exception("The sidecar failed")
        raise


def open_log(home: Home) -> logging.Handler:
    """Log to the home's file and to one older file beside it."""
    handler = RotatingFileHandler(
        home.log_file, maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message).4000s"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("sidestage").setLevel(logging.INFO)
    return handler


@contextmanager
def _woken_by_signals(loop: asyncio.AbstractEventLoop) -> Iterator[None]:
    """On Windows, Ctrl+C does not interrupt the loop's wait."""
    sender, receiver = socket.socketpair()
    with sender, receiver:
        sender.setblocking(False)
        loop.add_reader(receiver, receiver.recv, 64)
        signal.set_wakeup_fd(sender.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(-1)
            loop.remove_reader(receiver)


def _take_over(home: Home) -> BaseFileLock:
    """Wait for the lock while its holder is older, or silent because it is starting or stopping."""
    began, patience = time.monotonic(), SILENT_SECONDS
    status = None
    while time.monotonic() - began < patience:
        if status := ask(home, "status"):
            if not is_older(status["version"]):
                break
            ask(home, "retire")
            patience = TAKEOVER_SECONDS
        if lock := claim(home, 0.1):
            return lock
    raise already_running(home, status)


async def _serve(
    home: Home, lock: BaseFileLock, on_ready: Callable[[str], None], leave_when_idle: bool
) -> str:
    # These would import the SDK's client and its high-level server, a sixth of the start.
    put_off("mcp")
    put_off("mcp.server")
    # Only the process that won the lock pays for importing the SDK.
    from sidestage.server.sidecar import Sidecar

    sidecar = Sidecar(home, lock=lock)
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Windows has no loop.add_signal_handler.
        signal.signal(
            number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(sidecar.stop)
        )
    async with sidecar:
        # Left in view, what start-up made would add some 60 ms to each full collection.
        gc.freeze()
        # A large clip makes thousands of objects at once, and none of them is garbage yet.
        gc.set_threshold(20_000, 2, 5)
        gc.enable()
        # While a thread works on notes, each wait for a socket costs other agents this much more.
        sys.setswitchinterval(0.0005)
        log.info("Sidestage %s is serving at %s", __version__, sidecar.url)
        on_ready(sidecar.url)
        reason = await sidecar.until_done(leave_when_idle=leave_when_idle)
        log.info("Stopping, because %s", reason)
    return reason
