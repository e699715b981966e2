"""Keeping a Looper take and writing an Arrangement clip, confirmed on the device."""

import asyncio
import wave

import pytest

from sidestage.sim.sets import default_set
from sidestage.sim.switches import Switches
from tests.jobs.cases import EXPORT, LOOPER, arrangement, kinds, notes, session
from tests.rig import refusal, status
from tests.server.clients import every_era, every_transport, official_client

pytestmark = pytest.mark.anyio


def held_notes(clip):
    held = sorted(clip.get_all_notes_extended(), key=lambda note: note.start_time)
    return [(n.pitch, round(n.start_time, 3), round(n.duration, 3), n.velocity) for n in held]


@every_era
@every_transport
async def test_both_jobs_run_in_the_contract_form_through_the_official_client(rig, transport, era):
    async def run(client, tool, arguments):
        state = (await client.call_tool("get_live_state", {})).structured_content
        arguments = {**arguments, "expectedStateVersion": state["stateVersion"]}
        confirmation = (await client.call_tool(tool, arguments)).structured_content["confirmation"]
        arguments |= {"dryRun": False, "confirmationToken": confirmation["token"]}
        running = asyncio.ensure_future(
            client.call_tool(tool, arguments | {"planHash": confirmation["planHash"]})
        )
        await rig.until(lambda: rig.sim.panel().asking)
        assert rig.changes() == []
        rig.press("Confirm")
        return (await running).structured_content

    async with official_client(rig.sidecar, transport, era) as client:
        kept = await run(client, "export_looper_clip", EXPORT)
        assert kinds(rig.changes()) == [("added", "Clip", "Verse loop")]
        rig.mark()
        written = await run(client, "create_arrangement_midi_clip", arrangement(4096))
        assert kinds(rig.changes()) == [("added", "Clip", "Part")]

    assert status(kept) == status(written) == "applied"
    assert kept["observed"]["destinationClipId"] == "track-1:clip-2"
    assert kept["observed"]["bufferContentVerified"] is False
    with wave.open(kept["observed"]["audio"]["source"]["path"]) as file:
        assert file.getnframes() / file.getframerate() == 4
    assert written["observed"]["createdClipId"] == "track-3:arrangement-clip-0"
    assert written["observed"]["observedNotes"] == {"count": 4096, "matchPlan": True}
    with rig.sim.musician() as song:
        (clip,) = song.tracks[3].arrangement_clips
        assert (clip.start_time, clip.end_time) == (16, 1040)
        assert held_notes(clip) == [tuple(note.values()) for note in notes(4096)]
    assert list(rig.sim.console) == []


@pytest.mark.parametrize("place", ["looper's track", "destination", "rack"])
async def test_both_jobs_pass_wherever_the_device_is(start, place):
    song = default_set()
    holder = song.tracks[place == "destination"]
    if place == "rack":
        holder = song.tracks[3].load_device("Audio Effect Rack").add_chain()
    async with start(song, device_on=holder) as rig:
        await rig.do("export_looper_clip", **EXPORT)
        await rig.do("create_arrangement_midi_clip", **arrangement())
        assert kinds(rig.changes()) == [("added", "Clip", "Verse loop"), ("added", "Clip", "Part")]


async def test_loopers_in_racks_and_on_returns_and_main_export_and_obey(start):
    song = default_set()
    chain = song.tracks[0].load_device("Audio Effect Rack").add_chain()
    for holder in (chain, song.return_tracks[0], song.master_track):
        holder.load_device("Looper").load_loop(4)
    devices = ["track-0:device-1/chain-0/device-0", "return-0:device-1", "master:device-0"]
    async with start(song, mode="studio") as rig:
        for slot, device in enumerate(devices):
            looper = {"trackId": device.partition(":")[0], "deviceId": device}
            where = {"destinationClipId": f"track-1:clip-{slot}"}
            kept = await rig.do("export_looper_clip", **EXPORT | looper | where)
            assert kept["observed"]["deviceId"] == device
            assert kept["observed"]["audio"]["lengthBeats"] == 4
            stopped = await rig.do("set_looper_state", **looper, targetState="Stop")
            assert stopped["observed"]["controls"]["State"]["displayValue"] == "Stop"
            assert stopped["observed"]["globalLaunchQuantization"]["name"] == "1_bar"
        assert list(rig.sim.console) == []


async def test_a_looper_is_exported_while_live_records_elsewhere(rig):
    async with rig.musician() as song:
        song.record_mode = True
    await rig.do("export_looper_clip", **EXPORT)
    assert (
        refusal(await rig.try_plan("create_arrangement_midi_clip", **arrangement())) == "RECORDING"
    )


