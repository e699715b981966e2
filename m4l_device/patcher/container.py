"""The .amxd file format, as read from Ableton's own devices.

Outer chunks are little-endian and count only their payload. The chunks inside a frozen device are
big-endian and count their header too.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

AUDIO_EFFECT = b"aaaa"

# Seconds since 1904. Fixed, so that the same source always builds the same bytes.
SAVED_AT = 3_881_606_400

_PLAIN = 1
_FROZEN = 7
_FROZEN_HEADER_SIZE = 16


class Role(IntEnum):
    """A frozen file's flag. Max unpacks only a Node script to disk, where Node can run it."""

    SCRIPT = 0
    NODE_SCRIPT = 8
    PATCHER = 17


@dataclass(frozen=True)
class Embedded:
    name: str
    role: Role
    content: bytes


def plain(patcher: str) -> bytes:
    """A device that finds its scripts beside it."""
    return _device(_PLAIN, _terminated(patcher))


def frozen(name: str, patcher: str, scripts: Sequence[Embedded]) -> bytes:
    """A device that carries its scripts."""
    files = [Embedded(name, Role.PATCHER, _terminated(patcher)), *scripts]
    offset = _FROZEN_HEADER_SIZE
    directory = b""
    for file in files:
        directory += _directory_entry(file, offset)
        offset += len(file.content)
    header = _inner(b"mx@c", struct.pack(">Q", offset))
    contents = b"".join(file.content for file in files)
    return _device(_FROZEN, header + contents + _inner(b"dlst", directory))


def _device(meta: int, payload: bytes) -> bytes:
    chunks = {b"ampf": AUDIO_EFFECT, b"meta": struct.pack("<I", meta), b"ptch": payload}
    return b"".join(tag + struct.pack("<I", len(body)) + body for tag, body in chunks.items())


def _directory_entry(file: Embedded, offset: int) -> bytes:
    name = _terminated(file.name)
    numbers = {
        b"sz32": len(file.content),
        b"of32": offset,
        b"vers": 0,
        b"flag": file.role,
        b"mdat": SAVED_AT,
    }
    return _inner(
        b"dire",
        _inner(b"type", b"JSON" if file.role is Role.PATCHER else b"TEXT")
        + _inner(b"fnam", name + bytes(-len(name) % 4))
        + b"".join(_inner(tag, struct.pack(">I", number)) for tag, number in numbers.items()),
    )


def _inner(tag: bytes, body: bytes) -> bytes:
    return tag + struct.pack(">I", len(body) + 8) + body


def _terminated(text: str) -> bytes:
    return text.encode() + b"\0"
