"""Reading the text notation."""

import json
import re
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from sidestage.errors import Code, Refusal
from sidestage.music.chords import Chord
from sidestage.music.meter import Meter
from sidestage.music.notation.chords import SETTING, SOUND, LineHarmony, note_count
from sidestage.music.notes import (
    MAX_BEATS,
    MIN_DURATION,
    TOLERANCE,
    Note,
    at_starts,
    fit_duration,
)
from sidestage.music.pitch import describe_pitch, parse_pitch, pitch_name
from sidestage.music.progression import Progression
from sidestage.names import matching

EXAMPLE = """\
1 1/8 v90 = C3 . Eb3 G3v110 [C3 Eb3 G3]:1/2 (C4 Bb3)*4
1 1/16 "Kick" = (X...x..ox...x...)*2"""

GUIDE = f"""\
Each line stands alone: START STEP [options] ["Pad" or pitch] = items
START: bar[.beat[.16th]] in the clip, from 1. STEP: note value (1/4, 3/8; 1/12 = 8th triplet). \
Items play in turn, one STEP each: C3 (=60), chord [C3 E3], rest . ; C3:1/2 takes its own value; \
(...)*4 plays 4 times. With a pad, items are a grid: x hit, X accent, o ghost, . rest
Options, on the line or joined to a note: v90 velocity, v90+20 deviation, p0.5 probability, \
r40 release velocity, m mute, ~1/16 sounding length. Lines may overlap.
{EXAMPLE}"""

HIT_VELOCITIES = {"X": 127, "o": 50}
MAX_DEPTH = 8
MAX_CHARACTERS_PER_NOTE = 100

