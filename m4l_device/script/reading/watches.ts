// What the sidecar's mirror is told. Every value read goes out as a fact, in the order read.

import { asStop, type Fact } from "../link/protocol";
import { asIds, gone, type Live } from "../live/api";
import type { Member } from "../live/members";
import { digest, type Note, toColumns } from "../live/notes";
import { type Observer, type Observers, SPARE_OBSERVERS } from "../live/observers";

/** After a deletion, the sidecar gets this long to give up what was inside the deleted object. */
const REST_MS = 100;
/** Once is usual, from one call to the next. More often, reading it costs more than an observer. */
const OFTEN = 2;

/** A value that has been answered, and that gets its observer when nothing else is waiting. */
interface Promised {
  id: number;
  name: string;
  member: Member;
  value: unknown;
  /** How often it has been asked for since. */
  askedAgain?: number;
}

interface Watch extends Promised {
  observer: Observer;
}

export class Watches {
  private readonly watches = new Map<string, Watch>();
  private readonly dirty = new Set<Watch>();
  private readonly promised = new Map<string, Promised>();
  /** Promised values that agents keep asking for. */
  private readonly overdue = new Set<Promised>();
  /** Hears of each Looper that the mirror reads. */
  onLooper: (id: number) => void = () => {};
  private restUntil = 0;
  private facts: Fact[] = [];

  constructor(
    private readonly live: Live,
    private readonly observers: Observers,
    private readonly wake: () => void,
  ) {}

  get backlog(): number {
    return this.dirty.size;
  }

  /** When the next observer can be attached, in Unix milliseconds. */
  get attachDue(): number {
    if (this.promised.size === 0) return Number.POSITIVE_INFINITY;
    return Math.min(this.restUntil, Date.now() + REST_MS);
  }

  get hasOverdue(): boolean {
    return this.overdue.size > 0 && this.attachDue <= Date.now();
  }

  private get nextPromise(): Promised | undefined {
    return this.overdue.values().next().value ?? this.promised.values().next().value;
  }

  /** The length of the list that is observed next. Attaching sends it, and then it is read. */
  get nextLength(): number {
    const promise = this.nextPromise;
    return Array.isArray(promise?.value) ? promise.value.length : 0;
  }

  takeFacts(): Fact[] {
    const facts = this.facts;
    this.facts = [];
    return facts;
  }

  /** An observed value of which no change is waiting to be read. Otherwise undefined. */
  current(id: number, name: string): unknown {
    const watch = this.watches.get(`${id} ${name}`);
    return watch && !this.dirty.has(watch) ? watch.value : undefined;
  }

  /** Pass on a value that was just read from Live. */
  tell(id: number, name: string, value: unknown): void {
    const key = `${id} ${name}`;
    const watch = this.watches.get(key);
    const known = watch ?? this.promised.get(key);
    if (watch) {
      this.dirty.delete(watch);
      if (JSON.stringify(watch.value) === JSON.stringify(value)) return;
    }
    if (known) this.update(known, value);
    this.facts.push([id, name, value, watch ? 1 : known ? 2 : 0]);
  }

  /** The digests go first, as the mirror drops any notes that it holds when one changes. */
  tellNotes(clip: number, notes: Note[], { onlyDigests = false } = {}): void {
    this.tell(clip, "notes_digest", digest(notes));
    this.tell(clip, "notes_ids", digest(notes, true));
    if (!onlyDigests) this.tell(clip, "notes", toColumns(notes));
  }

  /** Read a value for the mirror, unless it is `given`, and promise an observer if one is free. */
  observe(id: number, name: string, member: Member, given?: unknown): unknown {
    if (name === "loop_length" && this.live.classOf(id) === "LooperDevice") this.onLooper(id);
    const key = `${id} ${name}`;
    const known = this.watches.get(key);
    if (known && !this.dirty.has(known)) return known.value;
    const value = given ?? this.live.get(id, name);
    // A member that this object lacks cannot be observed, and stays lacking.
    if (!known && value === null && !this.live.has(id, member)) {
      this.facts.push([id, name, null, 1]);
      return null;
    }
    const promise = this.promised.get(key);
    if (promise) promise.askedAgain = (promise.askedAgain ?? 0) + 1;
    if (promise?.askedAgain === OFTEN) this.overdue.add(promise);
    const isFree = this.promised.size < this.observers.available(SPARE_OBSERVERS);
    if (!known && value !== null && isFree && !promise)
      this.promised.set(key, { id, name, member, value });
    this.tell(id, name, value);
    return value;
  }

  /** Keep the most pressing promise. The value is read again, as it may have changed unheard. */
  attachOne(): void {
    const promise = this.nextPromise;
    if (!promise) return;
    const { id, name } = promise;
    const key = `${id} ${name}`;
    this.withdraw(key);
    try {
      // A notification may not change the Set, and may come in a storm. It only leaves a mark.
      const observer = this.observers.attach(id, name, SPARE_OBSERVERS, () => this.mark(key));
      if (!observer) throw gone();
      const watch = { ...promise, observer };
      this.watches.set(key, watch);
      this.update(watch, this.live.get(id, name));
      this.facts.push([id, name, watch.value, 1]);
    } catch (thrown) {
      if (asStop(thrown).code !== "GONE") throw thrown;
      this.unwatch(id, name);
    }
  }

  /** Re-read the value that has waited longest. */
  drainOne(): void {
    const [watch] = this.dirty;
    if (!watch) return;
    if (this.live.exists(watch.id)) {
      this.tell(watch.id, watch.name, this.live.get(watch.id, watch.name));
    } else {
      this.unwatch(watch.id, watch.name);
    }
  }

  unwatch(id: number, name: string): void {
    const key = `${id} ${name}`;
    const watch = this.watches.get(key);
    this.withdraw(key);
    if (watch) {
      this.watches.delete(key);
      this.dirty.delete(watch);
      this.observers.release(watch.observer);
    }
    this.facts.push([id, name]);
  }

  /** Facts that are still on their way say "observed", so each must be taken back. */
  unwatchAll(): void {
    for (const { id, name } of [...this.watches.values(), ...this.promised.values()])
      this.unwatch(id, name);
  }

  /** With the link gone, nobody is listening. */
  clear(): void {
    for (const watch of this.watches.values()) this.observers.release(watch.observer);
    this.watches.clear();
    this.promised.clear();
    this.overdue.clear();
    this.dirty.clear();
    this.facts = [];
  }

  private withdraw(key: string): void {
    const promise = this.promised.get(key);
    if (promise) this.overdue.delete(promise);
    this.promised.delete(key);
  }

  /** Pointing an observer at a deleted object would print an error. */
  private update(known: Promised, value: unknown): void {
    if (known.member.type.startsWith("child") && this.promised.size > 0) {
      const now = new Set(asIds(value));
      if (asIds(known.value).some((id) => !now.has(id))) this.restUntil = Date.now() + REST_MS;
    }
    known.value = value;
  }

  private mark(key: string): void {
    const watch = this.watches.get(key);
    if (!watch) return;
    this.dirty.add(watch);
    this.wake();
  }
}
