"""Launches that Live could not take back, which the device holds until just before their line."""

import asyncio

import pytest

from sidestage.sim.live.looper import PLAY, RECORD, STOP
from tests.rig import status
from tests.tools.loopers.stagehand import looper, stomp
from tests.tools.transport.timed import (
    BAR_MS,
    COSTS,
    edges,
    from_the_top,
    outcome,
    scheduled,
    until,
)

pytestmark = pytest.mark.anyio

TOGGLE = 2
STOPPING = -2


async def add_songs(rig):
    async with rig.musician() as song:
        drums, keys = song.track("Drums"), song.track("Keys")
        for row, name in ((1, "Fill"), (2, "Half"), (3, "Slow")):
            drums.add_clip(row, name, 4.0, [(38, 0, 1, 100, False)])
        keys.add_clip(2, "Hook", 4.0, [(60, 0, 1, 100, False)])
        keys.add_arrangement_clip(0, 64.0, "Long", [(64, 0, 64, 100, False)])
        song.scenes[3].edit(tempo=80, time_signature_numerator=3)


async def waiting(rig, **asked):
    running = rig.apply(await rig.plan("perform", **asked))
    await rig.until(lambda: "Reject" in rig.sim.panel().active)
    return running


async def test_reject_stops_them_unheard_and_otherwise_they_are_on_time(start):
    async with start(mode="studio", switches=COSTS) as rig:
        await add_songs(rig)
        song = rig.sim.song
        for asked, track, mode in (
            ({"action": "launch", "clipId": "Hook"}, "Keys", 0),
            ({"action": "launch", "clipId": "Fill"}, "Drums", TOGGLE),
            ({"action": "stop_all", "looper": "stop"}, "Drums", 0),
            ({"action": "launch", "sceneId": "Bridge", "looper": "stop"}, "Drums", 0),
        ):
            async with rig.musician():
                song.track("Drums").clip_slots[0].clip.edit(launch_mode=mode)
            top = await from_the_top(rig)
            async with rig.musician():
                song.track("Keys").edit(back_to_arranger=False)
            since = rig.sim.run_ms()
            running = await waiting(rig, **asked)
            until(rig, top + 1000)
            rig.press("Reject")
            until(rig, top + 1.2 * BAR_MS)
            assert "goes ahead" not in str(await outcome(rig, await running))
            heard = rig.sim.heard(since)
            assert heard.sources() == ["Drums: Beat", "Guitar: Looper", "Keys: Long"], asked
            for name in ("Drums", "Guitar", "Keys"):
                whole = (since - top, 1.2 * BAR_MS)
                assert edges(heard.of(name), top) == pytest.approx(whole, abs=10)
            assert (song.tempo, song.signature_numerator) == (120, 4)

            running = await waiting(rig, **asked)
            until(rig, top + 2.2 * BAR_MS)
            assert status(await outcome(rig, await running)) == "applied"
            before = {"Keys": "Long", "Drums": "Beat"}[track]
            ended = edges(rig.sim.heard(since).of(name=before), top)[-1]
            assert ended == pytest.approx(2 * BAR_MS, abs=0.01), asked


async def test_in_the_last_beat_everyone_is_told_what_goes_ahead(studio):
    await add_songs(studio)
    song = studio.sim.song
    for way in ("Reject", "cancel", "stop_all"):
        async with studio.musician():
            song.edit(tempo=120, signature_numerator=4)
        top = await from_the_top(studio)
        asked = await scheduled(studio, action="launch", sceneId="Bridge", at="bar")
        until(studio, top + BAR_MS - 400)
        if way == "stop_all":
            running = studio.apply(await studio.plan("perform", action="stop_all"))
            await studio.until(lambda: song.track("Drums").fired_slot_index == STOPPING)
        elif way == "cancel":
            cancel = studio.call("cancel_operation", operationId=asked["operationId"])
            running = asyncio.ensure_future(cancel)
            await studio.until(lambda: "Too late" in studio.sim.panel().result)
        else:
            studio.sim.click("Reject")
            studio.advance(0.05)
            assert studio.sim.panel().result == "Too late: the launch goes ahead"
        until(studio, top + 1.5 * BAR_MS)
        if way != "Reject":
            await running
        reply = await outcome(studio, asked)
        said = reply["operationOutcome"]["message"]
        launched = "Drums: Slow" in studio.sim.heard(top).sources()
        if way == "stop_all":
            assert (status(reply), launched) == ("outcome_unknown", False)
            assert "its tempo and meter may still come" in said
        else:
            assert (status(reply), launched) == ("applied", True)
            assert "came too late" in said
        assert song.tempo == 80


async def test_a_cue_whose_keep_waits_also_says_that_its_launch_goes_ahead(rig):
    await add_songs(rig)
    await rig.do("keep_loop", takes=9)
    actions = [{"action": "launch", "sceneId": "Bridge"}, {"looper": "keep"}]
    await rig.do("set_list", cues=[{"name": "Slow", "actions": actions}])
    rig.sim.set_pedal(True)
    top = await from_the_top(rig)
    async with rig.musician() as song:
        looper(song).press("overdub")
    until(rig, top + BAR_MS)
    stomp(rig, "Next")
    until(rig, top + 2 * BAR_MS - 400)
    rig.sim.click("Reject")
    rig.advance(1)
    assert "Drums: Slow" in rig.sim.heard(top).sources()
    assert rig.sim.panel().result == "Too late, it goes ahead: Slow"


