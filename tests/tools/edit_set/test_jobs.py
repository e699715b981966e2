"""A producer's jobs, from the read to the revert."""

import json

import pytest

from sidestage.sim.live.envelope import Breakpoint
from sidestage.sim.sets import default_set
from sidestage.sim.switches import Switches
from tests.jobs.cases import EXPORT
from tests.paths import ROOT
from tests.rig import refusal, status
from tests.tools.edit_set.changes import (
    create,
    delete,
    duplicate,
    locators,
    mixer,
    move,
    place,
    put,
    slot,
    spans,
)
from tests.tools.edit_set.writes import assert_restored, revert, summary, workshop

pytestmark = pytest.mark.anyio


async def pressed(rig, plan):
    """The performer's line, and the result after the press."""
    running = await rig.show(plan)
    line = next(iter(rig.sidecar.toolbox.tracker.open.values()), None)
    await rig.until(lambda: rig.sidecar.toolbox.tracker.get(line.id).report)
    line = rig.sidecar.toolbox.tracker.get(line.id).report.line
    rig.press("Confirm")
    return line, await rig.outcome(running)


@pytest.mark.parametrize("warping", ["repitch", "unwarped"])
async def test_kept_loops_become_a_three_section_song_with_locators(start, warping):
    async with start(switches=Switches(export_warping=warping)) as rig:
        for scene, (name, beats) in enumerate((("Low", 8), ("Mid", 4), ("High", 16))):
            async with rig.musician() as song:
                song.tracks[0].devices[0].load_loop(beats)
            where = {"destinationClipId": f"track-1:clip-{scene}", "name": name}
            await rig.do("export_looper_clip", **EXPORT | where)
        song_form = [
            place("clip", clip="Low", at="1", bars=4),
            place("clip", clip="Mid", at="5", times=2),
            place("scene", scene="Chorus", at="7", bars=6),
            place("clip", clip="Beat", at="5", bars=8),
            *(
                create("locator", at=at, name=name)
                for at, name in ((1, "Intro"), (5, "Verse"), (7, "Chorus"))
            ),
        ]
        playing = await rig.try_plan("edit_set", changes=song_form)
        assert (refusal(playing), playing["error"]["change"]) == ("PLAYING", 4)
        async with rig.musician() as song:
            song.stop_playing()
            song.current_song_time = 3
        before = rig.sim.snapshot()

        plan = await rig.plan("edit_set", changes=song_form)
        row = ", as 2 clips, since unwarped audio cannot loop" * (warping == "unwarped")
        assert plan["plan"]["changes"][1] == (
            'Place "Mid" (track-1:clip-1) on "Takes" (track-1) from 5.1.1 (beat 16) '
            f"to 7.1.1 (beat 24){row}."
        )
        line, result = await pressed(rig, plan)

        assert status(result) == "applied"
        assert " changes: PLACE Low, Mid" in line and "; ADD locator" in line
        mid = f"track-1:arrangement-clip-{2 if row else 1}"
        assert result["observed"]["made"][1] == {"change": 1, "id": mid}
        with rig.sim.musician() as song:
            repeats = [
                *(("Low", 0, 8), ("Low", 8, 16), ("Mid", 16, 20), ("Mid", 20, 24)),
                *(("High", 24, 40), ("High", 40, 48)),
            ]
            long = [("Low", 0, 16), ("Mid", 16, 24), ("High", 24, 48)]
            assert spans(song, "Takes") == (repeats if row else long)
            assert spans(song, "Drums") == [("Beat", 16, 48)]
            assert locators(song) == [(0, "Intro"), (16, "Verse"), (24, "Chorus")]
            assert song.current_song_time == 3
        await revert(rig, result)
        assert_restored(rig, before)
        assert list(rig.sim.console) == []


async def test_three_tracks_are_lowered_by_3_db_under_one_press(start):
    song = default_set()
    levels = {"Drums": 0, "Keys": -6, "Bass": -31.5}
    for name, level in levels.items():
        mixer(song, name).volume.edit(display_value=level)
    async with start(song) as rig:
        lower = [put("track", track=name, volumeDb=-3, relative=True) for name in levels]
        plan = await rig.plan("edit_set", changes=lower)
        assert (
            plan["plan"]["changes"][1] == 'Set the track "Keys" (track-3): volume -6.0 dB -> -9 dB.'
        )
        line, result = await pressed(rig, plan)
        assert (line, status(result)) == (
            "3 changes: SET Drums, Keys, Bass volume down 3 dB",
            "applied",
        )
        assert summary(rig.changes()) == ["changed DeviceParameter Track Volume: value"] * 3
        with rig.sim.musician():
            assert [str(mixer(song, name).volume) for name in levels] == [
                "-3.0 dB",
                "-9.0 dB",
                "-34.5 dB",
            ]


