// A clip's notes: reading them in bounded pieces, and comparing them.

import { type Columns, Stop } from "../link/protocol";
import { atOnce } from "../turns/work";
import type { Live } from "./api";
import { BEAT_TOLERANCE, sameTime } from "./members";

export interface Note {
  pitch: number;
  start_time: number;
  duration: number;
  velocity: number;
  mute: number;
  probability: number;
  velocity_deviation: number;
  release_velocity: number;
  note_id?: number;
  /** Where the note that it changes lies, if a plan cannot know its id. */
  was_pitch?: number;
  was_start?: number;
}

const TIMES = ["start_time", "duration"] as const;
const LEVELS = [
  "velocity",
  "mute",
  "probability",
  "velocity_deviation",
  "release_velocity",
] as const;
const FIELDS = ["pitch", ...TIMES, ...LEVELS] as const;

/** What Live gives a new note that does not say (Cycling '74's reference). */
const DEFAULTS: Record<string, number> = {
  velocity: 100,
  mute: 0,
  probability: 1,
  velocity_deviation: 0,
  release_velocity: 64,
};

/** The most notes that one turn reads or writes in one call, where their number is known. */
export const NOTES_PER_TURN = 4096;
/** Live's shortest note is not on record. It may stretch a shorter one to about this. */
const STRETCHED = 1 / 256;
/** Twice the latest time that Live allows. Notes can also lie before time 0. */
export const FAR = 3_153_600;
/** A beat is more than any time drifts on its way through Live. */
export const DRIFT = 1;
/** Live cannot count a clip's notes, so they are read in windows of time that follow their density. */
const NOTES_PER_WINDOW = 250;
const FIRST_WINDOW = 8;
/** Dense notes can follow a rest, so windows stay narrow up to the clip's end. */
const WIDEST_WINDOW = 32;
const MOST_WINDOWS = 512;
/** After so many empty beats past the end, one window takes all the rest. */
const LONG_SILENCE = 512;
/** As many notes as 32,767 characters surely hold. */
const NOTES_PER_CUT_REPLY = 120;

/** One report finds replies cut at 32 KB (Max 9.0.7). Once that is seen, less is asked for. */
let repliesAreCut = false;

type Range = [low: number, high: number];

export function toRows(columns: Columns, from = 0, to?: number): Note[] {
  const given = [...FIELDS, "note_id", "was_pitch", "was_start"].filter((key) => columns[key]);
  // Copies of one object share its layout, which makes thousands of them quick to fill and read.
  const first = Object.fromEntries(given.map((key) => [key, columns[key]?.[0]]));
  const rows = (columns.pitch ?? []).slice(from, to).map(() => ({ ...first }));
  for (const key of given) {
    const column = columns[key] as number[];
    if (column.length === 1) continue;
    rows.forEach((row, index) => {
      row[key] = column[from + index];
    });
  }
  return rows as unknown as Note[];
}

/** Max converts each key of each note on Live's main thread, so new notes leave out what they can. */
export function withoutDefaults(columns: Columns): Columns {
  const says = ([key, column]: [string, number[]]) =>
    column.length > 1 || column[0] !== DEFAULTS[key];
  return Object.fromEntries(Object.entries(columns).filter(says));
}

/** Live changes only the keys that it is given: here the pitch, and any that differs in some note. */
export function changesTo(held: Note[], changed: Note[]): Note[] {
  const known = byId(held);
  const olds = changed.map((note) => known.get(note.note_id));
  const differs = (key: (typeof FIELDS)[number]) =>
    key === "pitch" || changed.some((note, at) => note[key] !== Number(olds[at]?.[key]));
  const keys = ["note_id", ...FIELDS.filter(differs)] as const;
  return toRows(Object.fromEntries(keys.map((key) => [key, changed.map((n) => Number(n[key]))])));
}

export function toColumns(notes: Note[]): Columns {
  const columns: Columns = {};
  for (const key of [...FIELDS, "note_id"] as const) {
    const column = notes.map((note) => Number(note[key]));
    const constant = key !== "pitch" && column.every((value) => value === column[0]);
    columns[key] = constant ? column.slice(0, 1) : column;
  }
  return columns;
}

