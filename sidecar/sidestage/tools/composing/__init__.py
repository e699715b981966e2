"""Tools for seeing the Set, editing notes and MIDI files."""

from sidestage.tools.composing import midi_files, note_edits, overview
from sidestage.tools.tool import Tool

TOOLS: tuple[Tool, ...] = (
    overview.get_set,
    note_edits.edit_notes,
    midi_files.inspect_midi_file,
    midi_files.import_midi_file,
    midi_files.export_midi_file,
)