_EXACT = 2**-9
"""Its multiples have nine decimals at most, and rounding is slow."""
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_VALUE = rf"\d{{1,12}}/\d{{1,6}}|{_NUMBER}b"
_OPTION = re.compile(rf"~({_VALUE})|v({_NUMBER})([+-]{_NUMBER})?|p({_NUMBER})|r({_NUMBER})|m")
_LINE_OPTIONS = re.compile(rf"(?:{_OPTION.pattern})+(?=[\s=\"])")
_STEP = re.compile(_VALUE)
_PITCH = re.compile(r"[A-Ga-g][#b♯♭]{0,2}-?\d+|\d+(?![\d/])")
_HIT = re.compile("[xXo]")
_RESTS = re.compile(r"\.+(?![:*])")
_REPEAT = re.compile(r"\*(\d{1,12})")
_WORD = re.compile(r"[^\s=]+")
_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|[^="]+')
_SPACE = re.compile(r"\s*(?:(?<!\S)#.*)?")
_JOINED = re.compile(r"[^\s()\[\]|]")


class _Sound(NamedTuple):
    """`column` is where it was written. `options` are Note fields. `step` is the time it takes."""

    column: int
    pitch: int | Chord | str
    options: dict[str, Any]
    step: float = 0
    note: Note = Note(0, 0, 0)
    """With all its options, for each repeat to copy."""


class _Group(NamedTuple):
    """Items at their offsets, played `times` times, `span` beats apart, making `notes` notes."""

    items: "list[tuple[float, _Sound | _Group]]"
    span: float
    notes: int
    times: int = 1

    def played(self, start: float) -> tuple[list[_Sound], list[float]]:
        """Its sounds with every repeat written out, and the onset of each."""
        sounds: list[_Sound] = []
        onsets: list[float] = []
        for offset, item in self.items:
            if isinstance(item, _Group):
                inner, times = item.played(start + offset)
                sounds += inner
                onsets += times
            else:
                sounds.append(item)
                onsets.append(start + offset)
        shifts = [turn * self.span for turn in range(self.times)]
        return sounds * self.times, [onset + shift for shift in shifts for onset in onsets]


def parse_notation(
    text: str,
    meter: Meter,
    length: float | None = None,
    pads: Mapping[int, str] | None = None,
    limit: int = 4096,
    release_velocity: float = 64,
    earliest: float = 0,
    over: Mapping[str, Progression] | None = None,
) -> list[Note]:
    """The notes in the order written, for a clip of `length` beats (None: any length).

    `pads` maps pitches to pad names. Lower `earliest` to allow notes before the clip's beat 0;
    by default they are refused, since "bar 0" is far more often a slip. `over` has the
    chords of each clip that `clips_followed` names.
    """
    most = MAX_CHARACTERS_PER_NOTE * max(limit, 1000)
    if len(text) > most:
        raise Refusal(
            Code.NOTATION_TOO_LONG,
            f"The notation has {len(text)} characters, and the limit is {most}. "
            "Use repeats, such as (C3 E3)*8, or import a MIDI file.",
        )
    lines = []
    count = 0
    for number, source in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        line = _Line(source, number, meter, limit, count, LineHarmony(over or {}))
        if line.skip_space():
            line.read_head(pads or {}, earliest, release_velocity)
            group = line.read_items(line.start, 0)
            count += group.notes
            lines.append((line, group))
    notes: list[Note] = []
    for line, group in lines:
        line.expand(group, MAX_BEATS if length is None else length, notes)
    return notes


class _Line:
    """A cursor over one line. Reading builds groups, and expands no repeat."""

    def __init__(
        self, text: str, number: int, meter: Meter, limit: int, count: int, harmony: LineHarmony
    ) -> None:
        self.text, self.number, self.meter = text, number, meter
        self.limit, self.count = limit, count
        self.harmony = harmony
        self.at = 0
        self.start = self.step = 0.0
        self.options: dict[str, Any] = {}
        self.grid_pitch: int | None = None

    def fault(
        self, fault: str, at: int | None = None, code: Code = Code.INVALID_NOTATION
    ) -> Refusal:
        at = self.at if at is None else at
        near = reprlib.repr(self.text[at : at + 16]) if self.text[at:].strip() else "its end"
        return Refusal(
            code,
            f"Notation line {self.number}, column {at + 1}, at {near}: {fault}. "
            f"Examples:\n{EXAMPLE}",
            line=self.number,
            column=at + 1,
        )

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def take_mark(self, mark: str) -> bool:
        found = self.text.startswith(mark, self.at)
        self.at += found
        return found

    def skip_space(self) -> bool:
        """Pass spaces and a comment, and say whether anything is left."""
        self.take(_SPACE)
        return self.at < len(self.text)

    def read_head(self, pads: Mapping[int, str], earliest: float, release_velocity: float) -> None:
        at = self.at
        word = self.take(_WORD)
        try:
            self.start = self.meter.to_beats(word[0] if word else "")
        except Refusal as refusal:
            raise self.fault(refusal.message.rstrip("."), at) from refusal
        if self.start < max(earliest, -MAX_BEATS) - TOLERANCE:
            raise self.fault("this is before the clip starts; its first bar is 1", at)
        self.skip_space()
        self.step = self.read_value()
        self.options = {"release_velocity": release_velocity}
        self.read_line_options()
        at = self.at
        name = self.take(_NAME)
        self.read_line_options()
        if not self.take_mark("="):
            raise self.fault("expected options, then a pad name if any, then = and the items", at)
        if name:
            self.grid_pitch = self.find_pad(name[0].strip(), pads, at)

    def read_line_options(self) -> None:
        while self.skip_space():
            if setting := self.take(SETTING):
                with self.about_harmony(setting.start()):
                    self.harmony.set(setting)
            elif _LINE_OPTIONS.match(self.text, self.at):
                self.options |= self.read_options()
            else:
                break

    @contextmanager
    def about_harmony(self, at: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self.fault(str(error), at) from error

    def find_pad(self, name: str, pads: Mapping[int, str], at: int) -> int:
        if name.startswith('"'):
            try:
                name = json.loads(name, strict=False)
            except ValueError as error:
                raise self.fault("a backslash in a pad name is written twice", at) from error
        elif (pitch := parse_pitch(name)) is not None:
            return pitch
        found = matching(name, pads, pads.__getitem__)
        if len(found) > 1:
            choices = " or ".join(map(pitch_name, sorted(found)))
            fault = f"several pads have this name; write {choices}, without quotes"
            raise self.fault(fault, at, Code.AMBIGUOUS_PAD)
        if found:
            return found[0]
        if (pitch := parse_pitch(name)) is not None:
            return pitch
        known = ", ".join(f'"{pad}" {describe_pitch(p)}' for p, pad in sorted(pads.items()))
        fault = f"the pads are {known}" if pads else "the track has no drum pads"
        raise self.fault(
            f"no such pad; {fault}. A pitch such as C1 works too", at, Code.UNKNOWN_PAD
        )

    def read_value(self) -> float:
        at = self.at
        if match := self.take(_STEP):
            return self.beats(match[0], at)
        raise self.fault("expected a note value, such as 1/4, 3/8 or 2/1, or beats such as 0.3b")

    def beats(self, value: str, at: int) -> float:
        if value.endswith("b"):
            beats = float(value[:-1])
        else:
            top, _, bottom = value.partition("/")
            beats = 4 * int(top) / divisor if (divisor := int(bottom)) else 0
        if not MIN_DURATION <= beats <= 2 * MAX_BEATS:
            raise self.fault(f"a value must be from {MIN_DURATION} to {2 * MAX_BEATS} beats", at)
        return beats

    def read_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {}
        while match := self.take(_OPTION):
            hold, velocity, deviation, probability, release = match.groups()
            if hold:
                options["duration"] = self.beats(hold, match.start())
            elif velocity:
                options["velocity"] = self.bounded(match, "velocity", velocity, 1, 127)
                deviation = self.bounded(match, "deviation", deviation or "0", -127, 127)
                options["velocity_deviation"] = deviation
            elif probability:
                options["probability"] = self.bounded(match, "probability", probability, 0, 1)
            elif release:
                options["release_velocity"] = self.bounded(match, "release", release, 0, 127)
            else:
                options["mute"] = True
        return options

    def bounded(self, match: re.Match[str], name: str, text: str, low: int, high: int) -> float:
        value = float(text) if "." in text else int(text)
        if not low <= value <= high:
            raise self.fault(f"{name} must be from {low} to {high}", match.start())
        return value

    def read_items(self, start: float, depth: int) -> _Group:
        """Read to the end of the line, or at a depth to the closing bracket."""
        items: list[tuple[float, _Sound | _Group]] = []
        opened, span, before = self.at - 1, 0.0, self.count
        while self.skip_space():
            at = self.at
            if depth and self.take_mark(")"):
                return _Group(items, span, self.count - before)
            if self.take_mark("|"):
                beat = self.meter.beat_length
                if (start + span + TOLERANCE) % beat > 2 * TOLERANCE:
                    position = self.meter.to_position(start + span)
                    raise self.fault(f"| falls at {position}, off the beat; count the steps", at)
                continue
            if rests := self.take(_RESTS):
                span += self.step * len(rests[0])
                continue
            bracketed = self.take_mark("(")
            if bracketed and depth == MAX_DEPTH:
                raise self.fault(f"repeats nest at most {MAX_DEPTH} deep", at)
            counted = self.count
            group = self.read_items(start + span, depth + 1) if bracketed else self.read_step()
            if repeat := self.take(_REPEAT):
                # "x...*4" would repeat the last dot alone, which nobody means.
                if self.grid_pitch is not None and not bracketed:
                    raise self.fault("in a grid, bracket what repeats: (x...)*4", repeat.start())
                group = group._replace(times=int(repeat[1]))
                if not group.times:
                    raise self.fault("a repeat plays at least once", repeat.start())
            self.count = counted + group.notes * group.times
            if self.count > self.limit:
                fault = f"this makes {self.count} notes so far, and the limit is {self.limit}"
                raise self.fault(
                    f"{fault}; write fewer, and loop the clip", at, Code.TOO_MANY_NOTES
                )
            if group.times == 1:
                items += [(span + offset, item) for offset, item in group.items]
            elif group.notes:
                items.append((span, group))
            span += group.span * group.times
            if span > 2 * MAX_BEATS:
                raise self.fault(f"this runs past beat {MAX_BEATS}, where Live ends", at)
        if depth:
            raise self.fault("this ( is never closed", opened)
        if not span:
            raise self.fault("expected items after =")
        return _Group(items, span, self.count - before)

    def read_step(self) -> _Group:
        """A note, a chord or a rest, with its value and options."""
        opened = self.at
        sounds = []
        if chord := self.take_mark("["):
            while self.skip_space() and not self.text.startswith("]", self.at):
                sound = self.read_sound()
                sounds.append(sound._replace(options=sound.options | self.read_options()))
                self.expect_gap()
            if not self.take_mark("]") or not sounds:
                raise self.fault("a chord is notes between [ and ]", opened)
        elif not (self.take_mark(".") or (self.grid_pitch is not None and self.take_mark("-"))):
            sounds.append(self.read_sound())
        options = self.read_options() if sounds else {}
        span = self.read_value() if self.take_mark(":") else self.step
        if sounds:
            options |= self.read_options()
        if not self.text.startswith("*", self.at) and (sounds or self.at > opened + 1):
            self.expect_gap()
        shared = {"duration": span, **self.options}
        items: list[tuple[float, _Sound | _Group]] = []
        for column, pitch, own, _, _ in sounds:
            # The option written nearest to the note wins, and any wins over X or o.
            merged = shared | options | own if chord else shared | own | options
            note = Note(pitch if isinstance(pitch, int) else 0, 0, **merged)
            items.append((0, _Sound(column, pitch, merged, span, note)))
        return _Group(items, span, sum(note_count(sound.pitch) for sound in sounds))

    def expect_gap(self) -> None:
        """Outside grids, "C3." or "C3:1/4." is a dotted note to its writer, never a rest."""
        if self.grid_pitch is None and _JOINED.match(self.text, self.at):
            raise self.fault(
                "expected a space, a value such as :3/8 (a dotted quarter), or an option such "
                "as v90; a chord's value goes after its ]"
            )

    def read_sound(self) -> _Sound:
        at = self.at
        if self.grid_pitch is not None:
            if not (hit := self.take(_HIT)):
                raise self.fault("a grid holds only x, X, o, . and repeats such as (x...)*4")
            velocity = HIT_VELOCITIES.get(hit[0])
            return _Sound(at, self.grid_pitch, {"velocity": velocity} if velocity else {})
        if named := self.take(SOUND):
            with self.about_harmony(at):
                return _Sound(at, self.harmony.read(named), {})
        name = self.take(_PITCH)
        if not name:
            raise self.fault(
                "expected a note such as F#3, a chord such as [D3 F3 A3] or {Dm}, "
                "a rest or (. Join values, options and * "
                "to what they follow, with no space. A grid needs a pad or pitch before ="
            )
        pitch = parse_pitch(name[0])
        if pitch is None:
            raise self.fault("pitches run from C-2 (0) to G8 (127), and C3 is 60", at)
        return _Sound(at, pitch, {})

    def trimmed(self, note: Note, end: float, column: int) -> Note:
        if duration := fit_duration(note.start, note.duration, end):
            return note._replace(duration=duration)
        first, last = map(self.meter.to_position, (note.start, note.start + note.duration))
        limit = self.meter.to_position(end)
        fault = f"this note runs from {first} to {last}, past the clip's end at {limit}"
        raise self.fault(f"{fault}; shorten the line or lengthen the clip", column)

    def expand(self, group: _Group, end: float, notes: list[Note]) -> None:
        sounds, onsets = group.played(self.start)
        # Rounded, so that three triplets land on the beat itself.
        starts = [round(onset, 9) if onset % _EXACT else onset for onset in onsets]
        made = at_starts([sound.note for sound in sounds], starts)
        for sound, note in zip(sounds, made, strict=True):
            if note.start + note.duration > end:
                note = self.trimmed(note, end, sound.column)
            if isinstance(sound.pitch, int):
                notes.append(note)
                continue
            with self.about_harmony(sound.column):
                notes += self.harmony.play(sound.pitch, note, sound.step)
            if len(notes) > self.limit:
                fault = f"this makes over {self.limit} notes; write fewer, and loop the clip"
                raise self.fault(fault, sound.column, Code.TOO_MANY_NOTES)
