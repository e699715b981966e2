"""What the musician launches or stops after a request wins on its track. The rest goes ahead."""

import pytest

from sidestage.sim.live.tracks import launching
from sidestage.sim.switches import Switches
from tests.effort import cases
from tests.rig import refusal, status
from tests.tools.loopers.stagehand import stomp
from tests.tools.transport.timed import BAR_MS, from_the_top, outcome, scheduled, until

pytestmark = pytest.mark.anyio

BAR, QUARTER, NONE = 4, 7, 0
SWITCHES = [Switches(api_costs="live_12_4"), Switches(api_costs="knobbler")]
CLIPS = ("Beat", "Fill", "Half", "Slow", "Comp", "Hook", "Low", "Long")
BRIDGE = {"action": "launch", "sceneId": "Bridge", "at": "bar"}


async def add_band(rig):
    """Bridge has a tempo of its own, so the device holds its launch."""
    async with rig.musician() as song:
        for track, clips in (
            ("Drums", {1: "Fill", 2: "Half", 3: "Slow"}),
            ("Keys", {0: "Comp", 2: "Hook", 3: "Low"}),
        ):
            for row, name in clips.items():
                song.track(track).add_clip(row, name, 4.0, [(60, 0, 1, 100, False)])
        song.scenes[3].edit(tempo=80)
    # First reads take simulated time.
    await rig.plan("perform", **BRIDGE)
    await rig.synced()
    return song, song.track("Drums"), song.track("Keys")


async def begin(rig, grid):
    async with rig.musician() as song:
        song.edit(tempo=120, clip_trigger_quantization=grid)
    return await from_the_top(rig, "Keys")


def heard_at(rig, top, beat):
    """By clip, how far it has played."""
    heard = rig.sim.heard(top)
    places = {name: at.position for name in CLIPS for at in heard.of(name=name).at_beat(beat)}
    return pytest.approx(places, abs=0.02)


@pytest.mark.parametrize("switches", SWITCHES[: cases(1, 2)])
async def test_a_held_scene_leaves_a_track_to_the_later_hand(start, switches):
    async with start(mode="studio", switches=switches) as rig:
        song, drums, keys = await add_band(rig)
        fill = drums.clip_slots[1]

        def follow_action():
            launching.fire(fill, 1, None, may_record=False, legato=False)

        scene = {"Slow": 1, "Low": 1}
        for grid, act, heard, tempo, left_out in (
            (QUARTER, fill.fire, {"Fill": 3, "Low": 1}, 80, "Drums"),
            (NONE, fill.fire, {"Low": 1}, 80, "Drums"),
            (BAR, fill.fire, {"Fill": 1, "Low": 1}, 80, "Drums"),
            (QUARTER, keys.stop_all_clips, {"Slow": 1}, 80, "Keys"),
            (QUARTER, drums.clip_slots[0].fire, {"Beat": 3, "Low": 1}, 80, "Drums"),
            (QUARTER, drums.clip_slots[3].fire, {"Slow": 3, "Low": 1}, 80, None),
            (QUARTER, song.scenes[2].fire, {"Half": 3, "Hook": 3}, 120, None),
            (QUARTER, song.stop_all_clips, {}, 120, None),
            (QUARTER, lambda: None, scene, 80, None),
            (BAR, follow_action, scene, 80, None),
        ):
            top = await begin(rig, grid)
            asked = await scheduled(rig, **BRIDGE)
            until(rig, top + 750)
            with rig.sim.musician():
                act()
                if grid == NONE:
                    heard["Fill"] = 5 - song.current_song_time
            until(rig, top + 1.5 * BAR_MS)
            assert (heard_at(rig, top, 5), song.tempo) == (heard, tempo), act
            reply = await outcome(rig, asked)
            if tempo == 120:
                assert refusal(reply) == "OVERTAKEN"
                continue
            assert status(reply) == "applied", reply
            said = reply["operationOutcome"]["message"]
            assert f"left out {left_out}," in said if left_out else "left out" not in said
            assert not any(slot.clip.legato for slot in drums.clip_slots if slot.clip)


async def test_what_is_not_a_later_hand_gives_way(studio):
    song, drums, keys = await add_band(studio)
    scene = {"Slow": 1, "Low": 1}
    # An earlier request, a launch from before the request, and a clip that ends by itself.
    for earlier in ("request", "hand", "end"):
        async with studio.musician():
            keys.clip_slots[0].clip.edit(looping=earlier != "end")
            keys.clip_slots[0].clip.edit(loop_end=2 if earlier == "end" else 4)
        top = await begin(studio, QUARTER)
        if earlier == "request":
            await scheduled(studio, action="launch", clipId="Fill", at="1.3")
        elif earlier == "hand":
            async with studio.musician():
                drums.clip_slots[1].fire()
        asked = await scheduled(studio, **BRIDGE)
        until(studio, top + 1.5 * BAR_MS)
        assert ("Drums: Fill" in studio.sim.heard(top).sources()) == (earlier != "end")
        assert (heard_at(studio, top, 5), song.tempo) == (scene, 80), earlier
        assert "left out" not in str(await outcome(studio, asked))