/** Null if the reply was cut short. */
function parse(raw: unknown): Note[] | null {
  if (raw === null) throw new Stop("LIVE_REFUSED", "Live would not give the clip's notes.");
  try {
    return JSON.parse(String(raw)).notes;
  } catch {
    repliesAreCut = true;
    return null;
  }
}

/** Ranges are whole numbers, as Max may give a large fraction an exponent, which Live takes for text. */
function notesIn(live: Live, clip: number, [low, high]: Range, [from, to]: Range): Note[] {
  const notes = parse(live.query(clip, "get_notes_extended", [low, high - low, from, to - from]));
  if (notes) return notes;
  if (to - from > 1) {
    const middle = from < 0 && to > 0 ? 0 : Math.floor((from + to) / 2);
    const early = notesIn(live, clip, [low, high], [from, middle]);
    return early.concat(notesIn(live, clip, [low, high], [middle, to]));
  }
  if (high - low === 1) throw new Stop("LIVE_REFUSED", "Max cut short the clip's notes.");
  const middle = Math.floor((low + high) / 2);
  const lower = notesIn(live, clip, [low, middle], [from, to]);
  return lower.concat(notesIn(live, clip, [middle, high], [from, to]));
}

export function allNotes(live: Live, clip: number): Note[] {
  return live.once(clip, "notes", () => {
    const whole = repliesAreCut ? null : parse(live.query(clip, "get_all_notes_extended", []));
    return whole ?? atOnce(notesInBands(live, clip));
  });
}

/** Every note in the pitch range of `near` that starts from `time` on, and before they end. */
export function notesAround(live: Live, clip: number, near: Note[], time: number): Note[] {
  let [low, high, end] = [127, 0, time];
  for (const note of near) {
    low = Math.min(low, note.pitch);
    high = Math.max(high, note.pitch);
    end = Math.max(end, note.start_time + note.duration);
  }
  const notes = notesIn(live, clip, [low, high + 1], [Math.floor(time), Math.ceil(end + DRIFT)]);
  return notes.filter((note) => note.start_time >= time);
}

/** Pauses after each window, with true if the next might not end within the turn. */
export function* notesInBands(
  live: Live,
  clip: number,
  onProgress?: (count: number) => void,
): Generator<boolean, Note[]> {
  if (live.isAtHand(clip, "notes")) return allNotes(live, clip);
  const windows: Note[][] = [];
  let count = 0;
  const end = Math.max(live.number(clip, "loop_end"), live.number(clip, "end_marker"));
  const widest = Math.max(WIDEST_WINDOW, end / MOST_WINDOWS);
  let [from, to, width] = [-FAR, FIRST_WINDOW, FIRST_WINDOW];
  while (from < FAR) {
    yield !live.turn.fits({ notes: 2 * NOTES_PER_WINDOW });
    const notes = notesIn(live, clip, [0, 128], [from, to]);
    windows.push(notes);
    count += notes.length;
    onProgress?.(count);
    const wanted = repliesAreCut ? NOTES_PER_CUT_REPLY : NOTES_PER_WINDOW;
    // Past the end there is seldom anything, but a long recording can be looped short.
    const isPast = notes.length === 0 && to >= end;
    const growth = !isPast ? 2 : width < LONG_SILENCE ? 32 : FAR;
    width *= Math.min(growth, wanted / notes.length);
    width = Math.ceil(to < end ? Math.min(width, widest) : width);
    [from, to] = [to, Math.min(to + width, FAR)];
  }
  return ([] as Note[]).concat(...windows);
}

/** A plan's assumptions, its guards and its write each test the same list. */
const digests = new WeakMap<Note[], string[]>();

/** Changes when any note does, whatever their order. Without ids, a restored note matches. */
export function digest(notes: Note[], withIds = false): string {
  const known = digests.get(notes) ?? [];
  known[Number(withIds)] ??= digestOf(notes, withIds);
  digests.set(notes, known);
  return known[Number(withIds)] as string;
}

function digestOf(notes: Note[], withIds: boolean): string {
  let sum = 0;
  let squares = 0;
  for (const note of notes) {
    let hash = 0x811c9dc5 ^ (withIds ? Math.imul(Number(note.note_id), 0x85ebca6b) : 0);
    hash = mixed(mixed(mixed(hash, note.pitch), note.start_time), note.duration);
    hash = mixed(mixed(mixed(hash, note.velocity), note.mute), note.probability);
    hash = mixed(mixed(hash, note.velocity_deviation), note.release_velocity);
    sum = (sum + hash) | 0;
    squares = (squares + Math.imul(hash, hash >>> 7)) | 0;
  }
  return `n${notes.length}:${sum >>> 0}:${squares >>> 0}`;
}

