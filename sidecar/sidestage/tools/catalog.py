"""Every tool, in the order in which clients list them."""

from sidestage.tools import (
    clips,
    composing,
    devices,
    editing,
    live_state,
    looper_control,
    looper_export,
    midi_clips,
    operations,
    remote,
    selftest,
    stage,
    tracks,
)

TOOLS = (
    live_state.get_live_state,
    tracks.list_tracks,
    tracks.get_set_mixer,
    devices.list_devices,
    clips.list_clips,
    clips.list_arrangement_clips,
    clips.get_midi_clip_notes,
    looper_export.get_looper_export_context,
    looper_export.export_looper_clip,
    looper_control.set_looper_state,
    midi_clips.create_arrangement_midi_clip,
    midi_clips.create_midi_clip,
    *stage.TOOLS,
    *composing.TOOLS,
    *editing.TOOLS,
    *remote.TOOLS,
    operations.apply_plan,
    operations.get_operation,
    operations.cancel_operation,
    operations.revert_operation,
    operations.list_operations,
)

UNLISTED = (selftest.selftest,)
"""For our own commands. They would cost an agent context and give it nothing."""
