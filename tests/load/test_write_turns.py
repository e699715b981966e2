"""Writes at Live's real costs: how long a turn is, and a musician who edits between turns."""

import asyncio

import pytest

from sidestage.sim.sets import default_set, grid_set
from sidestage.sim.switches import Switches
from tests.effort import cases
from tests.real_sets import real_set
from tests.rig import refusal, status
from tests.tools.edit_set.changes import place, put
from tests.tools.transport.timed import scheduled

pytestmark = pytest.mark.anyio


def costly(start, costs, tracks, scenes):
    switches = Switches(api_costs=costs)
    return start(grid_set(tracks, scenes, switches), mode="studio", switches=switches)


async def longest_turn(rig, tool, **arguments):
    plan = await rig.plan(tool, **arguments)
    await rig.synced()
    rig.sim.reset_counts()
    result = await rig.run(plan, beats=True)
    assert status(result) == "applied", result
    return result, rig.sim.counts().worst_divisible_ms


def large_set(name, folder, switches):
    """With a clip of one bar in the first slot of each MIDI track that can take one."""
    if name == "grid":
        return grid_set(*cases((20, 2), (100, 100)), switches)
    song = real_set(name, folder, switches)
    for track in song.tracks:
        if track.kind == "midi" and not (track.is_frozen or track.clip_slots[0].has_clip):
            track.add_clip(0, notes=[(36, 0, 1)])
    return song


@pytest.mark.timeout(cases(120, 900))
@pytest.mark.parametrize("name", cases(["grid"], ["grid", "broom-bap"]))
@pytest.mark.parametrize(("costs", "limit"), [("live_12_4", 10), ("knobbler", 30)])
async def test_no_turn_of_a_large_write_is_long(start, tmp_path, name, costs, limit):
    song = large_set(name, tmp_path, Switches(api_costs=costs))
    index, track = next((n, t) for n, t in enumerate(song.tracks) if t.kind == "midi")
    before, first = track.arrangement_clips, int(song.last_event_time // 4) + 2
    bars = range(first, first + 2 * cases(10, 250), 2)
    changes = [place("clip", clip=f"track-{index}:clip-0", at=str(bar)) for bar in bars]
    async with start(song, mode="studio") as rig:
        turns, placed = {}, []
        _, turns["launch"] = await longest_turn(rig, "perform", action="launch", sceneId="scene-0")
        for n in range(0, len(changes), 64):
            result, turns[f"place {n}"] = await longest_turn(
                rig, "edit_set", changes=changes[n : n + 64]
            )
            placed.append(result["operationId"])
        _, turns["revert"] = await longest_turn(rig, "revert_operation", operationIds=placed)
        assert track.arrangement_clips == before
        assert max(turns.values()) <= limit, turns


async def test_a_judgement_that_takes_long_is_not_taken_for_a_stalled_live(studio):
    """Only the judgement's own request is held back, so the device answers all others."""
    link = studio.sidecar.toolbox.link
    device, send, held = link.active, link.active.send, []
    device.send = lambda message: (held.append if message["t"] == "judge" else send)(message)
    planning = asyncio.ensure_future(studio.plan("perform", action="launch", sceneId="scene-0"))
    await studio.until(lambda: held)
    for _ in range(2):
        heard = link.mirror.serial
        studio.advance(2.6)
        await studio.until(lambda heard=heard: link.mirror.serial > heard or planning.done())
        studio.advance(2.6)
        await asyncio.sleep(0.01)
    send(*held)
    assert (await planning)["plan"]


async def test_an_edit_between_any_two_turns_of_the_guards_stops_the_launch(start):
    """Track 1 is tested first, and so longest before the write."""
    async with costly(start, "knobbler", 60, 2) as rig:
        song, edits = rig.sim.song, 0
        for wait in cases((1, 2, 3, 13, 144), (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144)):
            plan = await rig.plan("perform", action="launch", sceneId="scene-0")
            await rig.synced()
            seen = {"turns": 0, "fired": False, "edited": False}

            def musician(turn, seen=seen, wait=wait):
                seen["turns"] += turn.calls > 0 and not seen["fired"]
                seen["fired"] |= "fire" in turn.members
                if seen["turns"] >= wait and not seen["fired"] and not seen["edited"]:
                    seen["edited"] = True
                    with song.live.by_hand():
                        song.tracks[0].clip_slots[0].delete_clip()

            stop = rig.sim.after_each_turn(musician)
            result = await rig.run(plan, beats=True)
            stop()
            if not seen["edited"]:
                assert status(result) == "applied"
                break
            if seen["fired"]:
                # Max had queued the write's turn ahead of the edit's notification.
                assert (seen["turns"], status(result)) == (wait + 1, "applied")
                assert "track-0:clip-0" not in result["observed"]["now"]["playingClips"]
            else:
                assert refusal(result) == "STALE"
                edits += 1
            async with rig.musician():
                song.tracks[0].add_clip(0)
            await rig.read("list_clips", trackId="track-0")
        assert edits >= 2


async def test_the_clips_of_a_large_scene_are_kept_playing_in_short_turns(start):
    async with start(mode="studio", switches=Switches(api_costs="live_12_4")) as rig:
        async with rig.musician() as song:
            tracks = [song.add_track(f"Part {n}", "midi") for n in range(60)]
            clips = [track.add_clip(0, "Groove", 4.0, []) for track in tracks]
            for track in tracks:
                track.clip_slots[0].fire()
            song.edit(tempo=30)
        rig.advance(9)
        bridge = {"action": "launch", "sceneId": "Bridge", "at": "bar"}
        await rig.plan("perform", **bridge)
        await rig.synced()
        with rig.sim.exact_time():
            with rig.sim.musician():
                song.locate(0.0)
            await scheduled(rig, **bridge)
            rig.advance(1.5)
            turns = []
            rig.sim.after_each_turn(turns.append)
            rig.press("Reject")
            rig.advance(9)
        assert {(clip.is_playing, clip.legato) for clip in clips} == {(True, False)}
        assert max(turn.ms for turn in turns) <= 10


async def test_setting_pads_does_not_search_their_kit_for_a_looper_each_time(start):
    async def calls(more_pads):
        song = default_set()
        for note in range(60, 60 + more_pads):
            song.track("Drums").devices[0].add_chain(f"Slice {note}", note=note)
        changes = [put("pad", track="Drums", pad=pad, pan=0.5) for pad in ("Boom", "Crack", "Tick")]
        async with start(song, mode="studio") as rig:
            plan = await rig.plan("edit_set", changes=changes)
            await rig.synced()
            rig.sim.reset_counts()
            assert status(await rig.run(plan)) == "applied"
            return rig.sim.counts().calls

    assert await calls(40) < await calls(0) + 40
