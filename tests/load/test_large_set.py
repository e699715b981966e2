"""Sets of up to 100 tracks and 100 scenes, which hold more than Live may observe."""

import pytest

from sidestage.sim.sets import empty_set, grid_set
from tests.effort import cases
from tests.rig import refusal, status

pytestmark = pytest.mark.anyio


async def every_clip(rig):
    clips, offset = {}, 0
    while offset is not None:
        page = await rig.read("get_set", offset=offset)
        for track in page["tracks"]:
            clips |= track.get("clips", {})
        offset = page["nextOffset"]
    return clips


def clips_in(song):
    return {
        f"track-{index}:clip-{row}": slot.clip.name
        for index, track in enumerate(song.tracks)
        for row, slot in enumerate(track.clip_slots)
        if slot.clip
    }


async def test_paging_round_and_round_stays_right_within_2000_observers(start):
    tracks = cases(12, 100)
    async with start(grid_set(tracks, 100)) as rig:
        first = await rig.read("get_set")
        assert first["tracks"][0]["clips"]
        assert len(first["tracks"]) + len(first["laterTracks"]) == tracks + 3

        laps = []
        # In the largest Set, the second lap takes over the observers of what no page reads.
        for lap in range(cases(2, 3)):
            async with rig.musician() as song:
                for track in song.tracks:
                    track.clip_slots[2 * lap].clip.edit(name=f"Lap {lap}")
                expected = clips_in(song)
            assert len(expected) == 50 * tracks
            assert await every_clip(rig) == expected
            await rig.synced()
            laps.append(rig.sim.counts())
        *_, before, after = laps
        assert 1980 < after.observers <= 2000
        assert after.worst_turn <= 50
        assert (after.handles, after.symbols) == (before.handles, before.symbols)

        # A page that the agent keeps coming back to wins its observers from the others.
        last = {"offset": tracks - 1}
        for _ in range(2):
            page = await rig.read("get_set", **last)
            await rig.synced()
        rig.sim.reset_counts()
        assert await rig.read("get_set", **last) == page
        assert rig.sim.counts().calls == 0
        async with rig.musician() as song:
            song.tracks[-1].clip_slots[0].clip.edit(name="Heard")
        page = await rig.read("get_set", **last)
        assert page["tracks"][0]["clips"][f"track-{tracks - 1}:clip-0"] == "Heard"
        assert not rig.sim.console


async def test_a_scene_launches_when_reads_have_taken_every_observer(start):
    song = grid_set(40, 24)
    song.start_playing()
    async with start(song, mode="studio") as rig:
        await every_clip(rig)
        # The observers that the first launch's guards give back go to the reads that follow.
        for first, scene in ((0, "scene-0"), (12, "scene-2")):
            for track in range(first, first + 12):
                await rig.read("list_clips", trackId=f"track-{track}")
            await rig.synced()
            assert rig.sim.counts().observers > 1980
            await rig.do("perform", action="launch", sceneId=scene)
        assert rig.sim.counts().observers <= 2000
        async with rig.musician() as song:
            for track in song.tracks:
                track.clip_slots[0].clip.edit(name="Heard")
            expected = clips_in(song)
        assert await every_clip(rig) == expected
        page = await rig.read("get_set")
        assert page["tracks"][0]["playing"] == "track-0:clip-2"


def large_set():
    song = grid_set(26, 80)
    song.clip_trigger_quantization = 0
    song.start_playing()
    return song


async def launch(rig, name):
    """The plan or the refusal, and how many LiveAPI calls it took."""
    await rig.synced()
    rig.sim.reset_counts()
    reply = await rig.call("perform", action="launch", clipId=name)
    return reply, rig.sim.counts().calls


def rename(song, track, row, name):
    song.tracks[track].clip_slots[row].clip.edit(name=name)


async def test_a_name_that_may_have_a_new_twin_is_launched_only_by_a_press_on_its_place(start):
    song = large_set()
    async with start(song) as rig:
        await rig.read("check_rig")
        await launch(rig, "Clip 1-1")
        plan, calls = await launch(rig, "clip 26-79")
        assert calls < 200
        assert "another clip may have got that name" in str(plan["plan"]["warnings"])
        rig.sim.set_mode("studio")
        running = await rig.show(plan)
        assert "Track 26: Clip 26-79 in scene 79" in rig.sim.panel().request
        rig.press("Confirm")
        assert status(await rig.outcome(running)) == "applied"
        assert song.tracks[25].playing_slot_index == 78

        rig.sim.set_mode("stage")
        async with rig.musician():
            rename(song, 23, 74, "Clip 23-79")
            song.view.detail_clip = song.tracks[23].clip_slots[74].clip
            rename(song, 3, 4, "Clip 2-1")
        twice, calls = await launch(rig, "Clip 23-79")
        assert (refusal(twice), calls < 200) == ("AMBIGUOUS_NAME", True)
        # With no press to follow, the whole Set is searched.
        rig.sim.set_mode("studio")
        assert refusal((await launch(rig, "Clip 2-1"))[0]) == "AMBIGUOUS_NAME"


