// Exporting a loop. A file may begin at the loop's top or at the Looper's playhead, and nobody has
// recorded which. So a loop that is to be handed over is exported at its top, where both agree.

import { type CallStep, Stop } from "../link/protocol";
import { fresh } from "../running/checks";
import { resolveWrite } from "../running/resolved-writes";
import { Selection } from "../running/selection";
import { msIn } from "../timing/song-clock";
import type { Work } from "../turns/work";
import { lostPhase } from "./handover";
import { CLEAR_MS, sayFromTop, sayWaiting } from "./handovers";
import type { Take } from "./take";

/** Nobody has recorded how long Live may take to make the clip. */
const EXPORT_MS = 60_000;
/** How soon a take notices that its Looper has changed. */
export const POLL_MS = 50;
/** Time for eight Loopers to get ready, so that at the top each has only its one call to make. */
const READY_MS = 150;
/** Timers are late and never early. */
const EARLY_MS = 4;

/** Returns shortly before the top, with its time in Unix milliseconds, or 0 if that is unknown. */
export function* nearTop(take: Take): Work<number> {
  const { context, looper } = take;
  for (let said = false; yield* take.awaitLoop(); said = true) {
    take.requireStillWanted();
    const phase = context.loops.phase(looper.id);
    if (!phase) {
      if (take.inPhase) throw lostPhase();
      sayFromTop(context, looper);
      return 0;
    }
    const { beats, position, now } = phase;
    const left = msIn(beats - position, now.tempo);
    if (left >= CLEAR_MS && left <= READY_MS && context.handovers.addingTracks === 0) {
      context.handovers.exportAt = Math.max(context.handovers.exportAt, now.at + left);
      return now.at + left;
    }
    if (!said) sayWaiting(context, `${looper.name} is handed over as its loop ends`);
    yield* take.rest();
  }
  throw new Stop("LOOPER_EMPTY", "The Looper has been cleared.");
}

/** Gives the clip. Live itself refuses a slot that has been filled since it was chosen. */
export function* exportTo(take: Take, slot: number, top: number, plays: boolean): Work<number> {
  const { context, run, looper, index } = take;
  const { live, judge, fingerprints } = context;
  const name = "export_to_clip_slot";
  const step: CallStep = { op: "call", on: looper.id, name, args: [{ id: slot }] };
  const write = resolveWrite(context, step, {}, undefined);
  const selection = Selection.around(live, step, write);
  const hasSpeed = plays && looper.setting("Speed") !== 0;
  judge.claimed.add(slot);
  try {
    while (Date.now() < top - EARLY_MS) yield Math.min(POLL_MS, top - EARLY_MS - Date.now());
    run.requireReady(index);
    if (top && live.get(slot, "clip") !== 0)
      throw new Stop("SLOT_NOT_EMPTY", "The take's slot has just been filled.");
    // Nobody knows whether Speed goes into the file. At 0 it makes no difference.
    const borrowedAt = Date.now();
    const putBack = hasSpeed ? looper.borrow("Speed", 0) : null;
    if (run.report.wrote.at(-1) !== index) run.report.wrote.push(index);
    const calledAt = Date.now();
    const isRefused = live.call(looper.id, name, ["id", slot]) === null;
    putBack?.();
    if (putBack) context.loops.noteFullSpeed(looper.id, Date.now() - borrowedAt);
    if (isRefused && live.get(take.track, "arm"))
      throw new Stop("TRACK_ARMED", "The takes track is armed.");
    if (isRefused) throw new Stop("LIVE_REFUSED", `Live refused the export. ${write.effects.hint}`);
    if (!top) selection?.putBack();
    // The other Loopers' exports come first.
    yield top ? 2 * EARLY_MS : 0;
    context.log.note({ what: "export", looper: looper.id }, calledAt);

    let clip = 0;
    const late = new Stop("NO_CLIP_YET", "Live took the export, and may still make the clip.");
    const attempt = () => {
      clip = Number(fresh(context, slot, "clip"));
      if (!clip) selection?.note();
      return clip ? null : late;
    };
    yield* run.until(EXPORT_MS, attempt, plays);
    selection?.putBackFrom(clip, slot);
    fingerprints.takes.add(clip);
    run.made.add(clip, index, false);
    return clip;
  } finally {
    judge.claimed.delete(slot);
  }
}