async def test_the_device_counts_deletions_even_in_studio_mode(studio):
    changes = [
        put("track", track="Keys", solo=True),
        delete("clip", clip="Beat"),
        delete("track", track="Takes"),
    ]
    line, _ = await pressed(studio, await studio.plan("edit_set", changes=changes))
    assert line == "3 changes, DELETES 2: DELETE clip Beat, track Tak…; SET Keys"


async def test_a_plan_says_that_it_overrides_automation_and_an_automated_copy_reverts(studio):
    async with studio.musician() as song:
        mixer(song, "Keys").volume.automate()
    plan = await studio.plan("edit_set", changes=[put("track", track="Keys", volumeDb=-3)])
    assert "overrides the automation of volume on track-3" in plan["plan"]["warnings"][0]
    studio.mark()
    result = await studio.do("edit_set", changes=[duplicate("track", track="Keys")])
    studio.advance(0.7)
    await revert(studio, result)
    assert studio.changes() == []


async def test_a_move_that_fails_in_free_space_still_lands_and_is_moved_back(start, tmp_path):
    async with start(workshop(tmp_path)) as rig:
        before = rig.sim.snapshot()
        with rig.sim.musician() as song:
            keys = song.track("Keys")
            original = keys.arrangement_clips[0]
            drop = rig.sim.bridge.drop_writes
            original.listen("deleted", lambda: drop("duplicate_clip_to_arrangement"))
        plan = await rig.plan("edit_set", changes=[move("clip", clip="A", at="2")])
        result = await rig.run(plan, beats=True)
        assert status(result) == "postconditions_failed"
        assert summary(rig.changes()) == ["added Clip A", "removed Clip A"]
        assert spans(song, "Keys") == [("A", 4, 12), ("B", 16, 20)]
        await revert(rig, result)
        assert_restored(rig, before)


async def test_revert_spares_what_the_musician_has_edited_since(start, tmp_path):
    async with start(workshop(tmp_path), mode="studio") as rig:
        for change, edit in (
            (
                put("clip", clip="Beat", loopEnd="2b"),
                lambda song: song.tracks[2].clip_slots[0].clip.edit(loop_end=3.0),
            ),
            (
                put("track", track="Takes", input="Guitar"),
                lambda song: song.tracks[1].edit(input_channel=1),
            ),
            (
                put("track", track="Keys", volumeDb=-9),
                lambda song: mixer(song, "Keys").volume.turn(0.5),
            ),
            (
                move("clip", clip="B", at="9"),
                lambda song: song.tracks[3].arrangement_clips[1].edit(loop_end=2.0),
            ),
            (create("track", type="midi"), lambda song: song.tracks[-1].add_clip(0)),
            (create("scene"), lambda song: song.tracks[3].add_clip(8)),
        ):
            result = await rig.do("edit_set", changes=[change])
            async with rig.musician() as song:
                edit(song)
            undo = await rig.try_plan("revert_operation", operationId=result["operationId"])
            assert refusal(undo) == "EDITED_SINCE", change


async def test_a_moved_clip_goes_back_with_the_name_that_the_musician_gave_it(studio):
    await studio.do("edit_set", changes=[place("clip", clip="track-2:clip-0", at="1")])
    result = await studio.do("edit_set", changes=[move("clip", clip="Drums@1", at="9")])
    async with studio.musician() as song:
        song.track("Drums").arrangement_clips[0].edit(name="Mine")
    await revert(studio, result)
    assert [(c.name, c.start_time) for c in song.track("Drums").arrangement_clips] == [("Mine", 0)]


async def test_a_return_is_renamed_and_reverted_if_live_adds_its_letter(studio, monkeypatch):
    def set_name(track, name):
        track.put(name=f"A-{name}")

    monkeypatch.setattr(type(studio.sim.song.master_track), "_set_name", set_name)
    result = await studio.do("edit_set", changes=[put("track", track="return-0", name="Hall")])
    assert summary(studio.changes()) == ["changed Track A-Hall: name"]
    await revert(studio, result)
    assert studio.changes() == []


