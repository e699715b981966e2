"""Layers on a guitarist's rig, where effects follow the Looper."""

import pytest

from sidestage.sim.live.devices.device import AUDIO_EFFECT, Device
from sidestage.sim.live.devices.scales import Scale
from tests.rig import refusal
from tests.tools.loopers.stagehand import (
    assert_unheard,
    by_foot,
    change,
    looper,
    record,
    stage,
    stomp,
    without_sidecar,
)

pytestmark = pytest.mark.anyio

RIG = ("Compressor", "Utility", "Glue Compressor", "Reverb")


def heard_through(devices):
    """What Live shows of each effect that is on, and of those inside it."""
    return [
        (
            each.class_name,
            [parameter.value for parameter in each.parameters],
            [heard_through(chain.devices) for chain in getattr(each, "chains", ())],
        )
        for each in devices
        if each.is_active
    ]


def nudge(device, index=2):
    parameter = device.parameters[index]
    parameter.turn(parameter.min if parameter.value == parameter.max else parameter.max)


def layer(rig, device, track, source="Guitar"):
    record(rig, 1, device)
    since = rig.sim.run_ms()
    stomp(rig, "Hand Over")
    rig.advance(3)
    assert rig.sim.panel().result.startswith("Handed over"), rig.sim.panel().result
    assert_unheard(change(rig, since, source, track))


@pytest.mark.parametrize("has_track", [True, False])
async def test_each_layer_goes_through_the_loopers_effects_as_they_are(start, tmp_path, has_track):
    song = stage(tmp_path, {"move_device_keeps_ids": has_track})
    guitar, device = song.tracks[0], looper(song)
    guitar.load_device("Auto Filter", 0)
    effects = [guitar.load_device(name) for name in RIG]
    rack = guitar.load_device("Audio Effect Rack")
    inner = rack.add_chain().load_device("Auto Filter")
    guitar.mixer_device.volume.turn(0.7)
    guitar.edit(arm=True)
    name = "Takes" if has_track else "Guitar Takes"
    if not has_track:
        song.delete_track(1)
        song.group("Strings", guitar).load_device("Reverb")
    names = [each.name for each in song.tracks]
    async with by_foot(start, song) as rig:
        assert {each.name for each in song.tracks} == {*names, name, f"{name} 2"}
        assert (guitar.arm, len(guitar.devices)) == (True, 7)
        first = rig.sim.run_ms()
        for track, move in (
            (name, lambda: nudge(effects[0])),
            (f"{name} 2", lambda: (nudge(inner), nudge(effects[2], 0))),
            (f"{name} 3", lambda: guitar.delete_device(guitar.devices.index(effects[3]))),
        ):
            with rig.sim.musician():
                move()
            layer(rig, device, track)
            own = song.track(track)
            assert heard_through(own.devices) == heard_through(guitar.devices[2:])
            # The compressor must get the loop as loud as it did.
            (clip,) = [slot.clip for slot in own.clip_slots if slot.clip]
            assert clip.gain_display_string == "0.0 dB"
        assert song.track(name).devices[2].is_active
        heard = rig.sim.heard(first)
        for track in (name, f"{name} 2", f"{name} 3"):
            ((_, end),) = heard.of(track).spans_ms()
            assert end >= rig.sim.run_ms() - 1
        assert list(rig.sim.console) == []


async def test_a_takes_track_gets_the_loopers_output_and_outlasts_a_new_name(start, tmp_path):
    song = stage(tmp_path)
    guitar = song.tracks[0]
    song.delete_track(1)
    amp = song.add_track("Amp", "audio")
    amp.edit(current_monitoring_state=0)
    guitar.route_output(amp, "Track In")
    async with by_foot(start, song, sidecar=True) as rig:
        async with rig.musician():
            guitar.edit(name="Lead")
            song.add_track("Guitar", "audio").load_device("Looper")
        plan = await rig.read("keep_loop", trackId="Lead", takes=3)
        assert plan["plan"]["summary"].endswith("Lead > Guitar Takes")
        await without_sidecar(rig)
        for track in ("Guitar Takes", "Guitar Takes 2"):
            layer(rig, looper(song), track, source="Lead")


