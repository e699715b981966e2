// The values by which guards and the judge decide. A test that is too long for one turn is broken
// off and begun again in the next, with what it has read so far.

import { Stop } from "../link/protocol";
import { asIds, type Live } from "../live/api";
import { liveClass } from "../live/members";
import { allNotes, type Note } from "../live/notes";
import type { ObservedNotes } from "../live/observed-notes";
import { type Observer, type Observers, SPARE_OBSERVERS } from "../live/observers";
import type { Piece } from "../turns/budget";
import { resting, turnIsFull, type Work } from "../turns/work";

/** A turn that the clock calls full after so few calls was not filled by us. */
const FEWEST_CALLS = 12;
const MOST_CALLS = 500;
const NOTES_PER_CALL = 4;
/** So many notes are observed at once, which is cheaper than reading them again. */
const MANY_NOTES = 256;
/** How far a test may overrun the turn's budget, where little is to follow it. */
const OVERRUN = 1.25;

/** A test that must read more than this anew in every turn would stall Live. */
const MOST_UNOBSERVED = 2000;

/** A new observer's first word may void one. An edit may void the other, and the test must end. */
const MOST_FETCHES = 2;

const OUT_OF_TIME = Symbol();

export type Memory = Map<string, unknown>;

interface Attempt {
  /** What earlier turns have read. */
  earlier: Memory;
  /** Null where an old value will do. Otherwise each value in `earlier` has an observer. */
  observers: Map<string, Observer | null> | null;
  observing: boolean;
  /** Values that it has added to `earlier`. */
  gained: number;
  /** Values that the next attempt must read again. Breaking off is in vain until more are gained. */
  unobserved: number;
  overrun: number;
  /** The large clips whose notes have been read for it, and the one at which it broke off. */
  fetched: number[];
  lacks: number;
}

const BEGUN = { gained: 0, unobserved: 0, lacks: 0 };

function attemptWith(earlier: Memory, observers: Attempt["observers"], overrun: number): Attempt {
  return { ...BEGUN, earlier, observers, observing: false, overrun, fetched: [] };
}

export class Readings {
  private attempt: Attempt | null = null;

  constructor(
    readonly direct: Live,
    readonly observers: Observers,
    private readonly observedNotes: ObservedNotes,
    private readonly mirrored: (id: number, name: string) => unknown,
  ) {}

  get song(): number {
    return this.direct.song;
  }

  classOf(id: number): string {
    return this.direct.classOf(id);
  }

  get(id: number, name: string): unknown {
    return this.value(id, name, () => this.direct.get(id, name));
  }

  hasMember(id: number, name: string): boolean {
    return name in liveClass(this.classOf(id)).members;
  }

  /** For looking through many objects. An observer may not yet have heard of this turn's writes. */
  observed(id: number, name: string): unknown {
    const live = this.direct;
    const isList = live.member(id, name).type === "children";
    const isUnheard = isList ? live.calledInThisTurn : live.wroteInThisTurn;
    const known = isUnheard ? undefined : this.mirrored(id, name);
    return known === undefined ? this.get(id, name) : known;
  }

  number(id: number, name: string): number {
    return Number(this.get(id, name));
  }

  ids(id: number, name: string): number[] {
    return asIds(this.get(id, name));
  }

  /** A test breaks off to have those of a large clip read in short turns. */
  notes(clip: number): Note[] {
    const { attempt, observedNotes } = this;
    const recent = observedNotes.recent(clip);
    if (recent) return recent;
    const isKnown = attempt?.earlier.has(`${clip} notes`) || this.direct.isAtHand(clip, "notes");
    const tries = attempt?.fetched.filter((each) => each === clip).length ?? 0;
    if (attempt && !isKnown && observedNotes.isLarge(clip) && tries < MOST_FETCHES) {
      attempt.lacks = clip;
      throw OUT_OF_TIME;
    }
    return this.value(clip, "notes", () => {
      const isFree = this.direct.isAtHand(clip, "notes");
      const notes = allNotes(this.direct, clip);
      if (!isFree) this.direct.calls += Math.floor(notes.length / NOTES_PER_CALL);
      return notes;
    }) as Note[];
  }

  isFromThisTurn(id: number, name: string): boolean {
    return !this.attempt || this.direct.isAtHand(id, name);
  }

