"""A whole run talks to this computer alone."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from sidestage.home import Home
from sidestage.sim.sets import default_set
from sidestage.sim.simulator import Simulator
from tests.jobs.cases import EXPORT, arrangement
from tests.rig import Rig, status
from tests.server.clients import stop_sidecar

pytestmark = pytest.mark.anyio

# Every Python process of the run imports this first, the sidecar that the front starts included.
PYTHON_SPY = """
import json, os, sys

def note(event, args):
    if event in ("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"):
        host = args[1][0] if args[1] else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = args[0]
    else:
        return
    with open(os.environ["SPY_LOG"], "a", encoding="utf-8") as log:
        log.write(json.dumps([event, host]) + "\\n")

sys.addaudithook(note)
"""
NODE_SPY = """
const note = (event, host) =>
  require("fs").appendFileSync(process.env.SPY_LOG, JSON.stringify([event, host]) + "\\n");
const spy = (owner, name, event, host) => {
  const real = owner[name];
  owner[name] = function (...args) {
    note(event, host(args.flat()[0]) ?? "unknown");
    return real.apply(this, args);
  };
};
spy(require("net").Socket.prototype, "connect", "relay.connect", (to) => to.host);
spy(require("net").Server.prototype, "listen", "relay.listen", () => "any");
spy(require("dgram").Socket.prototype, "bind", "relay.udp", () => "any");
spy(require("dns"), "lookup", "relay.lookup", (name) => name);
"""


async def test_a_whole_run_opens_only_loopback_sockets(tmp_path, monkeypatch):
    home, log = Home(tmp_path / "home"), tmp_path / "sockets.log"
    (tmp_path / "sitecustomize.py").write_text(PYTHON_SPY, encoding="utf-8")
    (tmp_path / "spy.cjs").write_text(NODE_SPY, encoding="utf-8")
    monkeypatch.setenv("SPY_LOG", str(log))
    monkeypatch.setenv("SIDESTAGE_HOME", str(home.path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("NODE_OPTIONS", f"--require {json.dumps(str(tmp_path / 'spy.cjs'))}")
    front = StdioServerParameters(
        command=sys.executable, args=["-m", "sidestage", "mcp"], env=dict(os.environ)
    )
    try:
        with Simulator(default_set(folder=tmp_path), home) as sim:
            agent = Rig(sim, home)
            async with Client(front) as agent.client:
                await agent.client.list_tools()
                await agent.until(lambda: sim.panel().link == "Connected")
                await agent.do("export_looper_clip", **EXPORT)
                written = await agent.do("create_arrangement_midi_clip", **arrangement())
                undo = await agent.call("revert_operation", operationId=written["operationId"])
                assert status(await agent.run(undo)) == "applied"
                for command in ("doctor", "history"):
                    line = [sys.executable, "-m", "sidestage", command]
                    await asyncio.to_thread(subprocess.run, line, capture_output=True)
    finally:
        stop_sidecar(home)

    seen = {tuple(json.loads(line)) for line in log.read_text(encoding="utf-8").splitlines()}
    assert {host for _, host in seen} == {"127.0.0.1"}, seen
    assert {"socket.bind", "socket.connect", "relay.connect"} <= {event for event, _ in seen}
