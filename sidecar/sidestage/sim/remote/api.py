"""The modules that a Remote Script finds inside Live, as far as scripts here need them."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Protocol

from sidestage.sim import live as model
from sidestage.sim.live import envelope


class Instance(Protocol):
    """What Live hands to `create_instance`."""

    def song(self) -> model.Song: ...
    def log_message(self, message: str) -> None: ...
    def schedule(self, ticks: int, action: Callable[[], object]) -> None: ...
    def run_scheduled(self) -> None: ...


class ControlSurface(model.ControlSurface):
    """`_Framework`'s base class."""

    def __init__(self, c_instance: Instance) -> None:
        self._c_instance = c_instance

    def song(self) -> model.Song:
        return self._c_instance.song()

    def application(self) -> model.Application:
        return self.song().live.application

    def log_message(self, *message: object) -> None:
        self._c_instance.log_message(" ".join(map(str, message)))

    def show_message(self, message: str) -> None:
        self._c_instance.log_message(message)

    def schedule_message(
        self, delay_in_ticks: int, callback: Callable[..., object], parameter: object = None
    ) -> None:
        action = partial(callback, parameter) if parameter else callback
        self._c_instance.schedule(delay_in_ticks, action)

    def update_display(self) -> None:
        self._c_instance.run_scheduled()

    def disconnect(self) -> None:
        """Ableton's releases MIDI controls, which no script here has."""


def modules(instance: Instance) -> dict[str, SimpleNamespace]:
    """By their top-level names."""
    live = SimpleNamespace(
        Application=SimpleNamespace(get_application=lambda: instance.song().live.application),
        Clip=SimpleNamespace(MidiNoteSpecification=model.MidiNoteSpecification),
        Envelope=SimpleNamespace(
            EnvelopeEvent=envelope.EnvelopeEvent,
            EnvelopeEventControlCoefficients=envelope.EnvelopeEventControlCoefficients,
        ),
    )
    framework = SimpleNamespace(ControlSurface=SimpleNamespace(ControlSurface=ControlSurface))
    return {"Live": live, "_Framework": framework}
