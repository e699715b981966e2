"""The ids and paths by which one device knows Live's objects."""

from sidestage.sim.live import ControlSurface, LiveObject, MaxDevice
from sidestage.sim.live.members import INTERNAL, PYTHON_ONLY, ArgumentError, Member, Property

Target = LiveObject | ControlSurface
ROOTS = ("live_set", "live_app", "this_device", "control_surfaces")


class Misuse(Exception):
    """Something that no correct device does. It fails in Live, and it fails the test."""


def allowed(obj: LiveObject, name: str) -> Member:
    """A member that is on Max's allow-list."""
    member = obj.members.get(name)
    if member is None or member.flags & INTERNAL:
        raise Misuse(f"{obj.lom_type} has no member '{name}' in the simulator")
    if member.flags & PYTHON_ONLY:
        raise Misuse(f"{obj.lom_type}.{name} is only for Remote Scripts")
    if member.since and not obj.live.has(member.since):
        raise RuntimeError(f"'{obj.lom_type}' object has no attribute '{name}'")
    return member


class Ids:
    """An id is given on first sight and never reused. A Remote Script's is negative."""

    def __init__(self, device: MaxDevice) -> None:
        self._device = device
        self._application = device.live.application
        self._last = 0
        self._ids: dict[tuple[int, int], int] = {}
        self._targets: dict[int, tuple[Target, int]] = {}
        self.holds_surface = False

    def forget(self) -> None:
        self._ids, self._targets, self.holds_surface = {}, {}, False

    def of(self, target: object) -> int:
        if isinstance(target, LiveObject) and target.alive:
            life, sign = target.incarnation, 1
        elif isinstance(target, ControlSurface):
            life, sign, self.holds_surface = 0, -1, True
        else:
            return 0
        key = id(target), life
        if key not in self._ids:
            self._last += 1
            self._ids[key] = sign * self._last
            self._targets[sign * self._last] = target, life
        return self._ids[key]

    def find(self, number: int) -> Target | None:
        target, life = self._targets.get(number, (None, 0))
        if isinstance(target, LiveObject) and not (target.alive and target.incarnation == life):
            return None
        return target

    def surfaces(self) -> list[object]:
        """The root list skips empty rows."""
        return [each for each in self._application.control_surfaces if each is not None]

    def path(self, target: Target | None) -> str:
        if isinstance(target, LiveObject):
            return target.lom_path()
        rows = [row for row, each in enumerate(self.surfaces()) if each is target]
        return f"control_surfaces {rows[0]}" if rows else ""

    def resolve(self, path: str) -> Target | None:
        root, *words = path.split() or [""]
        # The path alone marks the device, even if it leads nowhere (Ableton's bridge, Live 12.0).
        self.holds_surface |= "control_surfaces" in (root, *words)
        starts = (self._device.song, self._application, self._device, self.surfaces())
        found: object = dict(zip(ROOTS, starts, strict=True)).get(root)
        for word in words:
            if isinstance(found, tuple | list):
                found = found[int(word)] if word.isdecimal() and int(word) < len(found) else None
            elif isinstance(found, LiveObject) and not word.isdecimal():
                try:
                    is_property = isinstance(allowed(found, word), Property)
                    found = getattr(found, word) if is_property else None
                except (RuntimeError, ArgumentError):
                    return None
            else:
                return None
        return found if isinstance(found, Target) and self.of(found) else None
