"""Live's ruler, from the saved Set and from what Live shows.

The API lists no meter markers. So they come from the file, and are held against the bars that
Live shows for its playhead and its loop brace. Before an approved plan writes, the device also
asks Live for the bar at each place that the plan counted, which finds markers that are not saved.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from sidestage.errors import Code, Refusal
from sidestage.live.view import Node, View, shape
from sidestage.music.meter import Meter
from sidestage.music.ruler import Ruler
from sidestage.operations.draft import Draft
from sidestage.planning.song.saved_set import saved_set

SIGNATURE = shape("signature_numerator", "signature_denominator")
_RULER = SIGNATURE | shape("file_path", "ruler")
_LENGTHS = shape("song_length", "loop_length")
SHOWN = _RULER | _LENGTHS
"""Load it along with other members of the song, to spare `song_ruler` a trip."""

_MAX_GUARDED = 8
_PAST_THE_END = 128
"""How many beats beyond the song the device can still ask Live about."""
_WAY_OUT = (
    "Live's API does not list meter markers. Save the Set in Live and try again, or give quarter "
    'notes from 0, such as "48b".'
)


@dataclass
class _Counting:
    """What one call has learnt of the ruler, and what its positions rest on."""

    ruler: Ruler | None = None
    beats: set[float] = field(default_factory=set)
    values: dict[tuple[Node, str], None] = field(default_factory=dict)


_COUNTING: WeakKeyDictionary[View, _Counting] = WeakKeyDictionary()


def meter_of(node: Node) -> Meter:
    """Of a clip, or of the Set at its playhead, with SIGNATURE loaded."""
    return Meter(node["signature_numerator"], node["signature_denominator"])


async def song_ruler(view: View) -> Ruler:
    """In a plan, it is as the steps so far leave it."""
    counting = _COUNTING.setdefault(view, _Counting())
    if counting.ruler is None:
        view.load_with_next(view.song, _LENGTHS)
        shown = (await view.song.load(_RULER))["ruler"]
        saved = await saved_set(view)
        counting.ruler = _agreed(saved.meters if saved else {}, shown)
    song = view.song
    if any(song[member] != view.values[song.id][member] for member in SIGNATURE):
        return counting.ruler.with_meter_at(song["ruler"]["playhead"], meter_of(song))
    return counting.ruler


def note_counted(view: View, *beats: float) -> None:
    """These places were found by counting bars, so a plan holds only if Live counts alike."""
    _COUNTING.setdefault(view, _Counting()).beats.update(beats)


def note_relied_on(node: Node, member: str) -> None:
    """A place was found through this value, so a plan holds only while it stays."""
    if not node.is_planned:
        counting = _COUNTING.setdefault(node.view, _Counting())
        counting.values[node, member] = None


async def guard_positions(draft: Draft) -> None:
    """For a finished plan."""
    counting, song = _COUNTING.pop(draft.view, _Counting()), draft.view.song
    for node, member in counting.values:
        draft.depend_on(node, member)
    ruler = counting.ruler
    if ruler is None or not counting.beats:
        return
    # With markers, the signature follows the playhead.
    if len(ruler.markers) == 1:
        draft.depend_on(song, *SIGNATURE)
    reach = _PAST_THE_END
    if max(counting.beats) > reach:
        lengths = draft.view.values[(await song.load(_LENGTHS)).id]
        reach += math.floor(lengths["song_length"] - lengths["loop_length"])
    for beat in sorted({min(beat, reach) // 0.25 * 0.25 for beat in counting.beats})[
        -_MAX_GUARDED:
    ]:
        bar = ruler.to_position(beat)
        if beat > 0:
            say = (
                f"Live's ruler does not have {bar} at beat {beat:.10g}, so its meter changes "
                f"are not saved. {_WAY_OUT}"
            )
            flat = [meter.to_position(beat) for meter in {each.meter for each in ruler.markers}]
            options = list(dict.fromkeys([bar, *sorted(flat)]))
            draft.guard(song, "ruler", Code.BARS_UNKNOWN, say, one_of=options, entry={"beat": beat})


def _agreed(saved: dict[float, Meter], shown: dict[str, Any]) -> Ruler:
    meter, playhead = Meter(*shown["meter"]), shown["playhead"]
    flat = Ruler.of({0.0: meter})
    as_saved = Ruler.of(saved) if len(saved) > 1 else flat
    # The signature field changes the marker at the playhead, and so may have since the save.
    ruler = as_saved.with_meter_at(playhead, meter)
    # Nobody has recorded whether Live's texts follow the markers, or keep to the present meter.
    readings = [ruler, flat] if ruler == as_saved else [ruler]
    known_until = 0.0
    for beat, text in sorted(shown["bars"]):
        if not any(_shows(each, beat, text) for each in readings):
            doubt = (
                f"Bars cannot be counted: Live shows {text} at beat {beat:.6g}, so the meter "
                f"changes in a way that is not saved. {_WAY_OUT}"
            )
            return replace(ruler, known_until=known_until, doubt=doubt)
        known_until = beat
    if ruler != as_saved and known_until < playhead:
        doubt = f"Bars cannot be counted: the meter is {meter}, unlike the saved Set's. {_WAY_OUT}"
        return replace(ruler, known_until=known_until, doubt=doubt)
    return ruler


def _shows(ruler: Ruler, beat: float, text: str) -> bool:
    """The text is cut to a sixteenth."""
    try:
        return -0.01 < beat - ruler.to_beats(text) < 0.26
    except Refusal:
        return False
