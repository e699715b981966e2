"""Reject as a brake, stops that wait for nothing, and failures that stay failures."""

import pytest

from sidestage.sim.live.tracks import launching
from sidestage.sim.switches import Switches
from tests.rig import refusal, status
from tests.tools.loopers.stagehand import finish, stomp, why
from tests.tools.transport.timed import BAR_MS, edges, from_the_top, outcome, scheduled, until

pytestmark = pytest.mark.anyio


async def test_reject_ends_what_waits_or_ramps_and_the_music_plays_on(start):
    async with start(mode="studio") as studio:
        top, song = await from_the_top(studio), studio.sim.song
        asked = [
            await scheduled(studio, trackId="Drums", mute=True, forBars=8),
            await scheduled(studio, trackId="Guitar", volumeDb=-70, overBars=8),
            await scheduled(studio, action="launch", clipId="Root", at="+2 bars"),
        ]
        studio.advance(2.5)
        studio.press("Reject")
        braked, level = (
            studio.sim.run_ms() - top,
            song.track("Guitar").mixer_device.volume.value,
        )
        studio.advance(8)
        assert [status(await outcome(studio, each)) for each in asked] == [
            *["postconditions_failed"] * 2,
            "not_executed",
        ]
        heard = studio.sim.heard(top)
        assert edges(heard.of("Drums"), top)[2] == pytest.approx(braked, abs=40)
        assert 0.5 < level == song.track("Guitar").mixer_device.volume.value < 0.85
        assert (heard.of("Bass").sounds, song.is_playing) == ((), True)
        assert studio.sim.panel().result.startswith("Stopped")
        assert "Reject" not in studio.sim.panel().active


async def test_reject_withdraws_a_launch_that_live_already_holds(start):
    async with start(mode="studio") as studio:
        async with studio.musician() as song:
            song.track("Drums").add_clip(2, "Fill", 4.0, [(40, 0, 1, 100, False)])
            song.track("Keys").add_clip(2, "Hook", 4.0, [])
            song.track("Bass").clip_slots[0].delete_clip()
            song.track("Pad").clip_slots[0].delete_clip()
        for asked in (
            {"action": "launch", "clipId": "Hook", "tempo": 90},
            {"action": "launch", "sceneId": "Chorus"},
            {"action": "stop_all", "looper": "stop"},
        ):
            top = await from_the_top(studio)
            running = studio.apply(await studio.plan("perform", **asked))
            await studio.until(lambda: "Reject" in studio.sim.panel().active)
            studio.mark()
            studio.press("Reject")
            assert why(await finish(studio, running)).startswith(
                "The performer pressed Reject. Later"
            )
            studio.advance(4)
            heard = studio.sim.heard(top)
            assert heard.sources() == ["Drums: Beat", "Guitar: Looper"], asked
            assert [len(heard.of(name).spans_ms()) for name in ("Drums", "Guitar")] == [1, 1]
            assert heard.of("Drums").at_beat(6.5)[0].position == pytest.approx(2.5, abs=0.01)
            beat = song.track("Drums").clip_slots[0].clip
            assert (song.tempo, song.signature_numerator, beat.legato) == (120, 4, False)


@pytest.mark.parametrize("keep", ["waits", "has failed"])
async def test_reject_withdraws_a_loopers_stop_whatever_became_of_its_keep(rig, keep):
    await rig.do("keep_loop", takes=9)
    await rig.do("set_list", cues=[{"name": "End", "actions": [{"looper": "clear"}]}])
    rig.sim.set_pedal(True)
    top = await from_the_top(rig)
    async with rig.musician() as song:
        if keep == "waits":
            song.track("Guitar").devices[0].press("overdub")
        else:
            song.track("Takes").edit(is_frozen=True)
    until(rig, top + BAR_MS)
    stomp(rig, "Next")
    rig.press("Reject")
    rig.advance(4)
    assert rig.sim.panel().result.startswith("Stopped: End")
    heard = edges(rig.sim.heard(top).of("Guitar"), top)
    assert heard == pytest.approx((0, rig.sim.run_ms() - top), abs=1)


