// What a result will say of the objects that its batch made or changed. It is read for the turn in
// which the report goes out, which spares the sidecar a trip.

import type { Context } from "../context";
import type { Ref, Report, Shape, Want } from "../link/protocol";
import { liveClass } from "../live/members";
import { allNotes } from "../live/notes";
import { MANY_NOTES } from "../live/observed-notes";
import { fresh } from "../running/checks";

export class Descriptions {
  private readonly wanted = new Map<string, [on: Ref, shape: Shape][]>();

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
      const told = this.tellWhatIsAtHand(object);
      const left = Object.entries(shape).filter(([member]) => !told.has(member));
      const { name, ...rest } = Object.fromEntries(left);
      const wants: Want[] = [[object, rest, false]];
      // The agent's next plan most likely names the object, and then needs no trip for that.
      return name === undefined ? wants : [...wants, [object, { name }, true]];
    });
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
    const hasNotes = live.isAtHand(id, "notes") && allNotes(live, id).length <= MANY_NOTES;
    const names = Object.keys(liveClass("Clip").members).filter((name) =>
      name.startsWith("notes") ? hasNotes : live.isAtHand(id, name),
    );
    watches.tell(id, "class", "Clip");
    watches.tell(id, "path", live.path(id));
    for (const name of names) fresh(this.context, id, name);
    if (names.includes("name")) watches.observe(id, "name", live.member(id, "name"));
    return new Set([...names, "path"]);
  }
}
