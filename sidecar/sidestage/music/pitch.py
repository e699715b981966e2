"""Pitch names as Live shows them: C3 is 60, so MIDI runs from C-2 to G8."""

_SHARPS = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "##": 2, "b": -1, "♭": -1, "bb": -2}
_PITCHES = {
    f"{letter}{accidental}{octave}".lower(): pitch
    for letter in "CDEFGAB"
    for accidental, shift in _ACCIDENTALS.items()
    for octave in range(-2, 9)
    if 0 <= (pitch := _SHARPS.index(letter) + shift + 12 * (octave + 2)) <= 127
}


def pitch_class_name(pitch: int) -> str:
    """60 is "C"."""
    return _SHARPS[pitch % 12]


def pitch_name(pitch: int) -> str:
    """60 is "C3"."""
    return f"{pitch_class_name(pitch)}{pitch // 12 - 2}"


def describe_pitch(pitch: int) -> str:
    """60 is "C3 (60)". Both forms, because other programs call that note C4."""
    return f"{pitch_name(pitch)} ({pitch})"


def parse_pitch(text: str) -> int | None:
    """The pitch that "F#2", "bb3" or "60" stands for, or None if it is no MIDI pitch."""
    text = text.strip()
    if text.isdecimal() and len(text) <= 3:
        return int(text) if int(text) <= 127 else None
    return _PITCHES.get(text.lower())


def key_name(root: int, scale: str) -> str:
    return f"{pitch_class_name(root)} {scale}"