  /** For an early look, which binds nothing. Its values may come from several turns. */
  *overTurns<T>(earlier: Memory, test: () => T): Work<T> {
    const attempt = attemptWith(earlier, null, 1);
    for (;;) {
      Object.assign(attempt, BEGUN);
      const result = this.try(attempt, test);
      if (result !== OUT_OF_TIME) return result;
      if (attempt.lacks) earlier.set(`${attempt.lacks} notes`, yield* this.fetch(attempt));
      yield 0;
    }
  }

  /**
   * For the test before a write. It ends in the turn in which the caller goes on, and each value
   * was either read in that turn or has been observed, with no change, since it was read.
   */
  *inOneTurn<T>(test: () => T, after: Piece): Work<T> {
    const live = this.direct;
    const observers = new Map<string, Observer | null>();
    const overrun = (after.reads ?? 0) > FEWEST_CALLS ? 1 : OVERRUN;
    const attempt = attemptWith(new Map(), observers, overrun);
    try {
      for (let tries = 0; ; tries++) {
        const hasWholeTurn = live.turn.elapsedMs <= 1 || tries >= 2;
        Object.assign(attempt, BEGUN);
        const result = this.try(attempt, test);
        if (attempt.lacks) yield* this.fetch(attempt);
        else if (result === OUT_OF_TIME) attempt.observing ||= hasWholeTurn;
        else if (this.hasTimeFor(after) || (hasWholeTurn && !attempt.gained)) return result;
        yield 0;
      }
    } finally {
      for (const observer of observers.values()) if (observer) this.observers.release(observer);
    }
  }

  hasTimeFor(piece: Piece): boolean {
    const live = this.direct;
    return live.calls <= FEWEST_CALLS || (!turnIsFull(live) && live.turn.fits(piece));
  }

  private *fetch(attempt: Attempt): Work<Note[]> {
    attempt.fetched.push(attempt.lacks);
    return yield* resting(this.observedNotes.read(attempt.lacks), this.direct);
  }

  private try<T>(attempt: Attempt, test: () => T): T | typeof OUT_OF_TIME {
    this.attempt = attempt;
    try {
      return test();
    } catch (thrown) {
      if (thrown === OUT_OF_TIME) return OUT_OF_TIME;
      throw thrown;
    } finally {
      this.attempt = null;
    }
  }

  private value(id: number, name: string, read: () => unknown): unknown {
    const { attempt } = this;
    if (!attempt) return read();
    const key = `${id} ${name}`;
    if (attempt.earlier.has(key)) return attempt.earlier.get(key);
    // Once a test has proved too long, the mirror's observers serve as well as its own.
    const mirrored = attempt.observing ? this.mirrored(id, name) : undefined;
    if (mirrored !== undefined) return mirrored;
    const mayBreakOff = attempt.gained > attempt.unobserved || !attempt.observing;
    if (mayBreakOff && this.isOutOfTime(attempt)) throw OUT_OF_TIME;
    const value = read();
    const isCostly = name === "notes" && (value as Note[]).length > MANY_NOTES;
    // Reading a value again is no gain, or one that keeps changing would keep the test from ending.
    const isNew = !attempt.observers?.has(key);
    const lasts =
      !attempt.observers || ((attempt.observing || isCostly) && this.watch(attempt, id, name));
    if (lasts) attempt.earlier.set(key, value);
    if (lasts && isNew) attempt.gained++;
    if (!lasts && ++attempt.unobserved > MOST_UNOBSERVED)
      throw new Stop(
        "PLAN_TOO_LARGE",
        "One write depends on more than the device can test at once. Split the changes.",
      );
    return value;
  }

  private isOutOfTime({ overrun }: Attempt): boolean {
    const { calls, turn } = this.direct;
    const { elapsedMs, msLeft } = turn;
    return (
      calls > MOST_CALLS || (calls > FEWEST_CALLS && elapsedMs >= (elapsedMs + msLeft) * overrun)
    );
  }

  /** Whether we will hear of a change. One that comes makes the next attempt read the value. */
  private watch({ earlier, observers }: Attempt, id: number, name: string): boolean {
    const member = this.direct.member(id, name);
    if (member.read === "constant" || !this.direct.has(id, member)) return true;
    const key = `${id} ${name}`;
    if (!(member.read === "observed" || member.observable)) return false;
    if (observers?.has(key)) return observers.get(key) !== null;
    const observer = this.observers.attach(id, name, SPARE_OBSERVERS, () => earlier.delete(key));
    observers?.set(key, observer);
    return observer !== null;
  }
}