async def test_the_remote_script_finds_a_name_as_the_set_is_now(start):
    song = large_set()
    names = {"Caf\u00e9  Bar": "cafe\u0301 bar", "007": "7", "\ufb01ll": "FILL", "Odd  ": "odd"}
    for track, name in enumerate(names):
        rename(song, track, 78, name)
    async with start(song, mode="studio", script=True) as rig:
        await launch(rig, "Clip 1-1")
        for track, asked in enumerate(names.values()):
            plan, calls = await launch(rig, asked)
            assert (plan["plan"]["clipId"], calls < 200) == (f"track-{track}:clip-78", True)
            assert not plan["plan"]["needsPress"]
        async with rig.musician():
            rename(song, 20, 40, "Clip 1-1")
        assert refusal((await launch(rig, "Clip 1-1"))[0]) == "AMBIGUOUS_NAME"


async def test_a_first_launch_by_name_takes_one_trip_to_plan_and_none_to_describe(start):
    async with start(large_set(), mode="studio", script=True) as rig:
        await rig.read("get_set")
        await rig.synced()
        link = rig.sidecar.toolbox.link
        before = link.reads_sent
        plan = await rig.call("perform", action="launch", clipId="Clip 26-79", apply=True)
        assert plan["observed"]["now"]["playingClips"] == ["track-25:clip-78"]
        assert link.reads_sent - before == 1


async def test_a_scene_says_which_clip_a_name_means_and_spares_the_search(start):
    song = large_set()
    for track, row in ((3, 4), (3, 6), (5, 6), (7, 8)):
        rename(song, track, row, "Verse")
    async with start(song, mode="studio") as rig:

        async def plan(**arguments):
            return await rig.try_plan(
                "perform", **{"action": "launch", "clipId": "verse"} | arguments
            )

        await rig.synced()
        rig.sim.reset_counts()
        assert (await plan(sceneId="5"))["plan"]["clipId"] == "track-3:clip-4"
        assert rig.sim.counts().calls < 26 * 80
        assert refusal(await plan(sceneId="7")) == "AMBIGUOUS_NAME"
        assert (await plan(sceneId="7", trackId="Track 6"))["plan"]["clipId"] == "track-5:clip-6"
        assert refusal(await plan(sceneId="3")) == "NOT_FOUND"
        assert refusal(await plan(sceneId="3", clipId="track-3:clip-4")) == "INVALID_ARGUMENT"

        verse = {"clipId": "Verse", "sceneId": "9"}
        await rig.do("perform", action="launch", **verse)
        assert [n for n, track in enumerate(song.tracks) if track.playing_slot_index >= 0] == [7]
        assert (await plan(action="stop", **verse))["plan"]["stops"] == ["Track 8"]

        cue = {"song": "One", "actions": [{"action": "launch", "clipId": "Verse", "sceneId": "5"}]}
        await rig.do("set_list", cues=[cue])
        async with rig.musician():
            rename(song, 3, 4, "Verse 1")
        (read_back,) = (await rig.read("check_rig", cues=True))["cues"]
        assert read_back["actions"][0]["clipId"] == "Verse 1"

        searched = await plan(clipId="Clip 2-1")
        assert "With trackId or sceneId" in str(searched["plan"]["warnings"])


async def test_the_slots_of_an_empty_scene_are_not_visited_and_still_followed(start):
    song = empty_set(scenes=8)
    for number in range(12):
        song.add_track(f"Track {number}", "midi")
    song.tracks[2].add_clip(1, "Only", 4.0, [])
    async with start(song) as rig:
        await rig.synced()
        link = rig.sidecar.toolbox.link
        rig.sim.reset_counts()
        await link.read([(link.active.song, {"tracks": {"clip_slots": {"clip": None}}}, False)])
        # A slot that is visited takes three calls.
        assert rig.sim.counts().calls < 2 * 12 * 8
        assert await every_clip(rig) == {"track-2:clip-1": "Only"}
        async with rig.musician():
            song.tracks[9].add_clip(5, "New", 4.0, [])
        assert await every_clip(rig) == clips_in(song)