async def test_a_looper_plays_while_the_transport_is_stopped(rig):
    await rig.do("set_looper_state", **LOOPER, targetState="Stop")
    async with rig.musician() as song:
        song.stop_playing()
    result = await rig.do("set_looper_state", **LOOPER, targetState="Play")
    assert result["observed"]["stateParameterMatchesTarget"] is True
    again = await rig.try_plan("set_looper_state", **LOOPER, targetState="Play")
    assert refusal(again) == "ALREADY_IN_STATE"


async def test_a_session_clip_is_in_the_next_read(studio):
    assert (await studio.read("list_clips", trackId="Keys"))["clips"][1]["hasClip"] is False
    result = await studio.do("create_midi_clip", **session())
    assert result["observed"]["clip"] == {
        "id": "track-3:clip-1",
        "name": "Idea",
        "hasClip": True,
        "lengthBeats": 4,
        "isPlaying": False,
        "noteCount": 16,
    }
    listed = await studio.read("list_clips", trackId="Keys")
    assert listed["clips"][1]["name"] == "Idea"
    assert listed["stateVersion"] == result["observed"]["stateVersion"]


@pytest.mark.parametrize("count", [0, 1, 4096])
async def test_notes_arrive_whole_and_read_back_in_pages(studio, count):
    await studio.do("create_arrangement_midi_clip", **arrangement(count))
    clip = {"trackId": "track-3", "clipId": "track-3:arrangement-clip-0"}
    read, offset = [], 0
    while offset is not None:
        reply = await studio.read("get_midi_clip_notes", **clip, offset=offset)
        assert reply["total"] == count
        read, offset = read + reply["notes"], reply["nextOffset"]
    fields = ("pitch", "start", "duration", "velocity")
    assert [{key: round(note[key], 3) for key in fields} for note in read] == notes(count)


async def test_one_note_too_many_is_refused_before_any_write(studio):
    reply = await studio.try_plan("create_arrangement_midi_clip", **arrangement(4097))
    assert refusal(reply) == "TOO_MANY_NOTES"
    assert studio.changes() == []


async def test_triplets_fit_and_overlaps_are_resolved_in_the_open(studio):
    triplets = [
        {"pitch": 60, "start": n * 0.3334, "duration": 0.3334, "velocity": 90} for n in range(3)
    ]
    twins = [{"pitch": 50, "start": s, "duration": 0.5, "velocity": 90} for s in (0, 0, 0.25)]
    clip = arrangement(lengthBeats=1, notes=triplets + twins)
    summary = (await studio.do("create_arrangement_midi_clip", **clip))["requested"]["notes"]
    assert summary["count"] == 5
    assert summary["dropped"] == {"count": 1, "indexes": [3]}
    assert summary["shortened"] == {"count": 1, "indexes": [4]}


async def test_a_late_export_is_waited_for(start):
    async with start(switches=Switches(export_timing="after_3_turns")) as rig:
        result = await rig.do("export_looper_clip", **EXPORT)
        assert result["observed"]["name"] == "Verse loop"
        assert kinds(rig.changes()) == [("added", "Clip", "Verse loop")]


@pytest.mark.parametrize(
    ("dropped", "found"),
    [("name", '""'), ("add_new_notes", "holds 0 notes"), ("create_midi_clip", "made nothing")],
)
async def test_a_dropped_write_is_no_success(studio, dropped, found):
    studio.sim.bridge.drop_writes(dropped)
    plan = await studio.plan("create_arrangement_midi_clip", **arrangement())
    result = await studio.run(plan, beats=True)
    assert status(result) == "postconditions_failed"
    assert found in result["operationOutcome"]["message"]
    assert result["observed"]["verified"] is False


async def test_the_right_number_of_notes_at_the_wrong_times_fails(studio):
    def late(written):
        return [note | {"start_time": note["start_time"] + 0.01} for note in written]

    studio.sim.bridge.distort_notes(late)
    result = await studio.run(await studio.plan("create_midi_clip", **session()))
    assert status(result) == "postconditions_failed"
    assert "start_time" in result["operationOutcome"]["message"]


async def test_arguments_are_read_by_their_declared_type(studio):
    loose = '[{"pitch": "60", "start": "0", "duration": "1", "velocity": "90", "mute": "false"}]'
    clip = arrangement(startBeats="16", lengthBeats="4", notes=loose, name=808, planHash=None)
    clip["expectedStateVersion"] = str(await studio.version())
    plan = await studio.call("create_arrangement_midi_clip", **clip, dryRun="true")
    token = plan["confirmation"]["token"]
    result = await studio.call(
        "create_arrangement_midi_clip", **clip, dryRun="false", confirmationToken=token
    )
    assert result["observed"]["observedClip"]["startBeats"] == 16
    assert kinds(studio.changes()) == [("added", "Clip", "808")]


async def test_a_takes_name_is_neither_trimmed_nor_cleaned(studio):
    await studio.do("export_looper_clip", **EXPORT | {"name": " a\tb "})
    assert kinds(studio.changes()) == [("added", "Clip", " a\tb ")]
