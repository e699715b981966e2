"""Beside a musician who keeps editing, one-call writes end as those that read before they plan."""

import random

import pytest

from sidestage.sim.live.notes import MidiNoteSpecification
from tests.effort import cases
from tests.rig import refusal, status
from tests.tools.edit_set.changes import change, duplicate, put
from tests.tools.edit_set.writes import workshop

pytestmark = pytest.mark.anyio

STEPS = 16
NAMES = ("A", "Riff")


def clips_of(song):
    keys = song.track("Keys")
    return [*keys.arrangement_clips, *(slot.clip for slot in keys.clip_slots if slot.clip)]


def held(song):
    def notes(clip):
        rows = clip.get_all_notes_extended()
        return sorted((n.pitch, n.start_time, n.duration, n.velocity) for n in rows)

    members = ("name", "start_time", "loop_start", "loop_end", "start_marker", "muted")
    return [([getattr(clip, each) for each in members], notes(clip)) for clip in clips_of(song)]


def edit_by_hand(chance, song):
    clip = chance.choice([each for each in clips_of(song) if each.name in NAMES])
    pitch, beat = chance.randrange(40, 80), chance.randrange(32) / 4

    def replace_a_note():
        for note in clip.get_all_notes_extended()[:1]:
            clip.remove_notes_by_id([note.note_id])
            clip.add_new_notes([MidiNoteSpecification(note.pitch, note.start_time, note.duration)])

    edits = [
        lambda: clip.add_new_notes([MidiNoteSpecification(pitch, beat, 0.25)]),
        lambda: clip.remove_notes_extended(0, 128, beat, 1),
        replace_a_note,
        lambda: clip.edit(loop_end=4 + beat // 1),
        lambda: clip.edit(signature_numerator=3 + pitch % 2),
        lambda: clip.edit(muted=not clip.muted),
        lambda: song.edit(signature_numerator=3 + pitch % 2),
    ]
    chance.choice(edits)()


def random_call(chance, step):
    name = chance.choice(NAMES)
    if chance.random() < 0.6:
        edits = [
            {"transpose": chance.choice((-1, 2))},
            {"transpose": 1, "bars": "2"},
            {"remove": True, "bars": "2"},
            {"notation": "2 1/4 = C5 D5"},
            {"legato": True},
        ]
        return "edit_notes", {"trackId": "Keys", "clipId": name, **chance.choice(edits)}
    clip = {"track": "Keys", "clip": name}
    changes = [
        duplicate("clip", **clip, at=f"{20 + 10 * step}", name=f"Copy {step}"),
        put("clip", **clip, mute=chance.random() < 0.5),
        put("clip", **clip, loopEnd=f"{chance.choice((2, 3))}"),
        change("crop", "clip", **clip),
    ]
    return "edit_set", {"changes": [chance.choice(changes)]}


async def history(rig, seed, *, in_one_call):
    chance, seen = random.Random(seed), []
    # More notes than the device reads at once, or few.
    notation = "1 1/32 = ([C3 D3 E3 F3 G3 A3 B3 C4 D4 E4])*64" if seed % 2 else "1 1/2 = C3 E3 G3"
    slot = {"trackId": "Keys", "clipId": "track-3:clip-0"}
    await rig.do("create_midi_clip", **slot, name="Riff", lengthBeats=8, notation=notation)
    for step in range(STEPS):
        if chance.random() < 0.4:
            await rig.read("get_midi_clip_notes", trackId="Keys", clipId=chance.choice(NAMES))
        await rig.synced()
        if chance.random() < 0.5:
            async with rig.musician() as song:
                edit_by_hand(chance, song)
        tool, arguments = random_call(chance, step)
        if in_one_call:
            reply = await rig.confirmed(rig.call(tool, **arguments, apply=True))
        elif "error" not in (reply := await rig.call(tool, **arguments)):
            reply = await rig.run(reply, beats=True)
        with rig.sim.musician() as song:
            outcome = refusal(reply) if "error" in reply else status(reply)
            seen.append((arguments, outcome, held(song)))
    return seen


@pytest.mark.parametrize("seed", range(cases(2, 200)))
async def test_assuming_values_changes_no_result(start, tmp_path, seed):
    histories = []
    for in_one_call in (False, True):
        async with start(workshop(tmp_path)) as rig:
            histories.append(await history(rig, seed, in_one_call=in_one_call))
    assert histories[0] == histories[1]
    assert "applied" in [outcome for _, outcome, _ in histories[1]]