async def test_a_held_clip_or_stop_and_a_recording(studio):
    song, drums, keys = await add_band(studio)
    async with studio.musician():
        keys.add_arrangement_clip(0, 64.0, "Long", [(64, 0, 64, 100, False)])
    low, slow = ({"action": "launch", "clipId": name, "at": "bar"} for name in ("Low", "Slow"))
    for asked, heard, ending in (
        (low, {"Beat": 1, "Hook": 3}, "OVERTAKEN"),
        ({"actions": [low, slow]}, {"Slow": 1, "Hook": 3}, "applied"),
        ({"action": "stop_all", "at": "bar"}, {"Hook": 3}, "applied"),
    ):
        top = await begin(studio, QUARTER)
        async with studio.musician():
            keys.edit(back_to_arranger=False)
        running = await scheduled(studio, **asked)
        until(studio, top + 750)
        with studio.sim.musician():
            keys.clip_slots[2].fire()
        until(studio, top + 1.5 * BAR_MS)
        assert heard_at(studio, top, 5) == heard
        reply = await outcome(studio, running)
        assert (refusal(reply) if "error" in reply else status(reply)) == ending
        assert "error" in reply or "left out Keys" in str(reply)

    await studio.do("set_list", cues=[{"actions": [BRIDGE]}])
    studio.sim.set_pedal(True)
    top = await begin(studio, QUARTER)
    stomp(studio, "Next")
    async with studio.musician():
        keys.edit(arm=True)
        keys.clip_slots[1].fire()
    until(studio, top + 1.5 * BAR_MS)
    assert (keys.clip_slots[1].is_recording, song.tempo) == (True, 120)
    assert studio.sim.panel().result.endswith("Keys has begun to record since.")
    assert drums.playing_slot_index == 0


async def test_a_cue_goes_on_when_one_track_of_its_scene_is_taken(studio):
    song, drums, _ = await add_band(studio)
    mute = {"trackId": "Guitar", "mute": True}
    cues = [
        {"name": name, "actions": [{"action": "launch", "sceneId": name, **more}, mute]}
        for name, more in (("Bridge", {}), ("Chorus", {"tempo": 80}))
    ]
    await studio.do("set_list", cues=cues)
    studio.sim.set_pedal(True)
    # The device holds the first, and Live the second.
    for name, clip in (("Bridge", "Low"), ("Chorus", "Hook")):
        async with studio.musician():
            song.track("Guitar").edit(mute=False)
        top = await begin(studio, BAR)
        stomp(studio, "Next")
        until(studio, top + 1000)
        with studio.sim.musician():
            drums.clip_slots[1].fire()
        until(studio, top + 1.5 * BAR_MS)
        assert (heard_at(studio, top, 5), song.tempo) == ({"Fill": 1, clip: 1}, 80)
        assert not studio.sim.heard(top + BAR_MS + 20).of("Guitar").spans_ms()
        assert studio.sim.panel().result == f"Done, but not on Drums: {name}"


async def test_a_scene_that_live_holds_gives_way_in_part_or_whole(studio):
    song, drums, keys = await add_band(studio)
    async with studio.musician():
        keys.clip_slots[1].edit(has_stop_button=False)
    for act, heard, ending in (
        (drums.clip_slots[1].fire, [{"Fill": 1, "Hook": 1}, {"Fill": 1, "Comp": 1}], "applied"),
        (keys.stop_all_clips, [{"Half": 1}, {"Beat": 1}], "applied"),
        (song.scenes[1].fire, [{"Fill": 1, "Hook": 1}] * 2, "postconditions_failed"),
    ):
        top = await begin(studio, BAR)
        asked = await scheduled(studio, action="launch", sceneId="Chorus", forBars=1)
        until(studio, top + 750)
        with studio.sim.musician():
            act()
        until(studio, top + 2.5 * BAR_MS)
        assert heard_at(studio, top, 5) == heard[0]
        reply = await outcome(studio, asked)
        assert status(reply) == ending, reply
        if ending == "applied":
            assert heard_at(studio, top, 9) == heard[1]
            assert "left out" in reply["operationOutcome"]["message"]


async def test_a_later_moment_gives_way_only_to_what_waits_for_the_same_line(studio):
    song, drums, _ = await add_band(studio)
    chorus = {"Half": 1, "Hook": 1}
    for at, ms, act, heard in (
        ("2 bars", 2750, drums.clip_slots[1].fire, {"Fill": 1, "Hook": 1}),
        ("bar 3", 2750, song.scenes[3].fire, {"Slow": 1, "Low": 1}),
        ("+1 bars", 750, drums.clip_slots[1].fire, chorus),
        ("bar 3", 750, None, chorus),
    ):
        top = await begin(studio, BAR)
        await scheduled(studio, action="launch", sceneId="Chorus", at=at)
        until(studio, top + ms)
        if act is None:
            await scheduled(studio, action="launch", clipId="Fill", forBars=1)
        else:
            with studio.sim.musician():
                act()
        until(studio, top + 2.5 * BAR_MS)
        assert heard_at(studio, top, 9) == heard, at
