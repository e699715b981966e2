"""The device keeps the notes of a large clip while an observer hears of no change."""

import pytest

from sidestage.sim.sets import default_set
from sidestage.sim.switches import Switches
from tests.rig import refusal, status

pytestmark = pytest.mark.anyio

CLIP = {"trackId": "Keys", "clipId": "track-3:clip-0"}
RUN = {"lengthBeats": 160, "notation": "1 1/16 = (C3 E3 G3 B3)*160"}


def clip_in(song):
    return song.tracks[3].clip_slots[0].clip


def soften_first_note(song, velocity):
    first = clip_in(song).get_notes_extended(0, 128, 0, 0.1)
    first[0].velocity = velocity
    with song.live.by_hand():
        clip_in(song).apply_note_modifications(first)


async def first_velocity(rig):
    reply = await rig.read("get_midi_clip_notes", **CLIP, endBeats=0.1, format="json")
    return reply["notes"][0]["velocity"]


async def test_an_edit_passes_over_the_notes_only_to_write_them_and_to_read_them_back(studio):
    await studio.do("create_midi_clip", **CLIP, **RUN)
    await studio.synced()
    turns = []
    with studio.sim.musician():
        studio.sim.after_each_turn(turns.append)
    device = studio.sidecar.toolbox.link.active
    send, sent = device.send, []
    device.send = lambda message: (sent.append(message), send(message))
    await studio.do("edit_notes", **CLIP, transpose=2)
    assert [len(each["batch"]["tables"]) for each in sent if each["t"] == "run"] == [1]
    on_notes = [member for turn in turns for member in turn.members if "note" in member]
    assert on_notes == ["apply_note_modifications", "get_all_notes_extended"]


@pytest.mark.parametrize("observers_fire", ["inside_call", "later"])
async def test_no_edit_by_the_musician_is_missed(start, observers_fire):
    switches = Switches(observers_fire=observers_fire, undo_keeps_ids=True)
    async with start(mode="studio", switches=switches) as rig:
        await rig.do("create_midi_clip", **CLIP, **RUN)
        await rig.do("edit_notes", **CLIP, transpose=1)
        plan = await rig.plan("edit_notes", **CLIP, transpose=2)
        async with rig.musician() as song:
            soften_first_note(song, 50)
        assert refusal(await rig.run(plan)) == "STALE"
        assert await first_velocity(rig) == 50

        # An observer does not survive its clip's deletion, though the clip's id may.
        for velocity, delete in (
            (40, lambda song: song.tracks[3].clip_slots[0].delete_clip()),
            (30, lambda song: song.delete_scene(0)),
            (20, lambda song: song.delete_track(3)),
        ):
            await rig.synced()
            async with rig.musician() as song:
                with song.live.by_hand():
                    delete(song)
            rig.sim.undo()
            async with rig.musician() as song:
                soften_first_note(song, velocity)
            assert await first_velocity(rig) == velocity

        plan = await rig.plan("edit_notes", **CLIP, transpose=-1)
        rig.sim.bridge.distort_notes(lambda notes: [notes[0] | {"velocity": 1}, *notes[1:]])
        assert status(await rig.run(plan)) == "postconditions_failed"
        plan = await rig.plan("edit_notes", **CLIP, transpose=2)
        rig.sim.bridge.drop_writes("apply_note_modifications")
        assert status(await rig.run(plan)) == "postconditions_failed"


async def test_live_is_given_only_the_keys_that_say_something(studio):
    given = []
    for _ in range(3):
        studio.sim.bridge.distort_notes(lambda notes: given.append(set().union(*notes)) or notes)
    await studio.do("create_midi_clip", **CLIP, lengthBeats=4, notation="1 1/4 = C3 E3v90 G3")
    await studio.do("edit_notes", **CLIP, transpose=2)
    await studio.do("edit_notes", **CLIP, velocityFactor=0.5)
    assert given == [
        {"pitch", "start_time", "duration", "velocity"},
        {"note_id", "pitch"},
        {"note_id", "pitch", "velocity"},
    ]
    notes = clip_in(studio.sim.song).get_all_notes_extended()
    assert [(n.pitch, n.start_time, n.duration, n.velocity, n.release_velocity) for n in notes] == [
        (62, 0, 1, 50, 64),
        (66, 1, 1, 45, 64),
        (69, 2, 1, 50, 64),
    ]


async def test_no_turn_of_a_larger_edit_handles_more_than_one_call_of_notes(start):
    song = default_set(Switches(api_costs="live_12_4", max_reply=32767, observers_fire="later"))
    song.track("Keys").add_clip(0, "Long", 3000, [(40 + n % 3, n / 3, 1 / 3) for n in range(9000)])
    async with start(song, mode="studio") as rig:
        rig.sim.reset_counts()
        await rig.do("edit_notes", **CLIP, transpose=1)
        assert {note.pitch for note in clip_in(song).get_all_notes_extended()} == {41, 42, 43}
        assert rig.sim.counts().worst_turn_ms < 30
