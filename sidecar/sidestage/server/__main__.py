"""The sidecar as a front starts it: in the background, until it has long been idle."""

from sidestage.home import Home
from sidestage.server.process import run_in_background

run_in_background(Home.from_environment())
