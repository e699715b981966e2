"""Writing notes in the text notation, finding repeats and grids.

Times become whole ticks first, so that equal bars compare equal and no error adds up along a line.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

from sidestage.music.meter import Meter
from sidestage.music.notation.reading import HIT_VELOCITIES
from sidestage.music.notes import Note, by_onset
from sidestage.music.pitch import pitch_name

# A beat in ticks, and the two rulers that divide it: note values down to 1/192, and 0.001 beat.
_BEAT = 12_000
_MUSICAL = _BEAT // 48
_DECIMAL = _BEAT // 1000
_SNAP = 0.0001 * _BEAT
_FINEST_GRID = _BEAT // 12
_SPARSEST_GRID = 32
_BARS_PER_LINE = 4
_LONGEST_LOOP = 16
_HITS = {f"v{velocity}": hit for hit, velocity in HIT_VELOCITIES.items()}
_DEFAULTS = ("v100", "p1", "r64", "")

_Item = TypeVar("_Item", bound=Hashable)


class _Tone(NamedTuple):
    """`options` are the texts for velocity, probability, release and mute."""

    onset: int
    pitch: int
    duration: int
    options: tuple[str, ...]


_Bar = tuple[_Tone, ...]


def write_notation(
    notes: Sequence[Note], meter: Meter, pads: Mapping[int, str] | None = None
) -> str:
    """Text that reads back as the same notes, within 0.001 beat. Ids are not carried.

    With `pads` each pitch gets a grid. Without, grids are used only if they are shorter.
    """
    tones = [_tone(note) for note in sorted(notes, key=by_onset)]
    lanes: dict[int, list[_Tone]] = defaultdict(list)
    for tone in tones:
        lanes[tone.pitch].append(tone)
    melody = "" if pads else "\n".join(_lines(tones, meter, ""))
    grids: list[str] = []
    size = 0
    for pitch in sorted(lanes):
        for line in _lines(lanes[pitch], meter, _label(pitch, pads or {})):
            grids.append(line)
            size += len(line) + 1
            # A tune cut up by pitch is hard to read, so grids must win by a quarter.
            if melody and size > 0.75 * len(melody):
                return melody
    return "\n".join(grids)


def _label(pitch: int, pads: Mapping[int, str]) -> str:
    name = pads.get(pitch)
    if name and list(pads.values()).count(name) == 1:
        return json.dumps(name, ensure_ascii=False)
    return pitch_name(pitch)


def _tone(note: Note) -> _Tone:
    options = _options(*note[3:8])
    return _Tone(_ticks(note.start), note.pitch, max(_DECIMAL, _ticks(note.duration)), options)


@lru_cache(maxsize=512)
def _options(
    velocity: float, mute: bool, probability: float, spread: float, release: float
) -> tuple[str, ...]:
    deviation = _number(spread)
    return (
        f"v{_number(max(1, velocity))}"
        + ("" if deviation == "0" else deviation if deviation[0] == "-" else f"+{deviation}"),
        f"p{_number(probability)}",
        f"r{_number(release)}",
        "m" if mute else "",
    )


def _ticks(beats: float) -> int:
    ticks = beats * _BEAT
    musical = round(ticks / _MUSICAL) * _MUSICAL
    return musical if abs(ticks - musical) <= _SNAP else _decimal(beats)


def _decimal(beats: float) -> int:
    # Halves round down, so that a start and a duration cannot both push a note past the clip.
    return math.ceil(beats * 1000 - 0.5001) * _DECIMAL


def _number(value: float) -> str:
    return str(round(value, 3) if round(value, 3) % 1 else round(value))


@lru_cache(maxsize=512)
def _value(ticks: int) -> str:
    if ticks % _MUSICAL and not ticks % _DECIMAL:
        return f"{_number(ticks / _BEAT)}b"
    common = math.gcd(ticks, 4 * _BEAT)
    return f"{ticks // common}/{4 * _BEAT // common}"


def _commonest(values: Iterable[_Item]) -> _Item:
    return Counter(values).most_common(1)[0][0]


def _runs(items: Sequence[_Item], at: int) -> tuple[int, int]:
    """(period, times) of the repeat from `at` that spares the most items. (1, 1) if none."""
    best, spared = (1, 1), 0
    for period in range(1, min(_LONGEST_LOOP, (len(items) - at) // 2) + 1):
        if items[at + period] != items[at]:
            continue
        unit, times = items[at : at + period], 1
        while items[at + times * period : at + (times + 1) * period] == unit:
            times += 1
        if period * (times - 1) > spared:
            best, spared = (period, times), period * (times - 1)
    return best


def _lines(tones: Sequence[_Tone], meter: Meter, label: str) -> Iterator[str]:
    """A line for each run of repeated bars, and one for every few bars in between."""
    size = round(meter.bar_length * _BEAT)
    for first, bars in _phrases(tones, size):
        at = plain = 0
        while at <= len(bars):
            period, times = _runs(bars, at) if at < len(bars) and bars[at] else (1, 1)
            # A repeat of a note or two saves less than its own line costs.
            loops = sum(map(len, bars[at : at + period])) * (times - 1) >= 3
            if loops or at == len(bars) or at - plain == _BARS_PER_LINE:
                if any(bars[plain:at]):
                    yield _line(bars[plain:at], (first + plain) * size, 1, meter, label)
                plain = at
            if loops:
                yield _line(bars[at : at + period], (first + at) * size, times, meter, label)
                at = plain = at + period * times
            else:
                at += 1


def _phrases(tones: Sequence[_Tone], size: int) -> Iterator[tuple[int, list[_Bar]]]:
    """(first bar, bars) between long silences, with onsets counted from each bar's start."""
    filled: dict[int, list[_Tone]] = defaultdict(list)
    for tone in tones:
        number, onset = divmod(tone.onset, size)
        filled[number].append(_Tone(onset, *tone[1:]))
    first = 0
    bars: list[_Bar] = []
    # Empty bars at the end let the last turn of a loop match the others.
    silence: list[_Bar] = [()] * (2 * _BARS_PER_LINE)
    for number in sorted(filled):
        gap = number - first - len(bars)
        if bars and gap <= len(silence):
            bars += silence[:gap]
        else:
            if bars:
                yield first, bars + silence
            first, bars = number, []
        bars.append(tuple(sorted(filled[number])))
    if bars:
        yield first, bars + silence


