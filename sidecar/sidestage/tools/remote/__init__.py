"""Tools that need the Remote Script."""

from sidestage.tools.remote.browser import search_browser
from sidestage.tools.remote.envelopes import get_clip_envelope, set_clip_envelope
from sidestage.tools.tool import Tool

TOOLS: tuple[Tool, ...] = (search_browser, get_clip_envelope, set_clip_envelope)