async def test_a_groups_send_is_kept_and_a_track_that_listens_is_not_lost(start, tmp_path):
    song = stage(tmp_path)
    guitar, device = song.tracks[0], looper(song)
    song.delete_track(1)
    song.group("Strings", guitar).mixer_device.sends[0].turn(1)
    outside, amp = (song.add_track(name, "audio") for name in ("Outside", "Amp"))
    amp.route_input(guitar, "Post FX")
    amp.edit(current_monitoring_state=0)
    async with by_foot(start, song, sidecar=True) as rig:
        record(rig, 1, device)
        await rig.synced()
        assert "Amp listens to Guitar" in " ".join((await rig.read("check_rig"))["notes"])
        elsewhere = {"destinationTrackId": outside.name, "handOver": True, "apply": True}
        reply = await rig.call("keep_loop", **elsewhere)
        assert refusal(reply) == "CANNOT_HAND_OVER"
        assert "Strings has a pan, a send" in reply["error"]["message"]

        await without_sidecar(rig)
        stomp(rig, "Hand Over")
        rig.advance(3)
        assert rig.sim.panel().result.startswith("Kept, but: Amp listens to Guitar")
        with rig.sim.musician():
            amp.route_input(guitar, "Pre FX")
        for track in ("Guitar Takes", "Guitar Takes 2"):
            layer(rig, device, track)


async def test_a_take_has_the_split_pan_and_the_crossfader_side_of_its_loop(start, tmp_path):
    song = stage(tmp_path)
    guitar, device = song.tracks[0], looper(song)
    song.delete_track(1)
    group = song.group("Strings", guitar)
    group.mixer_device.edit(crossfade_assign=0)
    guitar.mixer_device.edit(panning_mode=1)
    guitar.mixer_device.right_split_stereo.turn(-0.5)
    async with by_foot(start, song) as rig:
        layer(rig, device, "Guitar Takes")
        takes = song.track("Guitar Takes")
        mixer = takes.mixer_device
        pans = mixer.left_split_stereo.value, mixer.right_split_stereo.value
        assert (takes.group_track, mixer.panning_mode, pans) == (group, 1, (-1, -0.5))


async def test_a_take_has_the_stereo_image_of_the_loopers_chain(start, tmp_path):
    song = stage(tmp_path)
    guitar, track = song.tracks[:2]
    guitar.delete_device(0)
    chain = guitar.load_device("Audio Effect Rack").add_chain()
    device = chain.load_device("Looper")
    chain.load_device("Utility").parameter("Channel Mode").turn(0)
    chain.mixer_device.panning.turn(-1)
    async with by_foot(start, song) as rig:
        layer(rig, device, "Takes")
        assert track.mixer_device.panning.value == -1
        assert heard_through(track.devices) == heard_through(chain.devices[1:])
        with rig.sim.musician():
            guitar.mixer_device.panning.turn(0.5)
        record(rig, 1, device)
        stomp(rig, "Hand Over")
        rig.advance(3)
        assert rig.sim.panel().result.startswith("Kept, but: Guitar has an effect or a pan after")


async def test_a_utility_in_another_mode_is_copied_only_if_it_is_heard(start, tmp_path):
    song = stage(tmp_path)
    guitar, track = song.tracks[:2]
    controls = [("Mid/Side Balance", Scale(0.0, 2.0), 1), ("Gain (Legacy)", Scale(-1.0, 1.0), 0)]
    utility = Device(song.live, "Utility", "StereoGain", AUDIO_EFFECT, controls)
    guitar._place(utility, 1)
    async with by_foot(start, song, sidecar=True) as rig:
        assert track.devices == ()
        for parameter in utility.parameters[1:]:
            async with rig.musician():
                neutral = parameter.value
                parameter.turn(parameter.max)
            assert "Takes lacks Utility" in " ".join((await rig.read("check_rig"))["notes"])
            async with rig.musician():
                parameter.turn(neutral)


async def test_a_new_track_makes_nothing_late_and_no_layer_miss_its_top(start, tmp_path):
    song = stage(tmp_path)
    song.tracks[0].load_device("Reverb")
    # In beats of the loop: the stomp, and between which two the track is copied.
    cases = (
        (None, 1, (1, 2)),
        (None, 3.7, (4, 5)),
        ({"mute": True, "at": "beat"}, 1.7, (2, 3)),
        ({"volumeDb": -20, "overBars": 1}, 1.7, (5, 7)),
        ({"volumeDb": -70, "overBars": 32}, 1.7, (1.7, 2.2)),
        (None, 11.45, (11.45, 12)),
    )
    cues = [{"name": "Cue", "actions": [{"trackId": "Drums"} | cue]} for cue, *_ in cases if cue]
    async with by_foot(start, song, cues) as rig:
        with rig.sim.exact_time():
            layer(rig, looper(song), "Takes")
            for cue, stomped, (earliest, latest) in cases:
                record(rig, 3)
                top, copied = song.current_song_time // 4 * 4, []

                def reach(beat, top=top):
                    rig.advance((top + beat - song.current_song_time) / 2)

                rig.sim.after_member(
                    "duplicate_track", lambda to=copied: to.append(song.current_song_time)
                )
                if cue:
                    reach(stomped - 0.3)
                    rig.sim.stomp("Pedal Next", "momentary")
                reach(stomped)
                rig.sim.stomp("Pedal Hand Over", "momentary")
                reach(16)
                assert rig.sim.panel().result.startswith("Handed over"), (cue, stomped)
                assert earliest < copied[0] - top < latest, (cue, stomped)


