// What a result will say of the objects that its batch made or changed. It is read for the turn in
// which the report goes out, which spares the sidecar a trip.

import type { Context } from "../context";
import type { Ref, Report, Shape, Want } from "../link/protocol";
import { liveClass } from "../live/members";
import { allNotes, NOTES_PER_TURN } from "../live/notes";
import { MANY_NOTES } from "../live/observed-notes";
import { fresh } from "../running/checks";
import type { Work } from "../turns/work";

export class Descriptions {
  private readonly wanted = new Map<string, [on: Ref, shape: Shape][]>();
  /** The last large clip that was written. Its notes must not hold up the batch's report. */
  private large: { batch: string; clip: number } | null = null;

  constructor(private readonly context: Context) {}

  expect(id: string, wanted: [on: Ref, shape: Shape][]): void {
    if (wanted.length > 0) this.wanted.set(id, wanted);
  }

  /** For a final report, in the turn in which its run ended. Gives what is left to read. */
  take({ id, state, results }: Report): Want[] {
    const wanted = this.wanted.get(id) ?? [];
    this.wanted.delete(id);
    if (state !== "done") return [];
    return wanted.flatMap(([on, shape]): Want[] => {
      const object = typeof on === "number" ? on : results[on.step];
      if (typeof object !== "number") return [];
      if (this.context.observedNotes.current(object)) this.large = { batch: id, clip: object };
      const told = this.tellWhatIsAtHand(object);
      const left = Object.entries(shape).filter(([member]) => !told.has(member));
      const { name, ...rest } = Object.fromEntries(left);
      const wants: Want[] = [[object, rest, false]];
      // The agent's next plan most likely names the object, and then needs no trip for that.
      return name === undefined ? wants : [...wants, [object, { name }, true]];
    });
  }

  /** The sidecar has this batch's report. */
  acknowledged(batch: string): void {
    if (this.large?.batch !== batch) return;
    this.context.chores.add(this.tellLargeClip(this.large.clip));
    this.large = null;
  }

  clear(): void {
    this.wanted.clear();
  }

  /**
   * What the run has just read of a MIDI clip, which the agent's next plan can then assume. Live
   * may still be at work on an audio clip.
   */
  private tellWhatIsAtHand(id: number): Set<string> {
    const { live, watches } = this.context;
    const isMidi = live.isAtHand(id, "is_audio_clip") && !live.get(id, "is_audio_clip");
    if (!isMidi || !live.exists(id)) return new Set();
    const names = Object.keys(liveClass("Clip").members).filter(
      (name) => name !== "notes" && live.isAtHand(id, name),
    );
    watches.tell(id, "class", "Clip");
    watches.tell(id, "path", live.path(id));
    for (const name of names) fresh(this.context, id, name);
    if (names.includes("name")) watches.observe(id, "name", live.member(id, "name"));
    if (live.isAtHand(id, "notes") && allNotes(live, id).length <= MANY_NOTES) {
      watches.tellNotes(id, allNotes(live, id));
      names.push("notes", "notes_digest", "notes_ids");
    }
    return new Set([...names, "path"]);
  }

  /** A write of many notes spans turns, so the rest of the clip is no longer at hand. */
  private *tellLargeClip(clip: number): Work {
    const { live, watches, observedNotes } = this.context;
    if (live.turn.elapsedMs > 1) yield 0;
    const notes = observedNotes.current(clip);
    if (!notes || notes.length > NOTES_PER_TURN) return;
    for (const name of liveClass("Clip").content)
      if (name !== "notes") fresh(this.context, clip, name);
    watches.tellNotes(clip, notes);
  }
}
