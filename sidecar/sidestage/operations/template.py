"""Values that a plan names before they exist: step results, and descriptions of objects.

A plan is plain data, so that the journal can finish or revert an operation in a later process.
Where it needs code, it holds the name of a function registered here.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from sidestage.live.ids import address_of
from sidestage.live.messages import Report
from sidestage.live.view import Node, View, shape

Describe = Callable[[Node], Awaitable[Any]]
SPREAD = "..."
"""As a key, merges its value into the object that holds it."""

_DESCRIBERS: dict[str, Describe] = {}


@dataclass(frozen=True)
class Step:
    index: int

    @property
    def result(self) -> dict[str, Any]:
        """What a get read, a set read back or a call made, or how many notes Live holds."""
        return {"$result": self.index}

    @property
    def passed(self) -> dict[str, Any]:
        return {"$passed": self.index}

    @property
    def wrote(self) -> dict[str, Any]:
        return {"$wrote": self.index}


def identity(node: Node) -> Any:
    """The object's Live id, also where a step has yet to yield it."""
    return node.id if node.id > 0 else Step(~node.id).result


def describer(describe: Describe) -> Callable[[Node], dict[str, Any]]:
    """Turn a reader of one object into a placeholder for what it will read after the run."""
    _DESCRIBERS[describe.__name__] = describe
    return lambda node: {"$describe": describe.__name__, "of": identity(node)}


async def locate(node: Node) -> Node:
    """The same object with its address as it is now."""
    await node.load(shape("path"))
    return Node(node.view, node.id, address_of(node["path"]))


@describer
async def current_id(node: Node) -> str:
    return (await locate(node)).address


def fill(template: Any, report: Report) -> Any:
    """Put in what the device reported. Descriptions stay placeholders."""
    if isinstance(template, list):
        return [fill(item, report) for item in template]
    if not isinstance(template, dict):
        return template
    if "$result" in template:
        step = template["$result"]
        # The step that failed has no result, but may have found a value.
        return report.actual if step == report.step else report.results.get(step)
    if "$passed" in template:
        return template["$passed"] < report.step
    if "$wrote" in template:
        return template["$wrote"] in report.wrote
    return {key: fill(value, report) for key, value in template.items()}


async def describe(filled: Any, view: View | None) -> Any:
    """Read the descriptions from Live. One is None without a view, or if its object is gone."""
    if isinstance(filled, list):
        return [await describe(item, view) for item in filled]
    if not isinstance(filled, dict):
        return filled
    if "$describe" in filled:
        if view is None or not filled["of"] or not await view.exists(Node(view, filled["of"])):
            return None
        return await _DESCRIBERS[filled["$describe"]](await locate(Node(view, filled["of"])))
    described = {key: await describe(value, view) for key, value in filled.items()}
    return (described.pop(SPREAD, None) or {}) | described
