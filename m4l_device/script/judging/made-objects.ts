// What one run has made, and which of it Sidestage may later remove without a press: a clip or a
// locator that nobody else can have touched while the run had paused.

import type { Context } from "../context";
import { type Report, Stop } from "../link/protocol";
import { countIn, digest } from "../live/notes";
import { MANY_NOTES } from "../live/observed-notes";
import { resting, type Work } from "../turns/work";
import { type Harm, type Original, type ResolvedWrite, STAMPS } from "./judge";

/** One look at a clip. */
export const LOOK = { objects: 1, reads: 20 };
const FRESH_MS = 1000;

/** A write that shows late is polled for up to half a second. */
const LATE_TURNS = 60;

interface Made {
  step: number;
  turn: number;
  at: number;
  /** It appeared within the call, and no edit has been seen. What appears later may be anyone's. */
  certain: boolean;
  /** Its fingerprint apart from notes, as the run left it, and the turn in which that was taken. */
  left?: { fingerprint: string; turn: number; warping?: unknown };
  /** The digest of its notes, or null while written notes are not verified. */
  notes?: string | null;
  /** All its envelopes are for devices that the run has made. */
  drawsOnNew?: boolean;
}

export class MadeObjects {
  /** After a destroying step, a copy may be all that is left of the musician's work. */
  destroyed = false;
  private readonly made = new Map<number, Made>();
  /** Made or written in this turn, and not looked at since. */
  private readonly written = new Set<number>();
  private readonly originals = new Map<number, Original>();

  constructor(
    private readonly context: Context,
    private readonly report: Report,
  ) {}

  has(id: number): boolean {
    return this.made.has(id);
  }

  /** No turn has room to read a large copy, so it is taken to hold the notes of its `source`. */
  add(id: number, step: number, certain: boolean, source = 0): void {
    const { observedNotes } = this.context;
    const held = observedNotes.current(source);
    const ofSource = held ? digest(held) : this.made.get(source)?.notes;
    const notes = countIn(ofSource) > MANY_NOTES ? ofSource : undefined;
    observedNotes.noteCount(id, countIn(notes));
    this.made.set(id, { step, turn: this.turn, at: Date.now(), certain, notes });
    if (certain && this.context.fingerprints.isSingle(id)) this.written.add(id);
  }

  isFromThisTurn(id: number): boolean {
    return this.made.get(id)?.turn === this.turn;
  }

  /** Too new for anyone to have worked on, and not what is left of something destroyed. */
  isFresh(step: number): boolean {
    const made = this.made.get(Number(this.report.results[step]));
    return made?.certain === true && !this.destroyed && Date.now() - made.at < FRESH_MS;
  }

  noteNotes(clip: number, notes: string | null): void {
    const made = this.made.get(clip);
    if (made) made.notes = notes;
  }

  /** Before a clip is copied. What the run itself made stands only for what that was made from. */
  *originalOf(source: number): Work<Original | undefined> {
    const { live, fingerprints, judge } = this.context;
    if (!fingerprints.isSingle(source)) return undefined;
    if (this.made.has(source)) return judge.originals.get(source);
    const original = this.originals.get(source) ?? {
      id: source,
      fingerprint: yield* resting(fingerprints.of(source), live),
    };
    this.originals.set(source, original);
    return original;
  }

  /** A move is a copy and a deletion. An edit that the musician made between them would be lost. */
  requireAsCopied(id: number): void {
    const original = this.originals.get(id);
    if (original && original.fingerprint !== this.context.fingerprints.now(id))
      throw new Stop("STALE", "A clip was edited while it was being moved, so it was kept.");
  }

  /** Whether the harm is only to what this run made. */
  bearsAlone(write: ResolvedWrite, { word }: Harm): boolean {
    if (word !== STAMPS) return this.removesScratch(write);
    return this.made.get(this.context.judge.inRole(write, "source"))?.drawsOnNew === true;
  }

