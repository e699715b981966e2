// Writing a table of notes and reading it back, in portions that do not stall Live.

import type { Context } from "../context";
import { type CheckStep, type Columns, Stop } from "../link/protocol";
import type { Live } from "../live/api";
import { BEAT_TOLERANCE } from "../live/members";
import {
  changesTo,
  collides,
  DRIFT,
  difference,
  digest,
  FAR,
  NOTES_PER_TURN,
  notesAround,
  toRows,
  withoutDefaults,
} from "../live/notes";
import { MANY_NOTES } from "../live/observed-notes";
import { resting, type Work } from "../turns/work";
import type { Running } from "./writes";

const NOTES_PER_SLICE = 1024;

type Rows = ReturnType<typeof toRows>;

/** What to write in each turn. Each is made in its own, as thousands of rows take a while. */
export function* slices(adds: boolean, table: Columns): Generator<Rows> {
  const count = table.pitch?.length ?? 0;
  const size = adds && count > NOTES_PER_TURN ? NOTES_PER_SLICE : count;
  const columns = adds ? withoutDefaults(table) : table;
  for (let done = 0; done < count; done += size) yield toRows(columns, done, done + size);
}

function heldBy({ observedNotes, readings }: Context, clip: number): Rows {
  return observedNotes.current(clip) ?? readings.notes(clip);
}

/** Notes that name another by its place get its id. */
export function withIds(context: Context, clip: number, slice: Rows): Rows {
  if (slice[0]?.was_pitch === undefined) return slice;
  const tick = (time: number) => Math.round(time / BEAT_TOLERANCE);
  const held = heldBy(context, clip);
  const ids = new Map(held.map((note) => [`${note.pitch} ${tick(note.start_time)}`, note.note_id]));
  return slice.map(({ was_pitch, was_start, ...note }) => {
    const near = [0, -1, 1].map((by) => ids.get(`${was_pitch} ${tick(Number(was_start)) + by}`));
    const id = near.find((each) => each !== undefined);
    if (id === undefined) throw new Stop("STALE", "A note that was to change is no longer there.");
    return { ...note, note_id: id };
  });
}

export function onlyChanges(context: Context, clip: number, slice: Rows): Rows {
  return changesTo(heldBy(context, clip), slice);
}

/** In a clip that the run made, only what follows the earlier slices can be someone else's. */
export function requireNoCollision(
  context: Context,
  clip: number,
  slice: Rows,
  isNew: boolean,
): void {
  const existing = isNew
    ? notesAround(context.live, clip, slice, firstOnset(slice))
    : heldBy(context, clip);
  if (existing.length > 0 && collides(existing, slice)) {
    throw new Stop("STALE", "The clip has notes now that the new ones would overwrite.");
  }
}

/** A few notes with ids are looked for only where they should be: one that is elsewhere has changed. */
function notesInPlaceOf(live: Live, clip: number, planned: Rows): Rows | null {
  if (planned[0]?.note_id === undefined || planned.length > MANY_NOTES) return null;
  return notesAround(live, clip, planned, firstOnset(planned) - DRIFT);
}

function firstOnset(notes: Rows): number {
  return notes.reduce((first, note) => Math.min(first, note.start_time), FAR);
}

/** Notes with ids may be only some of the clip's. */
function* readBack({ observedNotes }: Context, clip: number, planned: Rows): Work<Rows> {
  const areAll = planned[0]?.note_id === undefined;
  if (areAll && planned.length <= NOTES_PER_TURN) return observedNotes.readAtOnce(clip);
  return yield* resting(observedNotes.read(clip));
}

/** For the member `notes`, the result is how many notes Live holds. */
export function* compareNotes(
  context: Context,
  run: Running,
  clip: number,
  table: number,
  test: CheckStep,
): Work<number> {
  const { live, watches, readings } = context;
  const columns = run.tables[table] ?? {};
  const { note_id: _, ...withoutIds } = columns;
  const planned = toRows(test.member === "notes_ids" ? columns : withoutIds);
  if (planned.length > 0 && !readings.hasTimeFor({ notes: planned.length })) yield 0;
  const some = notesInPlaceOf(live, clip, planned);
  const actual = some ?? (yield* readBack(context, clip, planned));
  const held = test.member === "notes_ids" ? null : digest(actual);
  if (held) watches.tell(clip, "notes_digest", held);
  if (planned.length > NOTES_PER_TURN) yield 0;
  const how = yield* resting(difference(planned, actual));
  if (how) throw new Stop(test.code, `${test.say}: ${how}.`, actual.length);
  if (held) run.made.noteNotes(clip, held);
  return actual.length;
}
