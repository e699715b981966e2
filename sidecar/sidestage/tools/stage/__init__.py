"""Tools for the show: keeping takes, Loopers, launching."""

from sidestage.tools.stage import keeping, looper_settings, performing, readiness
from sidestage.tools.tool import Tool

TOOLS: tuple[Tool, ...] = (
    keeping.keep_loop,
    looper_settings.get_loopers,
    looper_settings.control_looper,
    readiness.check_rig,
    performing.perform,
)
