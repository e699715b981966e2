import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidestage.errors import Refusal
from sidestage.music import edits
from sidestage.music.changes import diff
from sidestage.music.notes import Note, resolve_overlaps
from sidestage.music.reversal import Record, reverse

MAJOR = [0, 2, 4, 5, 7, 9, 11]


def at(*starts, duration=0.25):
    return [Note(60, start, duration, id=number) for number, start in enumerate(starts, 1)]


def starts(notes):
    return pytest.approx([note.start for note in notes])


def test_a_range_takes_its_first_beat_and_not_its_last_despite_drift():
    notes = [*at(3, 3.9999, 6, 7.9999), Note(61, 5, 1, id=5)]
    chosen, rest = edits.select(notes, start=4, end=8, high=60)
    assert ([note.id for note in chosen], [note.id for note in rest]) == ([2, 3], [1, 4, 5])
    assert edits.select(notes, ids=[5])[0] == notes[4:]
    assert edits.select(notes, ids=[])[0] == []


def test_scale_degrees_follow_the_key():
    notes = [Note(pitch, 0, 1) for pitch in (62, 66, 73, 63)]
    assert [n.pitch for n in edits.transpose_in_scale(notes, 2, 2, MAJOR)] == [66, 69, 76, 67]
    assert edits.transpose_in_scale(notes, -7, 2, MAJOR) == edits.transpose(notes, -12)


def test_quantising_moves_by_the_amount_and_never_out_of_the_clip():
    assert starts(edits.quantise(at(0.1, 0.9, -0.6), 0.5, 0.5)) == [0.05, 0.95, -0.55]
    assert starts(edits.quantise(at(2.9, 3.9), 1, within=(0, 4))) == [3, 3.9]


def test_swing_delays_the_weak_lines():
    assert starts(edits.swing(at(0, 0.5, 1, 1.5), 0.5, 2 / 3)) == [0, 2 / 3, 1, 5 / 3]


def test_velocities_stay_playable():
    notes = [Note(60, 0, 1, velocity) for velocity in (1, 50, 100)]
    assert [note.velocity for note in edits.scale_velocity(notes, 1.5, -10)] == [1, 65, 127]


def test_a_seed_always_humanises_the_same_way():
    notes = edits.humanise(at(2, 1), 42, 0.1, 10)
    assert starts(notes) == [1.0278853597, 1.9550058637]
    assert [note.velocity for note in notes] == [91, 94]
    assert all(edits.humanise(at(0), seed, 0.1)[0].start >= 0 for seed in range(20))


def test_legato_treats_a_played_chord_as_one():
    notes = [Note(60, 0, 0.1), Note(64, 0.02, 3), Note(62, 1, 0.5)]
    assert [note.duration for note in edits.legato(notes)] == [1, 0.98, 0.5]
    assert edits.legato(notes, 4)[2].duration == 3


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        (lambda notes: edits.transpose(notes, 3), "pitch"),
        (lambda notes: edits.transpose_in_scale(notes, 1, 0, MAJOR), "pitch"),
        (lambda notes: edits.quantise(notes, 1), "start"),
        (lambda notes: edits.swing(notes, 0.5, 1), "start"),
        (lambda notes: edits.humanise(notes, 1, timing=0.1), "start"),
        (lambda notes: edits.scale_velocity(notes, 0.5), "velocity"),
        (lambda notes: edits.legato(notes, 4), "duration"),
    ],
)
def test_an_edit_touches_one_property(edit, field):
    note = Note(60, 0.4, 0.3, 77.5, True, 0.5, -9, 12, 7)
    (edited,) = edit([note])
    assert [name for name in Note._fields if getattr(edited, name) != getattr(note, name)] == [
        field
    ]


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda: edits.select(at(0), ids=[9]), "UNKNOWN_NOTE"),
        (lambda: edits.select(at(0), start=4, end=0), "INVALID_RANGE"),
        (lambda: edits.transpose(at(0), 68), "PITCH_OUT_OF_RANGE"),
        (lambda: edits.quantise(at(0), 0), "INVALID_EDIT"),
        (lambda: edits.swing(at(0), 1, 50), "INVALID_EDIT"),
        (lambda: edits.humanise(at(0), 1, math.nan), "INVALID_EDIT"),
    ],
)
def test_an_impossible_edit_is_refused(edit, code):
    with pytest.raises(Refusal) as caught:
        edit()
    assert caught.value.code == code


def test_added_notes_shorten_and_replace_openly():
    before = at(0, 2, duration=2)
    added = [Note(60, 1, 1), Note(60, 2, 1)]
    changes = diff(before, before + added)
    assert changes[:3] == ([before[1]], [Note(60, 0, 1, id=1)], added)
    assert (changes.shortened, changes.dropped) == (1, 1)


def test_notes_that_were_left_alone_are_not_written():
    before = at(*(n / 3 for n in range(100)), duration=1 / 3)
    assert diff(before, [*before, Note(70, 0, 1)])[:3] == ([], [], [Note(70, 0, 1)])


def test_an_edit_is_taken_back_by_the_hash_that_journal_format_1_holds():
    was, now = Note(70, 0, 1, id=1), Note(72, 0, 1, id=1)
    rest = [Note(64, 1 / 3, 0.5, 80.5, True, 0.5, -10, 0, id=2), Note(60, -1, 2, id=3)]
    record = Record([was], [now], "c69e92843e5c993e60d868e859614dbe")
    assert reverse([now, *rest], record, finished=True)[:3] == ([], [was], [])
    assert reverse([now, *rest[1:]], record, finished=True) is None


def test_a_long_chain_moves_from_its_far_end_and_keeps_its_ids():
    before = at(*range(5000), duration=1)
    changes = diff(before, [note._replace(start=note.start + 1) for note in before])
    assert [note.id for note in changes.changed] == list(range(5000, 0, -1))


positions = st.tuples(st.integers(60, 61), st.integers(0, 24), st.integers(1, 9))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(positions, max_size=10),
    st.just([]) | st.lists(st.tuples(positions, st.integers(0, 8))),
    st.integers(-1, 1),
)
def test_no_write_ever_lands_on_another_note(held, moves, semitones):
    def note(position, number):
        return Note(position[0], position[1] / 3, position[2] / 3, id=number)

    before = resolve_overlaps([note(position, n) for n, position in enumerate(held, 1)]).notes
    after = [n for n in before if n.id not in [number for _, number in moves]]
    after = edits.transpose(after, semitones) + [note(*move) for move in moves]
    changes = diff(before, after)

    clip = {n.id: n for n in before}
    for gone in changes.removed:
        del clip[gone.id]
    for number, written in enumerate(changes.changed + changes.added, 100):
        if written.id:
            del clip[written.id]
        for other in clip.values():
            assert (
                other.pitch != written.pitch
                or other.start + other.duration <= written.start
                or written.start + written.duration <= other.start
            )
        clip[written.id or number] = written
    assert sorted(clip.values()) == sorted(changes.notes)
    for got, wanted in zip(changes.notes, resolve_overlaps(after).notes, strict=True):
        assert got[:8] == pytest.approx(wanted[:8], abs=1e-4)
