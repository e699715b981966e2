"""Whether what an operation made is still as it left it.

The device takes fingerprints of the Set as it is. A revert of several operations needs them of the
Set as its earlier steps will leave it, so this works them out as judging/fingerprint.ts does.
"""

import math
import struct
from typing import Any

from sidestage.errors import Code, Refusal
from sidestage.live.members import TABLE, Member
from sidestage.live.mirror import FOLLOWS_AUTOMATION
from sidestage.live.view import Node, Shape, shape
from sidestage.operations.draft import Draft

WHOLE, CONTENT, PLACE = slice(0, 2), slice(0, 1), slice(1, 2)
"""The parts of a clip's fingerprint. PLACE is its span and markers."""
_UNSURE = "?"
_ONLY_WARPED = ("end_time", "warp_markers")
_WORD = 0xFFFFFFFF


def edited_since(node: Node, what: str = "") -> Refusal:
    return Refusal(
        Code.EDITED_SINCE,
        f"{what}{label_of(node)} has been edited since the operation, and reverting "
        "would lose that edit. Change it with the other tools if that is wanted.",
    )


def label_of(node: Node) -> str:
    return node.address or (f'"{node.get("name")}"' if node.get("name") else "the Set")


async def require_unedited(draft: Draft, node: Node, fingerprint: str | None) -> None:
    await compare(draft, node, fingerprint, WHOLE)
    guard_unchanged(draft, node)


async def require_in_place(draft: Draft, clip: Node, fingerprint: str | None) -> None:
    """With the same span and markers, whatever it holds."""
    await compare(draft, clip, fingerprint, PLACE)


async def compare(draft: Draft, node: Node, fingerprint: str | None, parts: slice) -> None:
    """Refuse unless these parts of the fingerprint hold after the steps so far."""

    def agrees(other: str) -> bool:
        ours, theirs = (each.rstrip(_UNSURE).split("@") for each in (fingerprint or "", other))
        if fingerprint is None:
            return False
        contents = _contents_it_stands_for(draft, theirs[0])
        return any(ours[parts] == [each, *theirs[1:]][parts] for each in contents)

    source = draft.view.source_of(node)
    # It is read before the values are, so that its guard covers them.
    held = (await source.load(shape("fingerprint")))["fingerprint"] if source else ""
    as_it_is = not node.is_planned and not draft.view.is_changed(node) and agrees(held)
    if not as_it_is and not (draft.writes and agrees(await planned_fingerprint(node))):
        raise edited_since(node)


def note_restored(draft: Draft) -> None:
    """Live may give a clip that is brought back other warp markers, for the same timing. An
    earlier operation's revert must not take that for an edit."""
    view = draft.view
    for node in view.planned():
        if node.get("warping") and not view.source_of(node):
            view.restores[node.step] = _fingerprint(node)


def _contents_it_stands_for(draft: Draft, content: str) -> list[str]:
    contents = [content]
    for now, had in reversed(draft.view.restored_as):
        if now.partition("@")[0] in contents:
            contents.append(had.partition("@")[0])
    return contents


def hold_the_same(draft: Draft, clips: list[Node]) -> bool:
    """Whether these clips, with their fingerprints loaded, differ only in span and markers."""
    held = [
        _UNSURE if each.is_planned or draft.view.is_changed(each) else each["fingerprint"]
        for each in clips
    ]
    is_sure = not any(each.endswith(_UNSURE) for each in held)
    return len(held) <= 1 or (is_sure and len({each.split("@")[0] for each in held}) == 1)


def guard_unchanged(draft: Draft, node: Node) -> None:
    """Refuse if what `compare` looked at changes before the plan runs."""
    source, refusal = draft.view.source_of(node), edited_since(node)
    if source and (held := source.get("fingerprint")):
        early = node.is_planned or draft.view.is_changed(node)
        draft.guard(source, "fingerprint", refusal.code, refusal.message, early=early, is_=held)


async def planned_fingerprint(node: Node) -> str:
    level = [await node.load(shape())]
    while level:
        for kind in {each.kind for each in level}:
            alike = [each for each in level if each.kind == kind]
            await node.view.load(alike, _content(kind), observe=False)
        level = [child for each in level for _, held in _held(each) for child in held]
    return _fingerprint(node)


def _content(kind: str) -> Shape:
    row = TABLE[kind]
    wanted = shape(*("notes_digest" if name == "notes" else name for name in row.content))
    children = (name for name in row.content if row.members[name].type.startswith("child"))
    return wanted | {name: shape("name") if row.single else shape() for name in children}


def _held(node: Node) -> list[tuple[str, list[Node]]]:
    row, found = TABLE[node.kind], []
    for name in () if row.single else row.content:
        if row.members[name].type == "child":
            found.append((name, [node.only(name)] if node.get(name) else []))
        elif row.members[name].type == "children":
            found.append((name, node.children(name)))
    return found


def _fingerprint(node: Node) -> str:
    row = TABLE[node.kind]
    if row.single:
        texts = {True: "", False: ""}
        for name in row.content:
            member = row.members[name]
            if name != "notes" and (name not in _ONLY_WARPED or node.get("warping") is not False):
                texts[member.type == "beats" or name == "looping"] += _text(node, name, member)
        return f"{node.get('notes_digest') or ''}{_hashed(texts[False])}@{_hashed(texts[True])}"
    held, text = dict(_held(node)), ""
    for name in row.content:
        if name in held:
            if name == "arrangement_clips":
                held[name].sort(key=lambda clip: clip["start_time"])
            text += "".join(map(_fingerprint, held[name]))
        elif name != "value" or node.get("automation_state") != FOLLOWS_AUTOMATION:
            text += _text(node, name, row.members[name])
    return "" if not text and node.kind == "ClipSlot" else _hashed(text)


def _text(node: Node, name: str, member: Member) -> str:
    value = node.get(name)
    if member.type == "child":
        value = node.only(name).get("name") if value else None
    return f"{name}={_plain(value, 1e3 if member.type == 'beats' else 1e6)};"


def _plain(value: Any, scale: float) -> str:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list):
        return ",".join(_plain(each, scale) for each in value)
    if isinstance(value, int | float) and math.isfinite(value):
        return str(math.floor(value * scale + 0.5))
    return "" if value is None else str(value).strip()


def _hashed(text: str) -> str:
    low, high = 0x811C9DC5, 0
    for (unit,) in struct.iter_unpack("<H", text.encode("utf-16-le", "surrogatepass")):
        low = (low ^ unit) * 0x01000193 & _WORD
        high = high * 31 + (low >> 9) & _WORD
    return f"p{low}:{high}"