async def test_parameters_are_paged_inside_racks_and_take_no_observers(start, tmp_path):
    song = workshop(tmp_path)
    utility = song.track("Keys").devices[2].chains[0].devices[0]
    gain = utility.parameter("Output")
    utility.put(parameters=(*utility.parameters, *(gain.clone() for _ in range(150))))
    async with start(song) as rig:
        await rig.read("list_devices", trackId="Keys")
        await rig.version()
        await rig.synced()
        observers = rig.sim.counts().observers
        where = {"trackId": "Keys", "deviceId": "Utility"}
        first = await rig.read("list_device_parameters", **where)
        rest = await rig.read("list_device_parameters", **where, offset=first["nextOffset"])
        assert rig.sim.counts().observers == observers
        assert first["deviceId"] == "track-3:device-2/chain-0/device-0"
        assert (len(first["parameters"] + rest["parameters"]), rest["nextOffset"]) == (162, None)
        assert first["parameters"][3] == {
            "id": "parameter-3",
            "name": "Channel Mode",
            "originalName": "Channel Mode",
            "min": 0,
            "max": 3,
            "value": 1,
            "displayValue": "Stereo",
            "enabled": True,
            "quantized": True,
            "valueItems": ["Left", "Stereo", "Right", "Swap"],
            "automationState": 0,
        }
        assert [each["name"] for each in first["nameAmbiguities"]] == ["Output"]
        async with rig.musician():
            utility.parameter("Mono").turn(1)
        mono = put("device", track="Keys", device="Utility", parameter="Mono", value="Off")
        stale = await rig.call(
            "edit_set", changes=[mono], expectedStateVersion=rest["stateVersion"]
        )
        assert refusal(stale) == "STALE"


async def test_a_value_that_live_will_not_take_stops_the_plan_and_says_so(studio):
    beyond = put(
        "device", track="Keys", device="Auto Filter", parameter="Frequency", value="90 kHz"
    )
    unknown = create("device", track="Takes", device="Reverb", parameter="Size", value=1)
    plan = await studio.plan("edit_set", changes=[create("scene"), beyond])
    assert "Frequency cannot be" in (await studio.run(plan, beats=True))["error"]["message"]
    assert studio.changes() == []
    plan = await studio.plan("edit_set", changes=[create("scene"), unknown])
    result = await studio.run(plan, beats=True)
    assert status(result) == "postconditions_failed"
    assert "Predelay, In Lo Cut On" in result["operationOutcome"]["message"]
    await revert(studio, result)
    assert studio.changes() == []


async def test_the_manuals_example_runs(start, tmp_path):
    manual = (ROOT / "docs" / "editing.md").read_text(encoding="utf-8")
    async with start(workshop(tmp_path)) as rig:
        await rig.do("edit_set", changes=json.loads(manual.split("```")[1].removeprefix("json")))
        with rig.sim.musician() as song:
            assert spans(song, "Sub") == [("Riff", 32, 64)]


async def test_revert_leaves_a_copy_whose_original_cannot_return_whole(rig):
    changes = [
        duplicate("clip", clip="Beat", toScene="Verse"),
        delete("clip", clip="track-2:clip-0"),
    ]
    await revert(rig, await rig.do("edit_set", changes=changes))
    assert_restored(rig, rig.before)

    async with rig.musician() as song:
        drums = song.track("Drums")
        drums.clip_slots[0].clip.draw(drums.mixer_device.volume, Breakpoint(0, 0.5))
    rig.mark()
    result = await rig.do("edit_set", changes=[*changes, create("scene", name="Later")])
    assert len(result["cannotRevert"]) == 2
    await revert(rig, result)
    assert [slot.clip.has_envelopes for slot in drums.clip_slots if slot.clip] == [False, True]


async def test_a_copy_can_be_copied_in_the_same_edit(studio):
    changes = [
        duplicate("clip", clip="Beat", toScene="Verse", name="Again"),
        duplicate("clip", clip="Again", toScene="Chorus", name="Once more"),
    ]
    done = await studio.do("edit_set", changes=changes)
    names = [slot(studio.sim.song, "Drums", scene).name for scene in range(3)]
    assert names == ["Beat", "Again", "Once more"]
    await studio.do("revert_operation", operationId=done["operationId"])
    assert studio.changes() == []
