"""Remote Scripts, run unchanged on simulated Live."""

from sidestage.sim.remote.host import SIDESTAGE, ScriptHost, load_remote_script, plug_in_controller

__all__ = ["SIDESTAGE", "ScriptHost", "load_remote_script", "plug_in_controller"]
