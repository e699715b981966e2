"""Reject, as the line of a cue or of its way back comes near."""

import pytest

from sidestage.sim.live.looper import PLAY, STOP
from tests.effort import cases
from tests.tools.transport.band import LOOPERS, band, before_line, launches, stomp_before, with_cue

pytestmark = pytest.mark.anyio


def next_cue(rig):
    return int(rig.sim.panel().cue.partition("Next ")[2][0])


@pytest.mark.parametrize("early", cases([0.3], [0.48, 0.3, 0.03, 0.005]))
@pytest.mark.parametrize("button", ["stop", "overdub"])
async def test_what_was_to_last_a_bar_still_goes_back(start, tmp_path, button, early):
    song, devices, (synth, *_) = band(tmp_path)
    synth.clip_slots[0].fire()
    actions = [{"looper": button, "trackId": name} for name in LOOPERS]
    actions.append({"action": "stop", "trackId": synth.name})
    async with with_cue(start, song, [each | {"forBars": 1} for each in actions]) as rig:
        stomp_before(rig, 0, 1)
        stomp_before(rig, 1, early, "Reject")
        rig.advance(3)
        assert [each.doing for each in devices] == [PLAY] * 4
        assert (synth.playing_slot_index, next_cue(rig)) == (0, 2)


@pytest.mark.parametrize("early", cases([0.007, 0.07], [n / 1000 for n in (1, 3, 7, 15, 30, 70)]))
@pytest.mark.parametrize("clips", [0, 4])
async def test_a_cue_is_withdrawn_whole_and_is_next_again_or_goes_ahead(
    start, tmp_path, clips, early
):
    song, devices, tracks = band(tmp_path, clips=clips)
    async with with_cue(start, song, [*launches(clips), {"looper": "stop"}]) as rig:
        stomp_before(rig, 0, 1)
        stomp_before(rig, 0, early, "Reject")
        rig.advance(3)
        went = {each.doing == STOP for each in devices} | {next_cue(rig) == 2}
        went |= {track.playing_slot_index == 0 for track in tracks}
        went.add(not rig.sim.panel().result.startswith("Stopped"))
        assert went == {early < 0.01} or (0.01 < early < 0.05 and len(went) == 1)


async def test_a_cue_that_goes_ahead_with_its_meter_is_not_next_again(start, tmp_path):
    song, _, _ = band(tmp_path)
    song.track("Drums").clip_slots[0].fire()
    song.track("Drums").add_clip(2, "Waltz", 3.0)
    song.scenes[2].tempo, song.scenes[2].time_signature_numerator = 150, 3
    actions = [{"action": "launch", "sceneId": "Chorus"}, {"trackId": "Keys", "mute": True}]
    async with with_cue(start, song, actions) as rig:
        stomp_before(rig, 0, 1)
        stomp_before(rig, 0, 0.2, "Reject")
        rig.advance(3)
        assert (song.signature_numerator, next_cue(rig)) == (3, 2)


@pytest.mark.parametrize("early", cases([0.2, 0.007, -0.02], [0.2, 0.007, 0.002, -0.02, -0.1]))
async def test_a_stop_for_a_bar_that_is_rejected_on_its_line_still_ends(start, tmp_path, early):
    song, devices, (synth, *_) = band(tmp_path)
    synth.clip_slots[0].fire()
    actions = [{"looper": "stop"}, {"action": "stop", "trackId": synth.name}]
    async with with_cue(start, song, [each | {"forBars": 1} for each in actions]) as rig:
        stomp_before(rig, 0, 1)
        stomp_before(rig, 0, early, "Reject")
        rig.advance(0.25)
        assert (synth.playing_slot_index == 0) == (early > 0.1)
        assert (synth.fired_slot_index == 0) == (early < 0.1)
        rig.advance(3)
        assert ([each.doing for each in devices], synth.playing_slot_index) == ([PLAY] * 4, 0)


@pytest.mark.parametrize("early", cases([0.1], [0.3, 0.15, 0.1, 0.04]))
async def test_a_clear_is_withdrawn_shortly_before_its_line(start, tmp_path, early):
    song, devices, _ = band(tmp_path)
    async with with_cue(start, song, [{"looper": "clear"}], keeps=True) as rig:
        stomp_before(rig, 0, 1.5)
        for _ in range(20):
            await rig.synced()
            rig.advance(0.05)
        stomp_before(rig, 0, early, "Reject")
        rig.advance(3)
        assert ([each.doing for each in devices], next_cue(rig)) == ([PLAY] * 4, 1)


async def test_a_launch_for_a_bar_that_a_hand_replaces_has_no_way_back(start, tmp_path):
    song, _, (synth, *_) = band(tmp_path)
    synth.add_clip(1, "Fill", 4.0)
    synth.add_clip(2, "At once", 4.0).launch_quantization = 1
    synth.clip_slots[0].fire()
    async with with_cue(start, song, [{"action": "launch", "clipId": "Fill", "forBars": 1}]) as rig:
        stomp_before(rig, 0, 1)
        before_line(rig, 0, 0.3)
        with rig.sim.musician():
            synth.clip_slots[2].fire()
        rig.advance(5)
        assert synth.playing_slot_index == 2
