"""Sidestage's Remote Script: the browser, clip envelopes and undo steps, which Max cannot reach.

It opens no socket and starts no thread. Only the device calls it, through `control_surfaces`.
"""

from .surface import Sidestage


def create_instance(c_instance: object) -> Sidestage:
    return Sidestage(c_instance)
