"""Saved tracks: their mixers, devices, clips and automation."""

from xml.etree.ElementTree import Element

from sidestage.sim.live import Track
from sidestage.sim.live.tracks.take_lane import TakeLane
from sidestage.sim.saved.clips import read_arrangement, read_clip
from sidestage.sim.saved.devices import read_devices
from sidestage.sim.saved.document import at_most, child, damaged, flag, text, whole
from sidestage.sim.saved.reading import Reading
from sidestage.sim.saved.routing import route_side_chain, route_track

MOST_TRACKS = 2000
MOST_SLOTS = 500_000

_KINDS = {
    "MidiTrack": "midi",
    "AudioTrack": "audio",
    "GroupTrack": "group",
    "ReturnTrack": "return",
}


def read_tracks(reading: Reading, live_set: Element) -> None:
    song, elements = reading.live.song, live_set.findall("Tracks/*")
    at_most(len(elements), MOST_TRACKS, "tracks")
    at_most(len(elements) * len(song.scenes), MOST_SLOTS, "clip slots")
    by_id: dict[str, Track] = {}
    saved_as: dict[Track, Element] = {}
    for saved in elements:
        track = _new_track(reading, saved, by_id.get(text(saved, "TrackGroupId")))
        by_id[saved.get("Id", "?")], saved_as[track] = track, saved
    song.put(
        tracks=tuple(each for each in saved_as if each.kind != "return"),
        return_tracks=tuple(each for each in saved_as if each.kind == "return"),
    )
    at_most(len(song.return_tracks), 12, "return tracks")
    if not song.tracks:
        raise damaged("it has no track")
    for track, saved in saved_as.items():
        read_track(reading, track, saved)
    for track, saved in saved_as.items():
        route_track(track, saved, by_id)
    for compressor, saved in reading.side_chains:
        route_side_chain(compressor, saved, by_id)


def _new_track(reading: Reading, saved: Element, group: Track | None) -> Track:
    kind = _KINDS.get(saved.tag)
    if kind is None:
        raise damaged(f"it lists a {saved.tag[:40]} as a track")
    slots = 0 if kind == "return" else len(reading.live.song.scenes)
    track = Track(reading.live, kind, text(saved, "Name/EffectiveName"), slots)
    track.values["named_automatically"] = not text(saved, "Name/UserName")
    if group is not None and group.kind == "group" and kind != "return":
        at_most(len(list(group.groups())), 100, "groups inside one another")
        track.values["group_track"] = group
    return track


def read_track(reading: Reading, track: Track, saved: Element) -> None:
    track.put(color_index=whole(saved, "Color", 0, 69, 0))
    _read_mixer(reading, track, child(saved, "DeviceChain/Mixer"))
    devices = saved.findall("DeviceChain/DeviceChain/Devices/*")
    track.put(devices=read_devices(reading, devices, track.takes_midi()))
    for device in track.devices:
        device.placed()
    if track.kind == "group":
        track.put(fold_state=int(not flag(saved, "TrackUnfolded", True)))
    elif track.kind in ("midi", "audio"):
        _read_clips(reading, track, saved)
    for parameter, lane in reading.parameters.envelopes(saved, "AutomationEnvelopes/Envelopes/*"):
        parameter.draw_lane(*lane)
    track.put(is_frozen=track.can_be_frozen and flag(saved, "Freeze"))


def _read_mixer(reading: Reading, track: Track, saved: Element) -> None:
    load, mixer = reading.parameters.load, track.mixer_device
    load(mixer.volume, saved.find("Volume"))
    load(mixer.panning, saved.find("Pan"))
    load(mixer.left_split_stereo, saved.find("SplitStereoPanL"))
    load(mixer.right_split_stereo, saved.find("SplitStereoPanR"))
    load(mixer.track_activator, saved.find("Speaker"))
    mixer.put(
        crossfade_assign=whole(saved, "CrossFadeState/Manual", 0, 2, 1),
        panning_mode=whole(saved, "PanMode", 0, 1, 0),
    )
    if track.kind == "main":
        load(mixer.song_tempo, child(saved, "Tempo"))
        load(mixer.crossfader, saved.find("CrossFade"))
        return
    track.put(solo=flag(saved, "SoloSink"))
    for each in track.song.return_tracks:
        mixer.add_send(each.name)
    for send, element in zip(mixer.sends, saved.iterfind("Sends/*/Send"), strict=False):
        load(send, element)


def _read_clips(reading: Reading, track: Track, saved: Element) -> None:
    sequencer, kind = child(saved, "DeviceChain/MainSequencer"), track.kind
    for slot, element in zip(track.clip_slots, sequencer.iterfind("ClipSlotList/*"), strict=False):
        slot.values["has_stop_button"] = flag(element, "HasStop", True)
        if (clip := element.find("ClipSlot/Value/*")) is not None:
            slot.put(clip=read_clip(reading, clip, kind))
    timeline = "ClipTimeable" if kind == "midi" else "Sample"
    events = sequencer.findall(f"{timeline}/ArrangerAutomation/Events/*")
    lanes = [
        TakeLane(
            reading.live,
            name=text(lane, "Name"),
            arrangement_clips=read_arrangement(reading, lane.findall("*/Events/*"), kind),
        )
        for lane in saved.iterfind("TakeLanes/TakeLanes/TakeLane")
    ]
    track.put(
        arrangement_clips=read_arrangement(reading, events, kind),
        take_lanes=tuple(lanes),
        arm=flag(sequencer, "Recorder/IsArmed"),
        current_monitoring_state=whole(sequencer, "MonitoringEnum", 0, 2, 1),
    )
