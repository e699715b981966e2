"""`sidestage sim`: simulated Live with the device loaded, played from standard input."""

from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated

import typer

MOST_TRACKS = 1000
MOST_SCENES = 1000


class Mode(StrEnum):
    STAGE = "stage"
    STUDIO = "studio"
    LOCKED = "locked"


def sim(
    mode: Annotated[Mode, typer.Option(help="The mode to put the device in.")] = Mode.STAGE,
    tracks: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MOST_TRACKS,
            help="Open a plain Set of this many tracks, with clips in half of the slots.",
        ),
    ] = None,
    scenes: Annotated[
        int | None,
        typer.Option(min=1, max=MOST_SCENES, help="Open that plain Set with this many scenes."),
    ] = None,
    remote_script: Annotated[
        bool, typer.Option(help="Load the Remote Script, for the browser and clip envelopes.")
    ] = True,
) -> None:
    """Run a simulated Live with the device loaded, and print the device's panel.

    Type the performer's actions, one a line:
    confirm, reject, keep, end, mode NAME, pedal on, pedal off,
    pedal confirm, pedal reject, pedal keep or quit.
    """
    from sidestage.home import Home
    from sidestage.sim import sets
    from sidestage.sim.performer import play
    from sidestage.sim.remote import SIDESTAGE, load_remote_script
    from sidestage.sim.simulator import Simulator

    song = sets.grid_set(tracks or 8, scenes or 8) if tracks or scenes else sets.default_set()
    home = Home.from_environment()
    with Simulator(song, home) as simulator, ExitStack() as scripts:
        if remote_script:
            environment = {"SIDESTAGE_HOME": str(home.path)}
            scripts.enter_context(load_remote_script(simulator, SIDESTAGE, environment))
        simulator.set_mode(mode)
        play(simulator)
