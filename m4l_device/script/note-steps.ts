// Writing a table of notes and reading it back, in portions that do not stall Live.

import type { Live } from "./live";
import {
  allNotes,
  collides,
  FAR,
  NOTES_PER_TURN,
  notesFrom,
  notesInBands,
  type toRows,
} from "./notes";
import { Stop } from "./protocol";
import { resting, type Work } from "./work";

const NOTES_PER_SLICE = 1024;

type Rows = ReturnType<typeof toRows>;

/** What to write in each turn. */
export function slices(name: string, notes: Rows): Rows[] {
  const sliced = name === "add_new_notes" && notes.length > NOTES_PER_TURN;
  const size = sliced ? NOTES_PER_SLICE : notes.length;
  const all: Rows[] = [];
  for (let done = 0; done < notes.length; done += size) all.push(notes.slice(done, done + size));
  return all;
}

/** In a clip that the run made, only what follows the earlier slices can be someone else's. */
export function requireNoCollision(live: Live, clip: number, slice: Rows, isNew: boolean): void {
  const from = isNew ? Math.min(...slice.map((note) => note.start_time)) : -FAR;
  const existing = notesFrom(live, clip, from);
  if (existing.length > 0 && collides(existing, slice)) {
    throw new Stop("STALE", "The clip has notes now that the new ones would overwrite.");
  }
}

export function* readBack(live: Live, clip: number, planned: number): Work<Rows> {
  return planned > NOTES_PER_TURN ? yield* resting(notesInBands(live, clip)) : allNotes(live, clip);
}
