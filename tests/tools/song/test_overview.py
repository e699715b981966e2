"""get_set: what it shows, and what it costs Live."""

import pytest
from pydantic_core import to_json

from sidestage.sim.sets import PADS, default_set, grid_set
from sidestage.sim.switches import Switches

pytestmark = pytest.mark.anyio
READING_THE_PLAYHEAD = 5


def by_name(reply):
    return {track["name"]: track for track in reply["tracks"]}


async def calls_for(rig, **arguments):
    await rig.synced()
    rig.sim.reset_counts()
    await rig.read("get_set", **arguments)
    return rig.sim.counts().calls


async def pages(rig):
    offset = 0
    while offset is not None:
        reply = await rig.read("get_set", offset=offset)
        yield reply
        offset = reply["nextOffset"]


def clips_in(song):
    return {
        f"track-{column}:clip-{row}": slot.clip.name
        for column, track in enumerate(song.tracks)
        for row, slot in enumerate(track.clip_slots)
        if slot.has_clip
    }


@pytest.mark.parametrize("version", ["12.4", "12.3"])
async def test_one_reply_shows_the_set_and_a_repeat_costs_nothing(start, version):
    async with start(default_set(Switches(live_version=version))) as rig:
        async with rig.musician() as song:
            song.signature_numerator, song.signature_denominator = 6, 8
            song.root_note, song.scale_name = 2, "Minor"
            song.add_locator(12, "Drop")
            song.track("Keys").add_arrangement_clip(12, 6, "Part")
            song.track("Keys").mute = True
            song.view.selected_track = song.track("Bass")
            song.track("Drums").clip_slots[0].fire()
        rig.advance(4)
        await rig.synced()
        asked_at = song.current_song_time
        reply = await rig.read("get_set")
        tracks = by_name(reply)
        assert (reply["tempo"], reply["meter"], reply["key"]) == (120, "6/8", "D Minor")
        assert reply["selected"]["trackId"] == "track-5"
        assert reply["scenes"][1] == {"id": "scene-1", "number": 2, "name": "Verse"}
        assert reply["locators"] == [
            {"id": "locator-0", "name": "Drop", "bar": "5.1.1", "beats": 12}
        ]
        assert [track["type"] for track in reply["tracks"]] == [
            *("audio", "audio", "midi", "midi", "group", "midi", "midi", "return", "master")
        ]
        assert tracks["Drums"]["clips"] == {tracks["Drums"]["playing"]: "Beat"}
        assert list(tracks["Drums"]["pads"].values()) == list(PADS.values())
        assert tracks["Drums"]["pads"]["F1 (41)"] == "Clap Trap"
        assert tracks["Keys"]["arrangement"][0]["bars"] == "5.1.1 to 7.1.1"
        assert tracks["Keys"]["devices"]["track-3:device-1"] == "Auto Filter"
        assert tracks["Keys"]["muted"]
        assert tracks["Pad"]["frozen"]
        assert tracks["A-Reverb"]["number"] == "A"
        assert asked_at - 0.001 <= reply["playhead"]["beats"] <= song.current_song_time + 0.001
        assert await calls_for(rig) <= READING_THE_PLAYHEAD
        async with rig.musician():
            song.stop_playing()
            song.view.detail_clip = song.track("Keys").arrangement_clips[0]
        selected = (await rig.read("get_set"))["selected"]
        assert (selected["clipId"], selected["clip"]) == ("track-3:arrangement-clip-0", "Part")
        assert await calls_for(rig) == 0
        assert list(rig.sim.console) == []


async def test_pads_follow_the_musician_also_in_a_nested_kit(start):
    song = default_set()
    song.edit(is_playing=False)
    rack = song.add_track("Layers", "midi", "Instrument Rack").devices[0]
    kit = rack.add_chain().insert_device("Drum Rack")
    kick = kit.add_chain("Kick", note=36)
    async with start(song) as rig:

        async def pads():
            return by_name(await rig.read("get_set"))["Layers"]["pads"]

        assert await pads() == {"C1 (36)": "Kick"}
        async with rig.musician():
            kick.in_note = 3
        assert await pads() == {"D#-2 (3)": "Kick"}
        async with rig.musician():
            kick.name = "Thud"
            kit.add_chain("Gong", note=127)
        assert await pads() == {"D#-2 (3)": "Thud", "G8 (127)": "Gong"}
        assert await calls_for(rig) == 0


async def test_eight_kilobytes_name_all_128_clips(start):
    async with start(grid_set(32, 8)) as rig:
        reply = await rig.read("get_set")
        shown = {key: n for track in reply["tracks"] for key, n in track.get("clips", {}).items()}
        assert len(shown) == 128
        assert shown == clips_in(rig.sim.song)
        assert len(to_json(reply)) <= 8000
        assert await calls_for(rig) == 0


async def test_the_first_page_of_a_huge_set_needs_no_full_scan(start):
    async with start(grid_set(100, 100)) as rig:
        reply = await rig.read("get_set")
        assert len(reply["tracks"]) + len(reply["laterTracks"]) == reply["total"] == 103
        # A full scan takes a call or more for each slot and each clip.
        assert rig.sim.counts().calls < 15_000
        assert await calls_for(rig) == 0
        # Two for each track follow what it plays, on this page or not.
        assert rig.sim.counts().observers < 1500 + 2 * 100


async def test_pages_cover_every_slot_and_stay_right_past_the_observer_limit(start):
    async with start(grid_set(11, 140)) as rig:
        for name in ("Before", "After"):
            async with rig.musician() as song:
                song.tracks[0].clip_slots[0].clip.name = name
                song.tracks[10].clip_slots[138].clip.name = name
            shown = [
                clip
                async for reply in pages(rig)
                for track in reply["tracks"]
                for clip in track.get("clips", {}).items()
            ]
            assert sorted(shown) == sorted(clips_in(song).items())
            assert rig.sim.counts().observers <= 2000
