import math
from array import array
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidestage.errors import Refusal
from sidestage.music.notes import (
    TOLERANCE,
    Note,
    as_json,
    from_columns,
    read_notes,
    resolve_overlaps,
    summarise,
    to_columns,
)
from sidestage.music.pitch import parse_pitch, pitch_name

PLAIN = {"pitch": 60, "start": 0, "duration": 1, "velocity": 100}


def test_every_pitch_has_a_name_that_reads_back():
    assert [parse_pitch(pitch_name(pitch)) for pitch in range(128)] == list(range(128))
    names = ["C3", "bb2", "B#2", "Cb3", "F♯1", "C-2", "G#8", "Cb-2", "H2", "128", ""]
    assert list(map(parse_pitch, names)) == [60, 58, 60, 59, 42, 0, *[None] * 5]


def test_loose_values_are_read_by_their_declared_type():
    loose = {"pitch": "C3", "start": "0.5", "duration": "1", "velocity": "90", "mute": "false"}
    full = PLAIN | {"mute": "True", "probability": 0.5, "velocityDeviation": -5}
    assert read_notes([loose, full, {"pitch": 61.0, "start": 0, "duration": 1}], 4, 4096, 0) == [
        Note(60, 0.5, 1, 90, release_velocity=0),
        Note(60, 0, 1, 100, True, 0.5, -5, 0),
        Note(61, 0, 1, release_velocity=0),
    ]


@pytest.mark.parametrize(
    ("field", "value", "bound"),
    [
        ("pitch", 128, "0 to 127"),
        ("pitch", 60.5, "integer"),
        ("pitch", True, "integer"),
        ("pitch", "H3", "C3 is 60"),
        ("pitch", None, "missing"),
        ("start", -0.1, "from 0"),
        ("start", math.nan, "from 0"),
        ("start", False, "from 0"),
        ("start", 10**400, "from 0"),
        ("start", 4, "at most 4"),
        ("duration", 0.0001, "0.001"),
        ("duration", "inf", "0.001"),
        ("duration", 4.01, "at most 4"),
        ("velocity", 0, "1 to 127"),
        ("velocity", 0.8, "integer"),
        ("mute", "maybe", "true or false"),
        ("mute", [], "true or false"),
        ("probability", 50, "0 to 1"),
        ("velocityDeviation", 128, "-127 to 127"),
        ("releaseVelocity", -1, "0 to 127"),
    ],
)
def test_a_bad_note_is_named_with_its_field_bound_and_an_example(field, value, bound):
    with pytest.raises(Refusal) as caught:
        read_notes([PLAIN, PLAIN | {field: value}], 4)
    assert caught.value.code == "INVALID_NOTE"
    for part in (f"notes[1].{field}", bound, '{"pitch": 60'):
        assert part in caught.value.message


@pytest.mark.parametrize("item", [PLAIN | {"start_time": 0}, [60, 0, 1], "C3", None, 5])
def test_unknown_fields_and_other_shapes_are_refused(item):
    with pytest.raises(Refusal, match=r"notes\[0\]"):
        read_notes([item], None)


def test_the_limit_is_checked_before_any_note():
    assert len(read_notes([PLAIN] * 4096, 4)) == 4096
    with pytest.raises(Refusal) as caught:
        read_notes([None] * 4097, 4)
    assert caught.value.code == "TOO_MANY_NOTES"


def test_a_triplet_rounded_past_the_end_is_trimmed():
    (note,) = read_notes([PLAIN | {"start": 3.667, "duration": 0.3334}], 4)
    assert note.start + note.duration == 4


def test_the_later_of_equal_onsets_wins_and_covered_tails_shorten():
    notes = [Note(60, 2.0005, 1, 10), Note(60, 0, 4), Note(60, 2, 1, 20), Note(59, 2, 4)]
    assert resolve_overlaps(notes) == ([Note(60, 0, 2), notes[3], notes[2]], [1], [0])


def test_notes_that_touch_exactly_are_untouched():
    notes = [Note(60, step / 4, 0.25) for step in range(64)]
    assert resolve_overlaps(notes) == (notes, [], [])


def assert_clear(notes):
    for note, following in pairwise(notes):
        start, duration, onset = array("f", (note.start, note.duration, following.start))
        assert note.start + note.duration <= following.start
        assert start + duration <= onset


@pytest.mark.parametrize("step", [1 / 3, 0.1, 1 / 7])
def test_rounding_never_makes_touching_notes_overlap(step):
    resolved = resolve_overlaps([Note(60, n * step, step) for n in range(4096)])
    assert (len(resolved.notes), resolved.shortened, resolved.dropped) == (4096, [], [])
    assert all(abs(note.duration - step) < TOLERANCE for note in resolved.notes)
    assert_clear(resolved.notes)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.builds(Note, st.just(60), st.floats(-8, 8), st.floats(0.001, 8)), max_size=20))
def test_resolved_notes_are_clear_and_need_no_more_resolving(notes):
    resolved = resolve_overlaps(notes)
    assert len(resolved.notes) + len(resolved.dropped) == len(notes)
    assert_clear(resolved.notes)
    assert resolve_overlaps(resolved.notes) == (resolved.notes, [], [])


def test_equal_columns_travel_as_one_value():
    notes = [Note(60, 0, 1, mute=True), Note(60, 1, 1, mute=True)]
    columns = to_columns(notes)
    assert columns == {
        "pitch": [60, 60],
        "start_time": [0, 1],
        "duration": [1],
        "velocity": [100],
        "mute": [1],
        "probability": [1],
        "velocity_deviation": [0],
        "release_velocity": [64],
    }
    assert type(columns["mute"][0]) is int
    for sample in (notes, [], [Note(1, 2, 3, 4, False, 0.5, 6, 7, 8), Note(9, 0, 1)]):
        assert from_columns(to_columns(sample)) == sample


def test_json_and_summaries_show_only_what_matters():
    assert as_json(Note(60, 0.0, 1.0)) == PLAIN | {"mute": False}
    assert as_json(Note(60, 0, 1, 100, True, 0.5, 3, 0, 7)) == PLAIN | {
        "mute": True,
        "probability": 0.5,
        "velocityDeviation": 3,
        "releaseVelocity": 0,
        "noteId": 7,
    }
    assert summarise([]) == {"count": 0}
    assert summarise([Note(72, 1, 8, 20), Note(60, 2, 1)]) == {
        "count": 2,
        "lowestPitch": "C3 (60)",
        "highestPitch": "C4 (72)",
        "firstOnset": 1,
        "lastEnd": 9,
        "minVelocity": 20,
        "maxVelocity": 100,
    }
