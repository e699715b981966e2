"""Reading a MIDI file into parts, and merging chosen parts into the notes of one clip."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from sidestage.errors import Refusal
from sidestage.music.midi_events import SMPTE_TEMPO, read_container, read_events
from sidestage.music.notes import MAX_BEATS, MIN_DURATION, Note, by_onset, resolve_overlaps
from sidestage.music.pitch import pitch_name
from sidestage.music.source_file import open_source

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_FILE_NOTES = 262_144
MAX_TRACKS = 1024
MAX_IMPORT_NOTES = 32_768
SHORT_DURATION = 0.0625
"""A sixty-fourth note: the length given to notes that have none, as drum hits often do."""

_SUSTAIN = 64
_LEFT_BEHIND = {
    "control_change": "controllers",
    "pitchwheel": "pitchBends",
    "program_change": "programChanges",
    "aftertouch": "aftertouch",
    "polytouch": "aftertouch",
}


class Tempo(NamedTuple):
    beat: float
    bpm: float


class MeterChange(NamedTuple):
    """Not a Meter, because a file can hold signatures that Live cannot, such as 3/32."""

    beat: float
    numerator: int
    denominator: int


_DRUM_CHANNEL = 10


@dataclass(frozen=True)
class Part:
    """The notes of one channel in one track. `index` counts from 0, `channel` from 1."""

    index: int
    name: str
    channel: int
    notes: list[Note]
    length: float
    pedal: list[tuple[float, float]]
    left_behind: Mapping[str, int]
    zero_length: int
    unterminated: int


@dataclass(frozen=True)
class MidiFile:
    """Times are beats from tick 0. `tempos` and `meters` are empty if the file states none."""

    type: int
    smpte: bool
    parts: list[Part]
    length: float
    tempos: list[Tempo]
    meters: list[MeterChange]


@dataclass(frozen=True)
class Merged:
    """Notes that Live can hold as they are, and counts of what it took to get there."""

    notes: list[Note]
    length: float
    merged: int
    shortened: int
    zero_length: int
    unterminated: int
    left_behind: Mapping[str, int]


class _Key(NamedTuple):
    """A key going down or coming up."""

    beat: float
    down: bool
    velocity: int


@dataclass
class _Lane:
    """What one track says on one channel. `wire` is shared by lanes that reach one instrument."""

    wire: tuple[int, ...]
    channel: int
    name: str = ""
    end: float = 0
    keys: dict[int, list[_Key]] = field(default_factory=lambda: defaultdict(list))
    pedal: list[tuple[float, bool]] = field(default_factory=list)
    others: Counter[str] = field(default_factory=Counter)
    has_notes: bool = False


def read_midi_file(path: str | Path) -> MidiFile:
    with open_source(path) as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise _too_large(f"is over {MAX_FILE_BYTES >> 20} MB")
    container = read_container(data)
    if len(container.tracks) > MAX_TRACKS:
        raise _too_large(f"has over {MAX_TRACKS} tracks")
    lanes: list[_Lane] = []
    tempos: dict[float, float] = {}
    meters: dict[float, tuple[int, int]] = {}
    length, count = 0.0, 0
    for number, track in enumerate(container.tracks, 1):
        channels: dict[int, _Lane] = {}
        name, port, beat = "", 0, 0.0
        for tick, message in read_events(track, number):
            beat, kind = tick / container.ticks_per_beat, message.type
            if kind == "set_tempo" and message.tempo:
                tempos[beat] = round(60_000_000 / message.tempo, 3)
            elif kind == "time_signature" and message.numerator:
                meters[beat] = (message.numerator, message.denominator)
            elif kind == "track_name":
                name = name or message.name.strip("\0 \t\r\n")[:128]
            elif kind == "midi_port":
                port = message.port
            elif not message.is_meta:
                lane = channels.get(message.channel)
                if lane is None:
                    # The tracks of a type 2 file are separate pieces.
                    wire = (number if container.type == 2 else 0, port, message.channel)
                    lane = channels[message.channel] = _Lane(wire, message.channel + 1)
                if kind in ("note_on", "note_off"):
                    down = kind == "note_on" and message.velocity > 0
                    velocity = message.velocity if down or kind == "note_off" else 64
                    lane.keys[message.note].append(_Key(beat, down, velocity))
                    lane.has_notes |= down
                    count += down
                    if count > MAX_FILE_NOTES:
                        raise _too_large(f"has over {MAX_FILE_NOTES} notes")
                elif kind == "control_change" and message.control == _SUSTAIN:
                    lane.pedal.append((beat, message.value >= 64))
                else:
                    lane.others[_LEFT_BEHIND[kind]] += 1
        length = max(length, beat)
        for _, lane in sorted(channels.items()):
            lane.name, lane.end = name or f"Track {number}", beat
            lanes.append(lane)
    if container.smpte:
        tempos = {0: SMPTE_TEMPO}
    parts = _parts(lanes)
    return MidiFile(
        container.type,
        container.smpte,
        parts,
        max([length, *(part.length for part in parts)]),
        [Tempo(beat, tempos[beat]) for beat in _changes(tempos)],
        [MeterChange(beat, *meters[beat]) for beat in _changes(meters)],
    )


def _too_large(fault: str) -> Refusal:
    return Refusal(
        "MIDI_FILE_TOO_LARGE",
        f"The file {fault}, which is the limit for MIDI files. Export only the tracks you need.",
    )


def _changes(values: Mapping[float, object]) -> list[float]:
    """The beats at which the value differs from the one before."""
    beats = sorted(values)
    return [b for i, b in enumerate(beats) if not i or values[b] != values[beats[i - 1]]]


def _parts(lanes: list[_Lane]) -> list[Part]:
    # A piano's pedal is often in one hand's track only, and controllers in a track of their own.
    wires: dict[tuple[int, ...], list[_Lane]] = defaultdict(list)
    for lane in lanes:
        wires[lane.wire].append(lane)
    shared_pedal = {wire: _pedal_spans(group) for wire, group in wires.items()}
    unclaimed = {
        wire: sum((lane.others for lane in group if not lane.has_notes), Counter[str]())
        for wire, group in wires.items()
    }
    parts: list[Part] = []
    for lane in lanes:
        if not lane.has_notes:
            continue
        notes, zero_length, unterminated = [], 0, 0
        for pitch, keys in lane.keys.items():
            for down, up in _pair_in_order(keys) or _pair_nearest(keys, lane.end):
                duration = up.beat - down.beat
                unterminated += up.down
                if duration < MIN_DURATION:
                    duration, zero_length = SHORT_DURATION, zero_length + 1
                release = 64 if up.down else up.velocity
                notes.append(Note(pitch, down.beat, duration, down.velocity, False, 1, 0, release))
        parts.append(
            Part(
                len(parts),
                lane.name,
                lane.channel,
                sorted(notes, key=by_onset),
                max(lane.end, *(note.start + note.duration for note in notes)),
                _pedal_spans([lane]) if lane.pedal else shared_pedal[lane.wire],
                dict(lane.others + unclaimed.pop(lane.wire, Counter())),
                zero_length,
                unterminated,
            )
        )
    return parts


def _pair_in_order(keys: list[_Key]) -> list[tuple[_Key, _Key]]:
    """First down, first up. Empty if an up is missing, as each later pair would then be wrong."""
    held: deque[_Key] = deque()
    pairs = []
    for key in keys:
        if key.down:
            held.append(key)
        elif held:
            pairs.append((held.popleft(), key))
    return [] if held else pairs


def _pair_nearest(keys: list[_Key], end: float) -> list[tuple[_Key, _Key]]:
    """End each note at the next up. One that has none ends at a down: the next, or `end`."""
    downs = [key for key in keys if key.down]
    ups = [key for key in keys if not key.down]
    beat = attrgetter("beat")
    pairs = []
    for down in downs:
        following = bisect_right(downs, down.beat, key=beat)
        cut = downs[following] if following < len(downs) else _Key(end, True, 0)
        later = bisect_right(ups, down.beat, key=beat)
        if later < len(ups) and ups[later].beat <= cut.beat:
            cut = ups[later]
        elif bisect_left(ups, down.beat, key=beat) < later:
            # A note of no length, from a writer that sorts ups before downs.
            cut = ups[later - 1]
        pairs.append((down, cut))
    return pairs


def _pedal_spans(lanes: list[_Lane]) -> list[tuple[float, float]]:
    spans, since = [], None
    for beat, down in sorted((move for lane in lanes for move in lane.pedal), key=lambda m: m[0]):
        if down and since is None:
            since = beat
        elif not down and since is not None:
            spans.append((since, beat))
            since = None
    return spans if since is None else [*spans, (since, max(lane.end for lane in lanes))]


def merge_parts(
    file: MidiFile,
    indexes: Sequence[int] | None = None,
    sustain: bool = False,
    limit: int = MAX_IMPORT_NOTES,
) -> Merged:
    """The chosen parts as one clip. None chooses the only part. `sustain` bakes in the pedal."""
    parts = _choose(file, indexes)
    notes = [note for part in parts for note in (_sustained(part) if sustain else part.notes)]
    # Of equal onsets the last one wins, and that should be the longest.
    notes.sort(key=attrgetter("duration", "velocity"))
    resolved = resolve_overlaps(notes)
    if len(resolved.notes) > limit:
        raise Refusal(
            "TOO_MANY_NOTES",
            f"The chosen parts have {len(resolved.notes)} notes, and the limit is {limit}. "
            "Choose fewer parts, or export a shorter section.",
            limit=limit,
        )
    length = max([p.length for p in parts] + [n.start + n.duration for n in resolved.notes])
    if length > MAX_BEATS:
        raise _too_large(f"is longer than {MAX_BEATS} beats")
    left_behind = Counter(
        sustainPedal=0 if sustain else len({span for part in parts for span in part.pedal}),
        tempoChanges=len(file.tempos[1:]),
        meterChanges=len(file.meters[1:]),
    )
    for part in parts:
        left_behind.update(part.left_behind)
    return Merged(
        resolved.notes,
        length,
        len(resolved.dropped),
        len(resolved.shortened),
        sum(part.zero_length for part in parts),
        sum(part.unterminated for part in parts),
        dict(+left_behind),
    )


def describe_parts(file: MidiFile) -> list[dict[str, object]]:
    return [
        {
            "index": p.index,
            "name": p.name,
            "channel": p.channel,
            "noteCount": len(p.notes),
            "pitches": "drums" if p.channel == _DRUM_CHANNEL else _compass(p.notes),
        }
        for p in file.parts
    ]


def _compass(notes: Sequence[Note]) -> str:
    pitches = {note.pitch for note in notes}
    return f"{pitch_name(min(pitches))}..{pitch_name(max(pitches))}"


def _choose(file: MidiFile, indexes: Sequence[int] | None) -> list[Part]:
    count = len(file.parts)
    if not count:
        raise Refusal("NO_NOTES", "The MIDI file holds no notes. Choose another file.")
    if not indexes and count == 1:
        return file.parts
    if indexes and all(0 <= index < count for index in indexes):
        return [file.parts[index] for index in sorted(set(indexes))]
    listed = "; ".join(f"{p.index}: {p.name} ({len(p.notes)} notes)" for p in file.parts[:32])
    raise Refusal(
        "UNKNOWN_PART" if indexes else "PARTS_NOT_CHOSEN",
        f"Choose parts by index, from 0 to {count - 1}, such as [0]. The file has {listed}.",
        parts=describe_parts(file)[:256],
    )


def _sustained(part: Part) -> list[Note]:
    """A note let go while the pedal is down sounds until the pedal comes up."""
    presses = [down for down, _ in part.pedal]
    notes = []
    for note in part.notes:
        end = note.start + note.duration
        # A pedal that goes down just as the key comes up is meant for the next note.
        span = bisect_left(presses, end - 1e-9) - 1
        lifted = part.pedal[span][1] if span >= 0 else end
        notes.append(note._replace(duration=lifted - note.start) if lifted > end else note)
    return notes