async def test_reject_in_the_last_beat_stops_a_launch_over_a_clip_in_toggle_mode(studio):
    await add_songs(studio)
    beat = studio.sim.song.track("Drums").clip_slots[0].clip
    async with studio.musician():
        beat.edit(launch_mode=TOGGLE)
    top = await from_the_top(studio)
    asked = await scheduled(studio, action="launch", clipId="Fill", at="bar")
    until(studio, top + BAR_MS - 200)
    studio.sim.click("Reject")
    until(studio, top + 1.5 * BAR_MS)
    assert status(await outcome(studio, asked)) == "postconditions_failed"
    (sound,) = studio.sim.heard(top).of(name="Beat").at_beat(5.5)
    assert sound.position == pytest.approx(1.5, abs=0.01)
    assert (beat.launch_mode, beat.legato) == (TOGGLE, False)


async def test_what_the_musician_presses_meanwhile_wins(start):
    async with start(switches=COSTS) as rig:
        await add_songs(rig)
        change = [{"action": "launch", "sceneId": "Bridge"}, {"looper": "stop"}]
        await rig.do("set_list", cues=[{"actions": change}] * 2)
        rig.sim.set_pedal(True)
        song, drums = rig.sim.song, rig.sim.song.track("Drums")
        for rival, clip, tempo in (
            (song.scenes[2].fire, "Half", 120),
            (song.stop_all_clips, None, 120),
            (drums.clip_slots[1].fire, "Fill", 80),
        ):
            top = await from_the_top(rig)
            stomp(rig, "Next")
            rig.advance(0.2)
            async with rig.musician():
                rival()
                looper(song).press("record" if tempo == 80 else "play")
            until(rig, top + 1.3 * BAR_MS)
            playing = drums.playing_slot and drums.playing_slot.clip.name
            assert (playing, song.tempo) == (clip, tempo)
            assert looper(song).doing == (RECORD if tempo == 80 else PLAY)


async def test_a_stomp_on_the_line_changes_everything_together(start):
    async with start(switches=COSTS) as rig:
        await add_songs(rig)
        change = [{"action": "launch", "sceneId": "Chorus"}, {"looper": "stop"}]
        earlies = (40, 20, 14, 6, 1)
        await rig.do("set_list", cues=[{"actions": change}] * len(earlies))
        rig.sim.set_pedal(True)
        for early in earlies:
            top = await from_the_top(rig)
            until(rig, top + BAR_MS - early)
            rig.sim.stomp("Pedal Next")
            until(rig, top + 2.2 * BAR_MS)
            heard = rig.sim.heard(top)
            launched = edges(heard.of(name="Half"), top)[0]
            assert launched == pytest.approx(BAR_MS * (1 + (early < 15)), abs=0.01)
            assert edges(heard.of("Guitar"), top)[-1] == pytest.approx(launched, abs=20)


async def test_a_looper_that_would_stop_the_song_stops_alone(start):
    async with start(mode="studio", switches=COSTS) as rig:
        song, control = rig.sim.song, looper(rig.sim.song).parameter("Song Control")
        async with rig.musician():
            control.turn(2)
        for asked in ({"action": "stop_all", "looper": "stop"}, {"looper": "stop"}):
            top = await from_the_top(rig)
            running = await waiting(rig, **asked)
            until(rig, top + 1.2 * BAR_MS)
            assert status(await outcome(rig, await running)) == "applied"
            assert edges(rig.sim.heard(top).of("Guitar"), top)[-1] == pytest.approx(BAR_MS)
            assert (song.is_playing, control.value) == (True, 2)
        top = await from_the_top(rig)
        running = await waiting(rig, looper="stop")
        until(rig, top + 1000)
        with rig.sim.stall():
            rig.sim.advance(2 * BAR_MS / 1000)
        rig.advance(0.5)
        assert status(await outcome(rig, await running)) == "applied"
        assert (looper(song).doing, song.is_playing, control.value) == (STOP, True, 2)
        top += 2 * BAR_MS
        # To withdraw Play is to press Stop.
        running = rig.apply(await rig.plan("control_looper", action="play"))
        await rig.until(lambda: "Reject" in rig.sim.panel().active)
        rig.press("Reject")
        until(rig, top + 2.5 * BAR_MS)
        assert status(await outcome(rig, await running)) == "postconditions_failed"
        assert (looper(song).doing, song.is_playing, control.value) == (STOP, True, 2)


async def test_a_stop_that_live_goes_ahead_with_is_not_called_failed(studio):
    await add_songs(studio)
    top = await from_the_top(studio)
    async with studio.musician() as song:
        song.track("Keys").edit(back_to_arranger=False)
    running = await waiting(studio, action="stop_all")
    until(studio, top + BAR_MS - 300)
    studio.sim.set_mode("locked")
    studio.advance(1)
    assert status(await outcome(studio, await running)) == "outcome_unknown"
    assert studio.sim.song.track("Drums").playing_slot_index < 0