async def test_a_stop_waits_for_nothing_and_a_busy_refusal_is_shown(start):
    async with start() as rig:
        await from_the_top(rig)
        later = await rig.show(
            await rig.plan("perform", action="launch", clipId="Root", at="+4 bars")
        )
        rig.press("Confirm")
        later = await later
        shown = await rig.show(await rig.plan("perform", tempo=90))
        assert refusal(await rig.apply(await rig.plan("perform", metronome=True))) == "BUSY"
        rig.sim.settle()
        assert rig.sim.panel().result == "Refused, busy: METRONOME ON"
        stop = rig.apply(await rig.plan("perform", action="stop_all", looper="stop"))
        assert refusal(await shown) == "BUSY"
        rig.sim.settle()
        assert "STOP ALL CLIPS, LOOPER STOP Guitar" in rig.sim.panel().request
        rig.press("Confirm")
        assert status(await finish(rig, stop)) == "applied"
        silent = rig.sim.run_ms()
        rig.advance(12)
        assert rig.sim.heard(silent).sources() == []
        assert refusal(await outcome(rig, later)) == "OVERTAKEN"


async def test_nothing_comes_back_after_a_stop_of_everything_or_in_the_next_song(studio):
    async with studio.musician() as song:
        song.track("Keys").add_clip(1, "Chords", 4.0, [])
        song.track("Drums").add_clip(2, "Fill", 4.0, [])
    rests = [
        {"action": "launch", "clipId": "Root"},
        {"action": "stop", "trackId": "Drums", "forBars": 3},
        {"looper": "stop", "forBars": 3},
        {"action": "launch", "clipId": "Fill", "at": "+4 bars"},
    ]
    end = {"action": "stop_all", "looper": "stop"}
    verse = {"action": "launch", "sceneId": "Verse", "looper": "stop"}
    studio.sim.set_pedal(True)
    for second, heard in (
        (None, []),
        ({"actions": [end]}, []),
        ({"song": "Two", "actions": [verse]}, ["Keys: Chords"]),
    ):
        await studio.do(
            "set_list", cues=[{"song": "One", "actions": rests}, *filter(None, [second])]
        )
        top = await from_the_top(studio)
        stomp(studio, "Next")
        until(studio, top + 2200)
        if second:
            stomp(studio, "Next")
        else:
            await studio.do("perform", **end)
        until(studio, max(top + 11_000, studio.sim.run_ms()))
        assert studio.sim.heard(top + 4100).sources() == heard


async def test_a_launch_outlasts_a_stall_and_one_that_fails_never_plays(start):
    async with start(mode="studio", switches=Switches(api_costs="live_12_4")) as rig:
        bass = rig.sim.song.track("Bass")
        await from_the_top(rig)
        running = rig.apply(await rig.plan("perform", action="launch", clipId="Root"))
        await rig.until(lambda: bass.fired_slot_index == 0)
        with rig.sim.stall():
            rig.sim.advance(40)
        assert status(await finish(rig, running)) == "applied"
        await from_the_top(rig)
        async with rig.musician() as song:
            song.live.audio_engine_on = False
        running = rig.apply(await rig.plan("perform", action="launch", clipId="Root"))
        assert "did not start" in why(await finish(rig, running))
        async with rig.musician() as song:
            song.live.audio_engine_on = True
        rig.advance(5)
        assert bass.playing_slot_index < 0


async def test_a_stop_that_just_misses_its_bar_is_followed_to_the_next(start, monkeypatch):
    async with start() as rig:
        await from_the_top(rig)
        rig.advance(0.5)
        running = await rig.show(await rig.plan("perform", action="stop", trackId="Drums"))
        stop = launching.stop

        def slowly(track, grid):
            rig.sim._engine._spend(3000)
            track.live.tape.lag += 0.003
            stop(track, grid)

        monkeypatch.setattr(launching, "stop", slowly)
        with rig.sim.musician() as song:
            left = (song.next_grid_line(0) - song.pulse) * 60 / song.tempo
        rig.advance(left - 0.002)
        rig.sim.click("Confirm")
        rig.advance(1)
        assert song.track("Drums").playing_slot
        assert status(await finish(rig, running)) == "applied"
        assert not song.track("Drums").playing_slot
