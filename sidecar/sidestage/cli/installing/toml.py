"""Changes one key of a TOML file and keeps its comments. The same three verbs as jsonc.py."""

import tomllib
from collections.abc import Sequence
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit


def read(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, path: Sequence[str], value: Any) -> str:
    document: Any = tomlkit.parse(text)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return tomlkit.dumps(document)


def drop(text: str, path: Sequence[str]) -> str:
    document: Any = tomlkit.parse(text)
    parent = reduce(getitem, path[:-1], document)
    # tomlkit counts the comments above the next table as the end of this one.
    removed = tomlkit.dumps({path[-1]: parent.pop(path[-1])})
    lines = removed.splitlines(keepends=True)
    tail = ""
    while lines and (not lines[-1].strip() or lines[-1].lstrip().startswith("#")):
        tail = lines.pop() + tail
    edited = tomlkit.dumps(document)
    if "#" not in tail:
        return edited.rstrip("\n") + "\n" * (bool(edited.strip()) and text.endswith("\n"))
    rest = text[text.rindex(tail) + len(tail) :]
    return edited.removesuffix(rest).rstrip("\n") + "\n" + tail + rest
