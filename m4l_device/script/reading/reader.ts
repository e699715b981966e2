// The sidecar's reads, served a few LiveAPI calls at a time and in rotation.

import type { Fingerprints } from "../judging/fingerprint";
import { asStop, type Fields, type Shape, Stop, type Want } from "../link/protocol";
import { asIds, type Live } from "../live/api";
import { liveClass, type Member, tableName } from "../live/members";
import type { ObservedNotes } from "../live/observed-notes";
import { labelAt } from "../live/queries";
import { type Remote, scriptMethod } from "../live/remote-script";
import { shownRuler } from "../live/ruler";
import { turnByTurn } from "../turns/work";
import { FEWEST_IN_BULK, fieldOf, MOST_IN_BULK, type Row, readInBulk, shows } from "./bulk";
import { measure } from "./measuring";
import { Queue } from "./queue";
import type { Watches } from "./watches";

const MAX_OPEN_READS = 256;
/** Then the sidecar hears that the script is still at it, and asks again. */
const MAX_POLLS = 50;
/** A look at a scene costs as much as one or two of its slots, and may be in vain. */
const SLOTS_WORTH_A_SCENE = 4;
const EMPTY_SLOT: Row = ["ClipSlot", { clip: 0 }];

/** Pauses after each read of Live, with true when the turn should end. */
type Work<T> = Generator<boolean, T>;

/** For what the device may now look for the Remote Script, when that only saves time. */
export type MayLookFor = "nothing" | "changes" | "reads";

export type Finished = [n: number, failure: { code: string; message: string } | null];

export class Reader {
  private reads: { n: number; work: Work<void> }[] = [];
  private finished: Finished[] = [];
  private replies: Record<number, Fields> = {};

  constructor(
    private readonly live: Live,
    private readonly watches: Watches,
    private readonly fingerprints: Fingerprints,
    private readonly remote: Remote,
    private readonly observedNotes: ObservedNotes,
    private readonly mayLookFor: () => MayLookFor,
  ) {}

  get busy(): boolean {
    return this.reads.length > 0;
  }

  get hasAnswers(): boolean {
    return this.finished.length > 0;
  }

  add(n: number, wants: Want[]): void {
    this.open(n, this.visitAll(wants));
  }

  consult(n: number, name: string, request: Fields): void {
    this.open(n, this.poll(n, name, request));
  }

  measure(n: number, clip: number): void {
    this.reply(n, measure(this.live, clip));
  }

  reply(n: number, work: Work<Fields>): void {
    this.open(n, this.answer(n, work));
  }

  takeReplies(): Record<number, Fields> {
    const { replies } = this;
    this.replies = {};
    return replies;
  }

  private open(n: number, work: Work<void>): void {
    if (this.reads.length < MAX_OPEN_READS) this.reads.unshift({ n, work });
    else this.fail(n, new Stop("BUSY", "Too many reads are waiting for Live. Try again."));
  }

  clear(): void {
    this.reads = [];
    this.finished = [];
  }

  takeFinished(): Finished[] {
    return this.finished.splice(0);
  }

  /** Serve the next read until the turn is `full`, then move it to the back. */
  serve(full: () => boolean): void {
    while (!full()) {
      const read = this.reads.shift();
      if (!read) return;
      try {
        let next = read.work.next();
        while (!next.done && !next.value && !full()) next = read.work.next();
        if (!next.done) {
          this.reads.push(read);
          return;
        }
        this.finished.push([read.n, null]);
      } catch (thrown) {
        this.fail(read.n, asStop(thrown));
      }
    }
  }

  private fail(n: number, { code, message }: Stop): void {
    this.finished.push([n, { code, message }]);
  }

  /** The script works for a few milliseconds in each call, so a turn gets one. */
  private *poll(n: number, name: string, request: Fields): Work<void> {
    const targets = (scriptMethod(name, true).targets ?? []).map((field) => request[field]);
    if (name === "find_clips" && !this.remote.found && this.mayLookFor() === "nothing")
      throw new Stop("NO_REMOTE_SCRIPT", "The device does not look for it while Keep is armed.");
    yield* this.remote.looking();
    let reply: Fields = { pending: true };
    for (let polls = 0; reply.pending && polls < MAX_POLLS; polls++) {
      yield true;
      reply = this.remote.query(name, targets, request);
    }
    if (request.slot && Array.isArray(reply.places) && reply.places.length === 1)
      yield* this.visitPlace(reply.places[0], request.slot as Shape);
    this.replies[n] = reply;
  }

  /** The sidecar would ask for the one slot that a search has found, in two more trips. */
  private *visitPlace([column, row]: [number, number], shape: Shape): Work<void> {
    const { live } = this;
    const track = live.ids(live.song, "tracks")[column];
    if (!track) return;
    const slots = this.watches.observe(track, "clip_slots", live.member(track, "clip_slots"));
    const slot = asIds(slots)[row];
    if (slot) yield* this.visitAll([[slot, shape, false]]);
  }

  private *answer(n: number, work: Work<Fields>): Work<void> {
    const reply = yield* work;
    this.replies[n] = reply;
  }

