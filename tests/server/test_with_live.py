"""The server between real clients and the device on simulated Live."""

import asyncio
import json

import pytest

from sidestage.server.pipe_client import ask
from tests.rig import status
from tests.server.clients import command, every_era, every_transport, official_client

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def _share_the_home(home):
    """The commands find the rig's sidecar, as both use the same folder."""


async def plan_clip(rig, name="Riff"):
    tracks = (await rig.read("list_tracks"))["tracks"]
    track = next(each["id"] for each in tracks if each["type"] == "midi" and not each["isFrozen"])
    slots = (await rig.read("list_clips", trackId=track))["clips"]
    slot = next(each["id"] for each in slots if not each["hasClip"])
    return await rig.plan(
        "create_midi_clip", trackId=track, clipId=slot, lengthBeats=4, notes=[], name=name
    )


@every_era
@every_transport
async def test_cancelling_a_call_takes_its_request_off_the_display(rig, transport, era):
    token = {"confirmationToken": (await plan_clip(rig))["confirmation"]["token"]}
    reports = asyncio.Queue()

    async def on_progress(_elapsed, _total, message):
        reports.put_nowait(message)

    async with official_client(rig.sidecar, transport, era) as client:
        call = asyncio.create_task(
            client.call_tool("apply_plan", token, progress_callback=on_progress)
        )
        while "Confirm" not in await reports.get():
            pass
        await rig.until(lambda: rig.sim.panel().asking)
        call.cancel()
        await rig.until(lambda: not rig.sim.panel().asking)
    rig.press("Confirm")
    assert status(await rig.call("apply_plan", **token)) == "not_executed"
    assert not rig.changes()


async def test_a_listener_hears_of_the_musicians_edit_and_reads_it(rig):
    uri = "sidestage://set"
    async with official_client(rig.sidecar, "http", "auto") as client:
        await client.read_resource(uri)
        async with client.listen(resource_subscriptions=[uri]) as events:
            async with rig.musician() as song:
                song.tracks[0].name = "ギター 🎸"
            assert (await anext(aiter(events))).uri == uri
        assert "ギター 🎸" in (await client.read_resource(uri)).contents[0].text


async def test_a_request_on_display_keeps_the_sidecar_from_giving_way(rig):
    running = await rig.show(await plan_clip(rig))
    rig.advance(46)
    assert status(await running) == "pending_user_action"
    assert (await asyncio.to_thread(ask, rig.home, "status"))["busy"]
    rig.press("Reject")
    await rig.synced()
    assert not (await asyncio.to_thread(ask, rig.home, "status"))["busy"]


async def test_call_says_pending_then_applied_and_history_keeps_it(rig):
    plan = await plan_clip(rig, "ギター")
    apply = ["call", "apply_plan", f"confirmationToken={plan['confirmation']['token']}"]
    pending = asyncio.create_task(command(*apply))
    await rig.until(lambda: rig.sim.panel().asking)
    rig.advance(46)
    assert (await pending)[0] == 3
    rig.press("Confirm")
    code, out, _ = await command(*apply)
    result = json.loads(out)
    assert (code, status(result)) == (0, "applied")

    await rig.stop_sidecar()
    (row,) = (await command("history"))[1].splitlines()
    assert row.split()[2:4] == [result["operationId"], "applied"]
    assert "ギター" in row


async def test_doctor_passes_with_a_device_and_says_that_it_is_simulated(rig, user):
    code, out, _ = await command("doctor", "--json")
    report = json.loads(out)
    findings = {check["link"]: check["finding"] for check in report["checks"]}
    assert (code, report["ok"], report["fix"]) == (0, True, None)
    assert findings["device"] == "Connected from the simulator, in Stage mode."
    assert findings["Live version"].startswith("Simulated Live 12.")
