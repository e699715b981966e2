// What the device keeps in the Set, in named parts. None of it is approval: a Set may come from
// anyone.

import { Stop } from "../link/protocol";
import type { Live } from "../live/api";
import { idsIn, withIds } from "../live/bookmarks";
import { type Observer, type Observers, SPARE_OBSERVERS } from "../live/observers";
import type { Chores } from "../turns/chores";
import { turnIsFull, type Work } from "../turns/work";
import { pack, unpack } from "./packing";
import { type Place, Places } from "./places";

const FORMAT = 1;
/** Nobody has recorded whether a stored parameter holds more than 32 KB. */
const MOST_CHARACTERS = 30_000;
const MOST_UNPACKED = 2_000_000;
const MOST_WATCHED = 400;
/** Each write may be an undo step, and a symbol, so a burst of edits makes one. */
const REST_MS = 250;
/** Places are stored from 1, as an id of 0 is no object. The Song's is -1. */
const FIRST = 2;

/** A second handle can reset the contents (Knobbler), so this one outlasts every epoch. */
let dict: Dict | null = null;

export function openDict(name: string): void {
  dict ??= new Dict(name);
}

export interface Found<T> {
  value: T;
  missing: string[];
}

export class Store {
  private readonly parts = new Map<string, { value: unknown; text: string }>();
  private readonly watched = new Map<string, Observer | null>();
  private refreshIsDue = false;
  /** Whether the Set has held Loopers for Keep or a set list, since the device was loaded. */
  heldShow = false;

  constructor(
    private readonly live: Live,
    private readonly observers: Observers,
    private readonly chores: Chores,
  ) {}

  *save(part: string, value: unknown): Work {
    this.heldShow = true;
    const before = this.parts.get(part);
    const places = new Places(this.live);
    const numbers = new Map<number, number>();
    const ids = [...idsIn(value)].filter((id) => this.live.exists(id));
    for (const id of ids) numbers.set(id, (yield* places.of(id)) + FIRST);
    const stored = { places: places.list, value: withIds(value, (id) => numbers.get(id) ?? 0) };
    const text = `v${FORMAT} ${yield* pack(JSON.stringify(stored))}`;
    const others = [...this.parts].filter(([name]) => name !== part);
    if (JSON.stringify([text, ...others.map(([, each]) => each.text)]).length > MOST_CHARACTERS)
      throw new Stop("TOO_LARGE", "it is too large to be saved with the Set");
    // A refresh gives way to whatever replaced or removed the part during its pauses.
    if (before?.value === value && this.parts.get(part) !== before) return;
    write(part, text);
    this.parts.set(part, { value, text });
    yield* this.watch(places);
  }

  remove(part: string): void {
    this.parts.delete(part);
    if (read(part)) dict?.set(part, "none");
  }

  /** What cannot be found is id 0. */
  *load<T>(part: string): Work<Found<T> | null> {
    const text = read(part);
    if (!text) return null;
    this.heldShow = true;
    const [, format, packed = ""] = /^v(\d+) (.*)$/.exec(text) ?? [];
    if (Number(format) > FORMAT)
      throw new Stop("NOT_STORED", "a newer Sidestage saved it. Run sidestage install");
    try {
      const stored: { places: Place[]; value: T } = JSON.parse(unpack(packed, MOST_UNPACKED));
      const { idAt, missing } = yield* new Places(this.live).find(stored.places);
      const value = withIds(stored.value, (place) => idAt(place - FIRST));
      this.parts.set(part, { value, text });
      this.refreshSoon();
      return { value, missing };
    } catch {
      throw new Stop("NOT_STORED", "what the Set holds of it is damaged");
    }
  }

  /** Whether the part is in the Set. Undo can take it out, and then it is put back. */
  secure(part: string): boolean {
    const text = this.parts.get(part)?.text;
    try {
      if (text) write(part, text);
      return text !== undefined;
    } catch {
      return false;
    }
  }

  private *watch({ named, lists }: Places): Work {
    const { live, watched } = this;
    const ofSong = ["tracks", "scenes"].map((member) => [live.song, member] as const);
    const names = [...named].map((id) => [id, "name"] as const);
    for (const [id, member] of [...ofSong, ...lists, ...names]) {
      const key = `${id} ${member}`;
      if (turnIsFull(live)) yield 0;
      if (watched.has(key) || watched.size >= MOST_WATCHED || !live.exists(id)) continue;
      const observer = this.observers.attach(id, member, SPARE_OBSERVERS, () => this.refreshSoon());
      watched.set(key, observer);
    }
  }

  private refreshSoon(): void {
    if (!this.refreshIsDue) this.chores.add(this.refresh(), REST_MS);
    this.refreshIsDue = true;
  }

  /** Follow renames and moves. A part that lacks an object stays as it is, since that may come back. */
  private *refresh(): Work {
    this.refreshIsDue = false;
    for (const [part, entry] of [...this.parts]) {
      let isWhole = !/"(on|id)":0\b/.test(JSON.stringify(entry.value));
      for (const id of idsIn(entry.value)) {
        if (turnIsFull(this.live)) yield 0;
        isWhole &&= this.live.exists(id);
      }
      if (isWhole && this.parts.get(part) === entry) yield* this.save(part, entry.value);
    }
  }
}

/** A small part that names no object by id, and that the device can do without. */
export function writeNote(part: string, value: unknown): void {
  try {
    write(part, value === null ? "none" : `v${FORMAT} ${JSON.stringify(value)}`);
  } catch {
    // Keep and the cues work even where Max stores nothing.
  }
}

export function readNote(part: string): unknown {
  const [, json] = read(part).split(RegExp(`^v${FORMAT} `));
  return json ? JSON.parse(json) : null;
}

function read(part: string): string {
  const text: unknown = dict?.get(part);
  return typeof text === "string" && text !== "none" ? text : "";
}

function write(part: string, text: string): void {
  try {
    if (dict?.get(part) !== text) dict?.set(part, text);
  } catch {
    // The read below says so.
  }
  if (dict?.get(part) !== text) throw new Stop("NOT_STORED", "Max did not store it in the Set");
}
