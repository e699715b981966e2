"""The device is reloaded, or Live resets it, while it has something to put back."""

import json

import pytest

from sidestage.sim.live.looper import PLAY, STOP
from sidestage.sim.remote import plug_in_controller
from tests.tools.loopers.stagehand import (
    advance_until,
    by_foot,
    looper,
    record,
    stage,
    stomp,
    without_sidecar,
)
from tests.tools.transport.timed import from_the_top, scheduled

pytestmark = pytest.mark.anyio

STARTS_SONG, STOPS_SONG = 1, 2
TOGGLE = 2


async def test_no_copy_of_a_track_is_ever_half_done(start, tmp_path):
    song = stage(tmp_path)
    guitar, takes = song.tracks[:2]
    for name in ("Compressor", "Reverb"):
        guitar.load_device(name)
    looper(song).load_loop(4)
    for slot in takes.clip_slots[:3]:
        looper(song).export_to_clip_slot(slot)
    before, seen = set(song.tracks), set()

    def look(_):
        """A reload can come between any two turns."""
        for track in set(song.tracks) - before:
            clips = sum(slot.has_clip for slot in track.clip_slots)
            seen.add((track.name, track.mute, clips, *(each.name for each in track.devices)))

    async with start(song) as rig:
        rig.sim.after_each_turn(look)
        epoch = rig.sidecar.toolbox.link.active.epoch
        rig.sim.after_member("duplicate_track", rig.sim.reload_device)
        await rig.run(await rig.plan("keep_loop", takes=3))
        await rig.connected(other_than=epoch)
        assert (set(song.tracks), len(takes.devices)) == (before, 2)
        await rig.do("keep_loop", takes=3)
        copies = ("Compressor (follows Looper)", "Reverb (follows Looper)")
        assert seen == {("Takes 2", False, 0, *copies)}


async def test_song_control_comes_back_once_the_looper_has_stopped_alone(start, tmp_path):
    song = stage(tmp_path)
    device = looper(song)
    control = device.parameter("Song Control")
    control.turn(STOPS_SONG)
    async with start(song, mode="studio", script=True) as rig:
        await rig.read("search_browser", query="reverb")
        record(rig, 1)

        async def cut_short(interrupt):
            with rig.sim.musician():
                device.press("play")
            advance_until(rig, lambda: device.doing == PLAY)
            with rig.sim.musician():
                song.locate(0.5)
            await rig.synced()
            epoch = rig.sidecar.toolbox.link.active.epoch
            running = rig.apply(await rig.plan("perform", looper="stop", at="bar"))
            await rig.until(lambda: control.value == STARTS_SONG)
            with rig.sim.musician():
                song.create_midi_track(0)
            rig.advance(0.5)
            interrupt()
            rig.advance(0.2)
            await rig.connected(other_than=epoch)
            await running
            rig.sim.set_mode("studio")
            rig.advance(5)

        for interrupt in (lambda: plug_in_controller(rig.sim), rig.sim.reload_device):
            await cut_short(interrupt)
            assert (device.doing, song.is_playing, control.value) == (STOP, True, STOPS_SONG)
        await cut_short(rig.sim.reopen_set)
        assert control.value == STOPS_SONG

        # Nothing is left that would undo the musician's own choice.
        with rig.sim.musician():
            control.turn(STARTS_SONG)
        await rig.reload_device()
        rig.advance(5)
        assert (control.value, list(rig.sim.console)) == (STARTS_SONG, [])


async def test_what_a_handover_has_borrowed_comes_back(start, tmp_path):
    song = stage(tmp_path)
    device, takes = looper(song), song.tracks[1]
    device.parameter("Song Control").turn(STOPS_SONG)

    def settings():
        return [device.parameter(name).value for name in ("Song Control", "Quantization")]

    async with by_foot(start, song) as rig:
        record(rig, 1)
        before = settings()
        stomp(rig, "Hand Over")
        advance_until(rig, lambda: settings() != before)
        (clip,) = [slot.clip for slot in takes.clip_slots if slot.clip]
        assert clip.start_marker > 0
        rig.sim.reload_device()
        rig.advance(5)
        assert (settings(), clip.start_marker, clip.launch_quantization) == (before, 0, 0)
        assert (device.doing, clip.is_playing, song.is_playing) == (STOP, True, True)


async def test_a_clip_that_is_launched_again_gets_its_launch_mode_back(studio):
    async with studio.musician() as song:
        drums = song.track("Drums")
        beat = drums.clip_slots[0].clip
        drums.add_clip(1, "Fill", 4.0, [(60, 0, 1, 100, False)])
        beat.edit(launch_mode=TOGGLE)
    await studio.plan("perform", action="launch", clipId="Fill")
    with studio.sim.exact_time():
        await from_the_top(studio)
        await scheduled(studio, action="launch", clipId="Fill", at="bar")
        studio.sim.after_member("legato", studio.sim.reload_device)
        studio.press("Reject")
        studio.advance(3)
    assert (beat.is_playing, beat.launch_mode, beat.legato) == (True, TOGGLE, False)


async def test_a_damaged_note_does_not_end_the_noting(start, tmp_path):
    song = stage(tmp_path)
    async with start() as rig:
        epoch = rig.sidecar.toolbox.link.active.epoch
        rig.sim.open_set(song, stored={"Show": json.dumps({"borrowed": "v1 [["})})
        await rig.connected(other_than=epoch)
        await rig.do("keep_loop", takes=3)
        rig.sim.set_pedal(True)
        await without_sidecar(rig)
        with rig.sim.exact_time():
            record(rig, 1)
            rig.sim.after_member("start_marker", rig.sim.reload_device)
            stomp(rig, "Hand Over")
            rig.advance(5)
        (clip,) = [slot.clip for slot in song.tracks[1].clip_slots if slot.clip]
        assert (clip.start_marker, clip.launch_quantization) == (0, 0)


async def test_a_note_in_a_set_reaches_nothing_else(start, tmp_path):
    song = stage(tmp_path)
    guitar, device = song.tracks[0], looper(song)
    path = "live_set tracks 0"
    rows = [None, [path, "mute", 1, 0]]
    rows.append([f"{path} mixer_device volume", "value", 0, guitar.mixer_device.volume.value])
    for each in map(device.parameter, ("Quantization", "Feedback")):
        own = f"{path} devices 0 parameters {device.parameters.index(each)}"
        rows.append([own, "value", int(not each.value), each.value])
    async with start() as rig:
        rig.sim.open_set(song, stored={"Show": json.dumps({"borrowed": f"v1 {json.dumps(rows)}"})})
        rig.advance(5)
        assert device.parameter("Quantization").value == 1
        assert (guitar.mute, device.parameter("Feedback").value) == (False, 1)
        assert guitar.mixer_device.volume.value > 0