/** How many notes a digest is of. An audio clip has none. */
export function countIn(digest: unknown): number {
  return typeof digest === "string" ? Number.parseInt(digest.slice(1), 10) : 0;
}

function mixed(hash: number, value: number): number {
  const product = Math.imul(hash ^ Math.round(value * 15360), 0x9e3779b1);
  return product ^ (product >>> 15);
}

function byId(notes: Note[]): Map<number | undefined, Note> {
  const known = new Map<number | undefined, Note>();
  for (const note of notes) known.set(note.note_id, note);
  return known;
}

/** The notes of one pitch mostly come in order already, and then cost little to sort. */
function byPitch(notes: Note[]): Note[] {
  const lanes = new Map<number, Note[]>();
  for (const note of notes) {
    const lane = lanes.get(note.pitch);
    if (lane) lane.push(note);
    else lanes.set(note.pitch, [note]);
  }
  const rising = [...lanes].sort(([a], [b]) => a - b);
  return ([] as Note[]).concat(
    ...rising.map(([, lane]) => lane.sort((a, b) => a.start_time - b.start_time)),
  );
}

/**
 * The first way in which Live's notes differ from the planned ones, in words. Planned notes
 * without ids are all that the clip may hold. With ids, each id must name its note.
 * It pauses with true after as many notes as one turn may handle.
 */
export function* difference(planned: Note[], actual: Note[]): Generator<boolean, string | null> {
  if (planned[0]?.note_id !== undefined) {
    const known = byId(actual);
    for (const want of planned) {
      const got = known.get(want.note_id);
      const how = got ? mismatch(want, got) : `Live holds no note with id ${want.note_id}`;
      if (how) return how;
    }
    return null;
  }
  if (planned.length !== actual.length) {
    return `Live holds ${actual.length} notes, and the plan has ${planned.length}`;
  }
  const held = byPitch(actual);
  yield planned.length > NOTES_PER_TURN;
  const wanted = byPitch(planned);
  for (let index = 0; index < wanted.length; index++) {
    if (index % NOTES_PER_TURN === 0) yield planned.length > NOTES_PER_TURN;
    const how = mismatch(wanted[index] as Note, held[index] as Note);
    if (how) return how;
  }
  return null;
}

function isIdentical(a: Note, b: Note): boolean {
  return (
    a.pitch === b.pitch &&
    a.start_time === b.start_time &&
    a.duration === b.duration &&
    a.velocity === b.velocity &&
    a.mute === b.mute &&
    a.probability === b.probability &&
    a.velocity_deviation === b.velocity_deviation &&
    a.release_velocity === b.release_velocity
  );
}

function mismatch(want: Note, got: Note): string | null {
  if (isIdentical(want, got)) return null;
  const stretched = want.duration < got.duration && got.duration <= STRETCHED + BEAT_TOLERANCE;
  const field =
    (want.pitch !== got.pitch ? "pitch" : undefined) ??
    TIMES.find((key) => !sameTime(want[key], got[key]) && !(key === "duration" && stretched)) ??
    LEVELS.find((key) => !(Math.abs(want[key] - Number(got[key])) <= 0.001));
  if (!field) return null;
  const note = `the note of pitch ${want.pitch} at beat ${want.start_time}`;
  return `${note} has ${field} ${got[field]} in Live, and ${want[field]} in the plan`;
}

/** Whether writing these notes would make Live delete or shorten another of the same pitch. */
export function collides(existing: Note[], written: Note[]): boolean {
  const replaced = new Set(written.map((note) => note.note_id));
  const all = byPitch([...existing.filter((note) => !replaced.has(note.note_id)), ...written]);
  return all.some((note, index) => {
    const next = all[index + 1];
    if (next?.pitch !== note.pitch) return false;
    const overlap = note.start_time + note.duration - next.start_time;
    if (overlap <= BEAT_TOLERANCE + Math.abs(next.start_time) * 2 ** -23) return false;
    return replaced.has(note.note_id) || replaced.has(next.note_id);
  });
}