def _line(bars: Sequence[_Bar], origin: int, times: int, meter: Meter, label: str) -> str:
    size = round(meter.bar_length * _BEAT)
    while not bars[0]:
        bars, origin = bars[1:], origin + size
    while times == 1 and not bars[-1]:
        bars = bars[:-1]
    tones = [_Tone(t.onset + i * size, *t[1:]) for i, bar in enumerate(bars) for t in bar]
    if any(tone.onset % _MUSICAL for tone in tones):
        # One ruler for the whole line, so that every gap is a round number on it.
        tones = [_Tone(_decimal(tone.onset / _BEAT), *tone[1:]) for tone in tones]
    # A line cannot take mute back, so it has it only if every note does.
    options = tuple(
        _commonest(texts) if place < 3 else min(texts)
        for place, texts in enumerate(zip(*(tone.options for tone in tones), strict=True))
    )
    chords = [list(chord) for _, chord in groupby(tones, key=lambda tone: tone.onset)]
    step = math.gcd(round(meter.beat_length * _BEAT), *(tone.onset for tone in tones))
    steps = len(bars) * size // step
    if label and step >= _FINEST_GRID and len(chords) == len(tones) >= steps / _SPARSEST_GRID:
        hold = _commonest(tone.duration for tone in tones)
        cells = ["."] * steps
        for tone in tones:
            cells[tone.onset // step] = _chord([tone], hold, options, True)
        per_bar = size // step
        body = " ".join("".join(cells[at : at + per_bar]) for at in range(0, len(cells), per_bar))
        head = _value(step) + ("" if hold == step else f" ~{_value(hold)}")
    else:
        origin += chords[0][0].onset
        head, body = _sequence(chords, len(bars) * size if times > 1 else 0, options, bool(label))
    position = meter.to_position(origin / _BEAT)
    if "+" not in position:
        position = position.removesuffix(".1").removesuffix(".1")
    words = [position, head, _differing(options, _DEFAULTS), label, "="]
    return " ".join([*filter(None, words), f"({body})*{times}" if times > 1 else body])


def _sequence(
    chords: list[list[_Tone]], loop: int, options: tuple[str, ...], grid: bool
) -> tuple[str, str]:
    """The step and the items for chords in turn, lasting `loop` ticks if they are to repeat."""
    onsets = [chord[0].onset for chord in chords]
    onsets.append(onsets[0] + loop if loop else onsets[-1] + chords[-1][0].duration)
    gaps = [later - onset for onset, later in pairwise(onsets)]
    step = _commonest(gaps)
    durations = Counter(tone.duration for chord in chords for tone in chord)
    hold, held = durations.most_common(1)[0]
    if held <= 1 + sum(t.duration == g for c, g in zip(chords, gaps, strict=True) for t in c):
        hold = 0
    items = []
    for chord, gap in zip(chords, gaps, strict=True):
        value = "" if gap == step else f":{_value(gap)}"
        item = _chord(chord, hold or gap, options, grid, value)
        if gap in (2 * step, 3 * step) and all(t.duration == (hold or step) for t in chord):
            item = _chord(chord, hold or step, options, grid) + " ." * (gap // step - 1)
        items.append(item)
    return _value(step) + (f" ~{_value(hold)}" if hold else ""), _folded(items, grid)


def _folded(items: list[str], grid: bool) -> str:
    words, at = [], 0
    while at < len(items):
        period, times = _runs(items, at)
        unit = " ".join(items[at : at + period])
        if (len(unit) + 1) * (times - 1) > 4:
            bare = period == 1 and not grid and not unit.endswith(" .")
            words.append(f"{unit}*{times}" if bare else f"({unit})*{times}")
            at += period * times
        else:
            words.append(items[at])
            at += 1
    return " ".join(words)


def _chord(
    tones: Sequence[_Tone], hold: int, options: tuple[str, ...], grid: bool, value: str = ""
) -> str:
    """One step. What all its notes share is written once, after the value."""
    usual = ("", *options)
    rows = [("" if t.duration == hold else f"~{_value(t.duration)}", *t.options) for t in tones]
    names = ["x" if grid else pitch_name(tone.pitch) for tone in tones]
    if len(tones) == 1:
        length, velocity, *others = rows[0]
        # X and o set the velocity alone, and would inherit the line's deviation.
        if grid and velocity in _HITS and velocity != options[0] and options[0][1:].isdecimal():
            return _HITS[velocity] + value + _differing((length, options[0], *others), usual)
        return names[0] + value + _differing(rows[0], usual)
    shared = tuple(
        texts[0] if len(set(texts)) == 1 else default
        for default, *texts in zip(usual, *rows, strict=True)
    )
    inner = " ".join(name + _differing(row, shared) for name, row in zip(names, rows, strict=True))
    return f"[{inner}]{value}{_differing(shared, usual)}"


@lru_cache(maxsize=512)
def _differing(texts: tuple[str, ...], usual: tuple[str, ...]) -> str:
    return "".join([text for text, other in zip(texts, usual, strict=True) if text != other])