  /** Before any write. A device that the run has made has no automation to lose. */
  noteEnvelope({ id, args, effects }: ResolvedWrite): void {
    const { live } = this.context;
    const clip = this.made.get(id);
    if (!clip || !effects.rules.includes("automates")) return;
    const device = this.made.get(live.number(Number(args[0]), "canonical_parent"));
    const hasOthers = live.get(id, "has_envelopes") && !clip.drawsOnNew;
    clip.drawsOnNew = device?.certain === true && !hasOthers;
  }

  /** Whether the write removes only what this run made, and nobody has added to. */
  private removesScratch(write: ResolvedWrite): boolean {
    const { judge, fingerprints } = this.context;
    const empties = write.effects.rules.some(
      (rule) => rule === "removesNotes" || rule === "clears",
    );
    const id = empties ? write.id : judge.inRole(write, "removed");
    const made = this.made.get(id);
    if (!made?.certain || fingerprints.takes.has(id)) return false;
    if (made.turn === this.turn || !fingerprints.isSingle(id)) return true;
    return this.isAsLeft(id) && made.notes === fingerprints.notes(id);
  }

  /** A write would hide an edit that the musician made during a pause, so this comes first. */
  isAsLeft(id: number): boolean {
    const left = this.made.get(id)?.left;
    if (!left || left.turn === this.turn) return true;
    if (left.fingerprint === this.context.fingerprints.apartFromNotes(id)) return true;
    // The run's own write of warping shows a turn late, after the look, and converts the markers.
    return this.turn - left.turn <= LATE_TURNS && left.warping !== this.warpingOf(id);
  }

  noteWrite(id: number, wasAsLeft: boolean): void {
    this.originals.delete(id);
    const made = this.made.get(id);
    if (!made) return;
    made.certain &&= wasAsLeft;
    made.left = undefined;
    if (made.certain && this.context.fingerprints.isSingle(id)) this.written.add(id);
  }

  /** Asking Live about a deleted object prints an error, so it is looked at no more. */
  noteRemoval(id: number): void {
    this.noteWrite(id, true);
    this.written.delete(id);
  }

  forget(id: number): void {
    this.made.delete(id);
  }

  /** Call it before each pause. Calling it before other writes too keeps that one short. */
  look(except = 0): void {
    const { live, fingerprints } = this.context;
    for (const id of this.written) {
      if (id === except) continue;
      this.written.delete(id);
      const made = this.made.get(id);
      if (!made || !live.exists(id)) continue;
      made.left = {
        fingerprint: fingerprints.apartFromNotes(id),
        turn: this.turn,
        warping: this.warpingOf(id),
      };
      if (made.notes === undefined) made.notes = fingerprints.notes(id);
    }
  }

  /** Report each fingerprint, by which a revert sees edits. */
  *seal(): Work {
    const { live, fingerprints, judge } = this.context;
    this.look();
    for (const [id, made] of this.made) {
      const { left, notes } = made;
      // Live may still be at work on an audio clip, so one is looked at again.
      const settled =
        made.certain &&
        left &&
        typeof notes === "string" &&
        (notes !== "" || left.turn === this.turn);
      let fingerprint = `${notes}${left?.fingerprint}`;
      if (!settled) {
        if (!this.context.readings.hasTimeFor(LOOK)) yield 0;
        if (!live.exists(id)) continue;
        const now = yield* resting(fingerprints.of(id), live);
        made.certain &&= now === fingerprint || made.turn === this.turn;
        fingerprint = now;
      }
      this.report.prints[made.step] = fingerprint;
      if (made.certain && !this.destroyed && fingerprints.isSingle(id))
        judge.made.set(id, fingerprint);
    }
  }

  private warpingOf(id: number): unknown {
    const { live } = this.context;
    return live.classOf(id) === "Clip" ? live.get(id, "warping") : undefined;
  }

  private get turn(): number {
    return this.context.live.turn.number;
  }
}
