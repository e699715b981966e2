"""The Set as a plan's steps so far will leave it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sidestage.errors import Code, Refusal
from sidestage.live.members import TABLE
from sidestage.live.view import Node, Shape, View

_COPIED = TABLE["Clip"].members.keys() - {
    *("canonical_parent", "is_arrangement_clip", "start_time", "end_time")
}


class PlannedSet(View):
    """A view with the plan's own effects laid over it. What was read from Live is never altered.

    A node's values and its `children` are as the steps leave them, so a rule that is written for
    a view also holds midway through a plan. `node[member]` of a list of children stays as it was
    read, so that an ID keeps its meaning throughout.
    """

    def __init__(self, view: View) -> None:
        super().__init__(view.link, view.device, since=view.opened)
        self.values = view.values
        self.counterparts: dict[tuple[Node, Node], Node] = {}
        """A track's slot for a scene, or its send for a return, where either is planned."""
        self.gone: set[int] = set()
        """Objects of earlier operations that were looked for, and no longer exist."""
        self.swapped: set[Node] = set()
        """Devices that get all their values at once, so that only Live can work them out."""
        self.envelopes: dict[tuple[Node, Node], dict[str, Any]] = {}
        """By clip and parameter, those that a revert has drawn so far."""
        self.put_back: set[tuple[str, Node]] = set()
        """The clips that a revert has put in their places so far, each with the operation."""
        self.restores: dict[int, str] = {}
        """As in `Intent`."""
        self.restored_as: list[tuple[str, str]] = []
        """Oldest first, the fingerprints that clips got when brought back, and those they had."""
        self.new_objects = 0
        """How many the plan leaves in the Set, for a tool that limits them."""
        self._assumed: defaultdict[int, dict[str, Any]] = defaultdict(dict)
        self._changed: defaultdict[str, set[int]] = defaultdict(set)
        self._added: defaultdict[tuple[int, str], list[Node]] = defaultdict(list)
        self._followers: dict[int, Node] = {}
        self._clips: list[Node] = []
        self._deleted: set[int] = set()
        self._successors: dict[int, list[Node]] = {}
        self._planned: dict[int, Node] = {}
        self._sources: dict[int, Node] = {}
        """For a planned copy of a clip, the clip in Live that it stems from."""
        self._originals: dict[Node, Node] = {}
        self._reordered: dict[tuple[int, str], list[Node]] = {}
        self._listed: dict[tuple[int, str, str], list[Node]] = {}

    # Reading

    def value(self, live_id: int, member: str) -> Any:
        assumed = self._assumed.get(live_id)
        return assumed[member] if assumed and member in assumed else self.values[live_id][member]

    async def load(self, nodes: Iterable[Node], wanted: Shape, *, observe: bool = True) -> None:
        """A planned copy of a clip gets the values of its source."""
        nodes = list(nodes)
        await super().load(nodes, wanted, observe=observe)
        for copy in nodes:
            if source := self._sources.get(copy.id):
                assumed = self._assumed[copy.id]
                missing = {name: wanted[name] for name in wanted.keys() & _COPIED - assumed.keys()}
                await super().load([source], missing, observe=False)
                assumed |= {name: self.values[source.id][name] for name in missing}

    def children(self, owner: Node, member: str, prefix: str) -> list[Node]:
        """What the plan makes has no address. It comes last, unless it was `put_before` another,
        so Arrangement clips and locators are no longer in order of time."""
        if self.is_deleted(owner):
            return []
        key = (owner.id, member, prefix)
        if not self._listed.get(key):
            self._listed[key] = super().children(owner, member, prefix)
        nodes = list(self._reordered.get((owner.id, member), self._listed[key]))
        for node in self._added.get((owner.id, member), ()):
            follower = self._followers.get(node.id)
            nodes.insert(nodes.index(follower) if follower else len(nodes), node)
        return [node for node in nodes if node.id not in self._deleted]

    def current(self, node: Node) -> Node:
        now = self.successor(node.id) or node
        if self.is_deleted(now):
            raise Refusal(Code.NOT_FOUND, f"An earlier change deletes {node.address}.")
        return now

    def is_changed(self, node: Node, member: str | None = None) -> bool:
        """Whether the steps so far change this value, or any of the object's."""
        if member is None:
            return any(node.id in changed for changed in self._changed.values())
        return node.id in self._changed[member]

    def changes_any(self, member: str) -> bool:
        """Whether the steps so far change this member of any object."""
        return bool(self._changed[member])

    def is_deleted(self, node: Node) -> bool:
        """Also with what holds it."""
        return node.id in self._deleted or (
            node.parent is not None and self.is_deleted(node.parent)
        )

    def successor(self, live_id: int) -> Node | None:
        """What stands for an object that was moved or brought back, however many times."""
        first = next(iter(self.pieces(live_id)), None)
        return None if first is None or first.id == live_id else first

    def pieces(self, live_id: int) -> list[Node]:
        """All that the steps so far make of an object. Empty, if they have not replaced it."""
        found: list[Node] = []
        for node in self._successors.get(live_id, ()):
            found += (node.id != live_id and self.pieces(node.id)) or [node]
        return list(dict.fromkeys(found))

    def successions(self) -> dict[int, list[Node]]:
        """For each replaced object in Live, all that stands for it at any point of the plan."""

        def descendants(live_id: int) -> list[Node]:
            nodes = [node for node in self._successors.get(live_id, ()) if node.id != live_id]
            return nodes + [each for node in nodes for each in descendants(node.id)]

        in_live = (live_id for live_id in self._successors if live_id not in self._planned)
        return {live_id: descendants(live_id) for live_id in in_live}

    def is_successor(self, node: Node) -> bool:
        return node.is_planned and any(node in nodes for nodes in self._successors.values())

    def node(self, live_id: int) -> Node:
        """A planned object comes with its parent."""
        return self._planned.get(live_id) or Node(self, live_id)

    def planned(self) -> list[Node]:
        return list(self._planned.values())

    def source_of(self, node: Node) -> Node | None:
        """The object itself, or the clip in Live that a planned copy stems from."""
        return self._sources.get(node.id) if node.is_planned else node

    def is_copy(self, node: Node) -> bool:
        return node in self._originals

    def new_clips(self) -> list[Node]:
        """The clips that the steps so far add to the Set. One that has only moved is not new."""
        return self._newcomers(self._clips)

    def copies(self) -> list[Node]:
        """The duplicates that remain. What a move leaves in its original's place is not one."""
        return self._newcomers(self._originals)

    def _newcomers(self, made: Iterable[Node]) -> list[Node]:
        moved = {node for nodes in self._successors.values() for node in nodes}
        return [node for node in made if node not in moved and not self.is_deleted(node)]

    # Noting what a step does. Draft and `remove` do this for their own steps.

    def assume(self, node: Node, **values: Any) -> None:
        """The steps so far leave these values. None is for what only Live can work out."""
        self._assumed[node.id] |= values
        self.mark_changed(node, *values)

    def mark_changed(self, node: Node, *members: str) -> None:
        """The steps so far change these values, so later steps cannot be guarded by them."""
        for member in members:
            self._changed[member].add(node.id)

    def new_node(self, step: int, kind: str, parent: Node) -> Node:
        """The object that a step yields."""
        node = self._planned[~step] = Node.from_step(self, step, parent)
        self._assumed[node.id] = {"class": kind, "name": ""}
        return node

    def add_child(self, owner: Node, member: str, node: Node) -> None:
        if node.kind == "Clip":
            self._clips.append(node)
        if owner.member(member).type == "children":
            self._added[owner.id, member].append(node)
            self.mark_changed(owner, member)
        else:
            self.assume(owner, **{member: node.id})

    def put_before(self, node: Node, follower: Node | None) -> None:
        """Give the newest child its place. With None it stays last."""
        if follower is not None:
            self._followers[node.id] = follower

    def reorder(self, owner: Node, member: str, nodes: list[Node]) -> None:
        """These are all of the owner's children from now on."""
        self._reordered[owner.id, member] = nodes
        self._added.pop((owner.id, member), None)
        self.mark_changed(owner, member)

    def mark_copy(self, copy: Node, original: Node, members: Iterable[str] = ()) -> None:
        """The copy has the original's values of these members."""
        self._originals[copy] = original
        if copy.kind == "Clip":
            self.derive(copy, original)
        self.assume(copy, **{member: original.get(member) for member in members})

    def derive(self, copy: Node, clip: Node) -> None:
        """The copy holds what the clip holds at this point, as `load` will show."""
        changed = {name: value for name, value in self._assumed[clip.id].items() if name in _COPIED}
        self._assumed[copy.id] = changed | self._assumed[copy.id]
        if source := self.source_of(clip):
            self._sources[copy.id] = source

    def mark_deleted(self, *nodes: Node) -> None:
        self._deleted.update(node.id for node in nodes)

    def replace(self, live_id: int, *pieces: Node) -> None:
        """From now on the object's ID means the first piece, and an undo record that names it
        means them all, also in a later plan. The object itself may be one of them."""
        earlier = self._successors.get(live_id, [])
        stays = any(node.id == live_id for node in earlier)
        others = [node for node in earlier if stays and node.id != live_id]
        self._successors[live_id] = list(dict.fromkeys([*pieces, *others]))