async def test_two_loopers_that_share_their_takes_tracks_add_each_name_once(start, tmp_path):
    song = stage(tmp_path)
    devices = [looper(song), song.add_track("Vox", "audio").load_device("Looper")]
    looper(song).load_loop(4)
    looper(song).export_to_clip_slot(song.tracks[1].clip_slots[0])
    song.tracks[1].clip_slots[0].fire()
    async with start(song) as rig:
        for source in ("Guitar", "Vox"):
            await rig.do("keep_loop", trackId=source, takes=9, destinationTrackId="Takes")
        rig.sim.set_pedal(True)
        await without_sidecar(rig)
        with rig.sim.exact_time():
            for device in devices:
                record(rig, 1, device)
            stomp(rig, "Hand Over")
            rig.advance(6)
        names = [each.name for each in song.tracks if each.name.startswith("Takes")]
        assert names == ["Takes", "Takes 2", "Takes 3"], rig.sim.panel().result


async def test_the_musicians_own_effects_are_compared_and_never_written(start, tmp_path):
    song = stage(tmp_path)
    guitar, track = song.tracks[:2]
    guitar.load_device("Reverb")
    own = track.load_device("Reverb")
    nudge(own)
    looper(song).load_loop(4)
    looper(song).export_to_clip_slot(track.clip_slots[0])
    async with by_foot(start, song, sidecar=True) as rig:
        spare = song.track("Takes 2")
        assert not spare.mute and not any(slot.clip for slot in spare.clip_slots)
        assert track.clip_slots[0].clip and [each.name for each in track.devices] == ["Reverb"]

        async def fault():
            await rig.synced()
            reply = await rig.call("keep_loop", handOver=True, apply=True)
            assert refusal(reply) == "CANNOT_HAND_OVER"
            said = reply["error"]["message"].partition(".")[0]
            assert said in " ".join((await rig.read("check_rig"))["notes"])
            return said

        assert f"Reverb on Takes has another {own.parameters[2].name}" in await fault()
        with rig.sim.musician():
            nudge(guitar.devices[1])
            track.load_device("Compressor")
        assert "Takes has Compressor" in await fault()
        with rig.sim.musician():
            guitar.load_device("Compressor", 1)
        assert "another order" in await fault()

        await rig.do("keep_loop", takes=3)
        assert heard_through(spare.devices)[0] == heard_through(guitar.devices)[1]
        assert [each.class_display_name for each in spare.devices] == ["Compressor", "Reverb"]
        assert [each.name for each in track.devices] == ["Reverb", "Compressor"]


async def test_arming_copies_nothing_that_would_change_what_is_heard(start, tmp_path):
    song = stage(tmp_path)
    guitar, track = song.tracks[:2]
    chain = guitar.load_device("Audio Effect Rack").add_chain()
    outboard = Device(song.live, "Outboard", "ProxyAudioEffectDevice", AUDIO_EFFECT, ())
    chain._place(outboard, 0)
    looper(song).load_loop(4)
    looper(song).export_to_clip_slot(track.clip_slots[0])
    count = len(song.tracks)
    async with by_foot(start, song, sidecar=True) as rig:
        assert (len(song.tracks), track.devices) == (count, ())

        async with rig.musician():
            chain.delete_device(0)
            track.duplicate_clip_to_arrangement(track.clip_slots[0].clip, 0.0)
        await rig.do("keep_loop", takes=3)
        assert track.devices == ()

        async with rig.musician():
            track.delete_clip(track.arrangement_clips[0])
        plan = await rig.plan("keep_loop", takes=3)
        async with rig.musician():
            song.record_mode = True
        refused = await rig.apply(plan)
        assert (refusal(refused), track.devices) == ("STALE", ())
