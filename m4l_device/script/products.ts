// What one run has made, and which of it Sidestage may later remove without a press.

import type { Context } from "./context";
import type { Act } from "./judge";
import type { Report } from "./protocol";
import { resting, type Work } from "./work";

/** Elsewhere, such as in the selection, an object can appear without being new. */
const OWNING = /^(tracks|return_tracks|scenes|cue_points|clip|arrangement_clips|devices)$/;

interface Product {
  step: number;
  turn: number;
  /** It appeared within the call. What appears later may be the musician's. */
  certain: boolean;
}

export class Products {
  /** After a destroying step, a copy may be all that is left of the musician's work. */
  destroyed = false;
  private readonly made = new Map<number, Product>();

  constructor(
    private readonly context: Context,
    private readonly report: Report,
  ) {}

  add(id: number, member: string, product: Product): void {
    this.made.set(id, { ...product, certain: product.certain && OWNING.test(member) });
  }

  turnOf(id: number): number | undefined {
    return this.made.get(id)?.turn;
  }

  /** Scratch objects, made and removed in one turn, were never the musician's to lose. */
  removesScratch(act: Act, turn: number): boolean {
    if (!act.effects.rules?.some((rule) => rule.startsWith("removes"))) return false;
    const victim = act.name === "remove_notes_by_id" ? act.id : this.context.judge.operand(act);
    const made = this.made.get(victim);
    return made?.turn === turn && made.certain && !this.context.prints.takes.has(victim);
  }

  /** Asking Live about a deleted object prints an error, so what the run deletes is forgotten. */
  forget(id: number): void {
    this.made.delete(id);
  }

  /** Take the fingerprints that are still missing. `trusted` says if an object is untouched. */
  *seal(trusted: (turn: number) => boolean, notesOf: (id: number) => string | undefined): Work {
    const { live, prints, judge } = this.context;
    const left = [...this.made].filter(([, { step }]) => !(step in this.report.prints));
    const tracks = [...this.made.keys()].filter((id) => live.exists(id) && this.is(id, "Track"));
    for (const [id, { step, turn, certain }] of left) {
      if (!live.exists(id)) continue;
      if (this.is(id, "Scene")) prints.crossing.set(id, tracks);
      const notes = notesOf(id);
      const alone = left.length === 1 && this.is(id, "Clip");
      const print = alone ? prints.now(id, notes) : yield* resting(prints.of(id, notes), live);
      this.report.prints[step] = print;
      if (certain && !this.destroyed && trusted(turn)) judge.made.set(id, print);
    }
  }

  private is(id: number, className: string): boolean {
    return this.context.live.classOf(id) === className;
  }
}