  /** Kind by kind, so that each object is pointed at once, and its like can go in bulk. */
  private *visitAll(wants: Want[]): Work<void> {
    const { remote } = this;
    const queue = new Queue();
    for (const [id, shape, observe] of wants) queue.add([id], shape, observe);
    const next = () => queue.peek(remote.found ? MOST_IN_BULK : FEWEST_IN_BULK);
    for (let group = next(); group.length > 0; group = next()) {
      const areMany = group.length >= FEWEST_IN_BULK;
      if (areMany && this.mayLookFor() === "reads") yield* remote.looking();
      const names = Object.keys((group[0] as Want)[1]);
      const inBulk = areMany && remote.found && !names.some(needsHandle);
      if (!inBulk && names.join() === "clip" && (yield* this.passEmptyScenes(queue))) continue;
      const ids = group.map(([id]) => id);
      const rows = inBulk ? readInBulk(remote, ids, names) : [null];
      // What the script has read is told in this turn, before an observer can know better.
      const rest = queue.take(rows.length).map((want, n) => this.take(want, rows[n], queue));
      for (const want of rest) if (want) yield* this.visit(want, queue);
      yield false;
    }
  }

  /**
   * Most scenes of most Sets are empty, and one look at such a scene tells of all its slots. Says
   * whether that has answered any in the queue.
   */
  private *passEmptyScenes(queue: Queue): Work<boolean> {
    const { live } = this;
    const wants = queue.preview();
    if (wants.length < SLOTS_WORTH_A_SCENE) return false;
    const scenes = asIds(
      this.watches.current(live.song, "scenes") ?? live.get(live.song, "scenes"),
    );
    if (wants.length < SLOTS_WORTH_A_SCENE * scenes.length) return false;
    const bySlot = new Map(wants.map((want) => [want[0], want]));
    const answered = new Set<Want>();
    for (const scene of scenes) {
      yield false;
      if (!live.exists(scene) || live.get(scene, "is_empty") !== true) continue;
      for (const slot of live.ids(scene, "clip_slots")) {
        const want = bySlot.get(slot);
        if (want && !this.take(want, EMPTY_SLOT, queue)) answered.add(want);
      }
    }
    queue.remove(answered);
    yield false;
    return answered.size > 0;
  }

  /** Tell what the row holds, and give what is left to read. */
  private take(want: Want, row: Row | null | undefined, queue: Queue): Want | null {
    if (!row) return want;
    const [[id, shape, observe], className, values] = [want, tableName(row[0]), row[1]];
    const { members } = liveClass(className);
    this.live.learn(id, "class", className);
    this.watches.tell(id, "class", className);
    let left: Shape | null = null;
    for (const [name, below] of Object.entries(shape)) {
      const member = members[name];
      if (!member) continue;
      let value = values[name];
      const isOwn = fieldOf(member) && !this.live.workedOut.has(name) && shows(values, member);
      if (member.needs && values[member.needs] === 0 && member.read !== "observed") value = null;
      else if (value === undefined || !isOwn) {
        left = Object.assign(left ?? {}, { [name]: below });
        continue;
      }
      if (member.type === "bool" && value !== null) value = Boolean(value);
      if (member.read === "constant") this.live.learn(id, name, value);
      if (observe && member.read === "observed")
        value = this.watches.observe(id, name, member, value);
      else this.watches.tell(id, name, value);
      if (below) queue.add(asIds(value), below, observe);
    }
    return left && [id, left, observe];
  }

  private *visit([id, shape, observe]: Want, queue: Queue): Work<void> {
    try {
      const className = this.live.classOf(id);
      this.watches.tell(id, "class", className);
      yield false;
      const { members } = liveClass(className);
      for (const [name, below] of Object.entries(shape)) {
        // Reading the notes tells their digests too.
        if (name.startsWith("notes_") && "notes" in shape && this.hasNotes(id)) continue;
        const member = members[name];
        if (name === "path") this.watches.tell(id, name, this.live.path(id));
        else if (name === "fingerprint")
          this.watches.tell(id, name, yield* this.fingerprints.of(id));
        // One shape serves all kinds of device, so members of another kind are passed over.
        const value = member ? yield* this.value(id, name, member, observe) : null;
        this.live.learnClasses(name, asIds(value));
        if (below) queue.add(asIds(value), below, observe);
        yield false;
      }
    } catch (thrown) {
      if (asStop(thrown).code !== "GONE") throw thrown;
      this.watches.tell(id, "class", null);
      yield false;
    }
  }

  private hasNotes(id: number): boolean {
    return this.live.classOf(id) === "Clip" && this.live.get(id, "is_midi_clip") === true;
  }

  private *value(id: number, name: string, member: Member, observe: boolean): Work<unknown> {
    if (observe && member.read === "observed") return this.watches.observe(id, name, member);
    let value: unknown = null;
    if (name === "label") {
      value = labelAt(this.live, id, this.live.number(id, "value"));
    } else if (["cue_faults", "handover_fault", "effects_to_copy"].includes(name)) {
      value = yield* turnByTurn(this.live.get(id, name) as Generator<number, unknown>);
    } else if (name === "ruler") {
      value = shownRuler(this.live);
    } else if (!name.startsWith("notes")) {
      value = this.live.get(id, name);
    } else if (this.live.has(id, member)) {
      const notes = this.observedNotes.current(id) ?? (yield* this.observedNotes.read(id));
      this.watches.tellNotes(id, notes, { onlyDigests: name !== "notes" });
      return null;
    }
    this.watches.tell(id, name, value);
    return value;
  }
}

/** With one of these, a handle goes to each object anyway. */
function needsHandle(name: string): boolean {
  return name === "path" || name === "fingerprint" || name.startsWith("notes");
}
