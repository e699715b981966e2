// The notes of the few large clips that were read last, for as long as an observer hears of no
// change. A pass over thousands of notes holds Live for 20 ms, and an edit would take two more.

import type { Chores } from "../turns/chores";
import type { Work } from "../turns/work";
import { asIds, type Live } from "./api";
import { allNotes, type Note, notesInBands } from "./notes";
import { type Observer, type Observers, SPARE_OBSERVERS } from "./observers";

/** Fewer are read, tested and written within one turn, which needs no trust in an observer. */
export const MANY_NOTES = 512;
const MOST_CLIPS = 4;
const MAX_REMEMBERED = 10_000;
/** As long as a plan and its run take to look at the same clip several times. */
const RECENT_MS = 2000;

interface Entry {
  /** Replaced at each change. A read that spans turns fills the one that it began with. */
  held: { notes?: Note[]; at?: number };
  observers: Observer[];
}

export class ObservedNotes {
  /** By clip, the least recently read first. */
  private readonly entries = new Map<number, Entry>();
  private readonly ofSong = new Map<string, Observer | null>();
  private readonly large = new Set<number>();

  constructor(
    private readonly live: Live,
    private readonly observers: Observers,
    private readonly chores: Chores,
  ) {}

  /** Undefined unless they are unchanged since they were read. */
  current(clip: number): Note[] | undefined {
    const notes = this.entries.get(clip)?.held.notes;
    return notes && this.live.exists(clip) ? notes : undefined;
  }

  /** The same for a fingerprint, by which a clip may be deleted with no press. */
  recent(clip: number): Note[] | undefined {
    const age = Date.now() - (this.entries.get(clip)?.held.at ?? 0);
    return age >= 0 && age <= RECENT_MS ? this.current(clip) : undefined;
  }

  /** As far as is known, its notes are too many for one turn. */
  isLarge(clip: number): boolean {
    return this.large.has(clip);
  }

  noteCount(clip: number, count: number): void {
    if (this.large.size >= MAX_REMEMBERED) this.large.clear();
    if (count > MANY_NOTES) this.large.add(clip);
    else this.large.delete(clip);
  }

  /** Before a call of our own, of which the observer may hear only in a later turn. */
  forget(clip: number): void {
    const entry = this.entries.get(clip);
    if (entry) entry.held = {};
  }

  /** Always from Live, in one call. */
  readAtOnce(clip: number): Note[] {
    const notes = allNotes(this.live, clip);
    return this.keep(clip, notes, notes.length > MANY_NOTES ? this.observe(clip) : undefined);
  }

  /** Always from Live. It pauses as `notesInBands` does. */
  *read(clip: number): Generator<boolean, Note[]> {
    const began = this.live.turn.number;
    let held = this.isLarge(clip) && this.live.exists(clip) ? this.observe(clip) : undefined;
    const notes = yield* notesInBands(this.live, clip, (count) => {
      // An observer that came in a later turn could have missed an edit of the first notes.
      if (count > MANY_NOTES && this.live.turn.number === began) held ??= this.observe(clip);
    });
    return this.keep(clip, notes, held);
  }

  private keep(clip: number, notes: Note[], held?: Entry["held"]): Note[] {
    this.noteCount(clip, notes.length);
    if (held && this.isLarge(clip)) Object.assign(held, { notes, at: Date.now() });
    return notes;
  }

  /** Where to put the notes. If no observer is free, nobody will look there. */
  private observe(clip: number): Entry["held"] {
    let entry = this.entries.get(clip);
    if (!entry) {
      const [oldest] = this.entries.keys();
      if (oldest && this.entries.size >= MOST_CLIPS) this.drop(oldest);
      entry = { held: {}, observers: [] };
      if (!this.attach(entry, clip, "notes", () => this.forget(clip))) return {};
      this.chores.add(this.observeHolders(clip, entry));
    }
    this.entries.delete(clip);
    this.entries.set(clip, entry);
    return entry.held;
  }

  /** Live's undo may bring a deleted clip back under its id, with an observer that hears nothing. */
  private *observeHolders(clip: number, entry: Entry): Work {
    const { live, observers, ofSong } = this;
    let isWatched = false;
    try {
      for (const member of ["tracks", "scenes"].filter((each) => !ofSong.get(each))) {
        let had = live.ids(live.song, member);
        const hear = listening(live.song, (now) => {
          if (had.some((id) => !now.has(id)))
            for (const each of this.entries.keys()) this.drop(each);
          had = [...now];
        });
        ofSong.set(member, observers.attach(live.song, member, SPARE_OBSERVERS, hear));
        if (!ofSong.get(member)) return;
        yield 0;
      }
      if (this.entries.get(clip) !== entry || !live.exists(clip)) return;
      const holder = live.number(clip, "canonical_parent");
      const member = live.classOf(holder) === "ClipSlot" ? "clip" : "arrangement_clips";
      const hear = listening(holder, (now) => now.has(clip) || this.drop(clip));
      isWatched = this.attach(entry, holder, member, hear);
    } finally {
      if (!isWatched && this.entries.get(clip) === entry) this.drop(clip);
    }
  }

  private attach(
    entry: Entry,
    id: number,
    member: string,
    listener: (args: unknown) => void,
  ): boolean {
    const observer = this.observers.attach(id, member, SPARE_OBSERVERS, listener);
    if (observer) entry.observers.push(observer);
    return observer !== null;
  }

  private drop(clip: number): void {
    for (const observer of this.entries.get(clip)?.observers ?? [])
      this.observers.release(observer);
    this.entries.delete(clip);
  }
}

/** For an observer of the owner's children. Its first word may come late, and names the owner. */
function listening(owner: number, hear: (children: Set<number>) => void): (args: unknown) => void {
  return (args) => {
    const ids = new Set(asIds([args].flat(2)));
    if (!ids.has(owner)) hear(ids);
  };
}
