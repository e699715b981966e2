"""Changes one key of a TOML file and keeps its comments. The same three verbs as jsonc.py.

Whole tables are added and removed as lines. tomlkit counts the comments above a table as the end
of the one before, so it would part them from their table, or remove them with ours.
"""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit


def read(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, path: Sequence[str], value: Any) -> str:
    if isinstance(value, dict):
        table = tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(path), value))
        appended = _ending_like(text, f"{_ended(text)}\n{table}") if text else table
        # Nothing can be appended to a table that is written inline.
        with suppress(tomllib.TOMLDecodeError):
            read(appended)
            return appended
    document: Any = tomlkit.parse(text)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return tomlkit.dumps(document)


def drop(text: str, path: Sequence[str]) -> str:
    kept: list[str] = []
    inside = False
    for line in _ended(text).splitlines(keepends=True):
        if header := _header(line):
            inside = header[: len(path)] == list(path)
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    if (edited := _ending_like(text, "".join(kept))) != text:
        return edited
    document: Any = tomlkit.parse(text)
    del reduce(getitem, path[:-1], document)[path[-1]]
    return tomlkit.dumps(document)


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n"


def _ending_like(original: str, text: str) -> str:
    return text if original.endswith("\n") else text.removesuffix("\n")


def _header(line: str) -> list[str]:
    """The keys of the table that this line opens, if it opens one."""
    keys: list[str] = []
    with suppress(tomllib.TOMLDecodeError):
        table = read(line) if line.lstrip().startswith("[") else {}
        while isinstance(table, dict) and table:
            key, table = table.popitem()
            keys.append(key)
    return keys
