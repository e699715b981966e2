// A launch that Live could not take back stays on the device until a beat before its line, so that
// Reject still stops it. Any other goes to Live at once, where no stall can make it late.

import type { Context } from "../context";
import { asStop, type Hold, type Step, Stop, type WaitStep } from "../link/protocol";
import { STOPPING } from "../live/constants";
import { resolve } from "../running/values";
import { turnIsFull, type Work } from "../turns/work";
import { type ByHand, TracksSeen } from "./by-hand";
import { launchGrid, MISSED_MS, TOO_NEAR_MS } from "./grids";
import { letPass, lineBeyond, msForCalls, msTo, noticeFor, noticeOn } from "./notice";
import { beatsIn } from "./song-clock";
import type { Line, Timing } from "./timing";
import { playingRows, playsArrangement, playsOtherScene, rowOn, trackOf, tracksOf } from "./tracks";

const LEAD_BEATS = 1;
/** By then Live shows what began on a line, follow actions included. */
const SETTLED_BEATS = 0.25;
/** In a very large Set, the tracks that there was no time for are taken to allow a withdrawal. */
const LONGEST_LOOK_MS = 15;

/** A later launch must reach Live after the held one, so only one is held at a time. */
const holding = new WeakSet<Context>();

/** For a wait that ends a beat before a launch: notes its tracks once the last bar has begun. */
export function* approach(
  timing: Timing,
  steps: Step[],
  index: number,
  until: (beatsLeft: number) => Work<Line>,
): Work {
  const { live } = timing.context;
  const held = steps
    .flatMap((step) => (step.op === "wait" && step.until.kind === "hold" ? [step.until] : []))
    .find(({ step }) => step === index);
  if (!held || (steps[index] as WaitStep).early !== LEAD_BEATS) return;
  const grid = launchGrid(live);
  const bars = grid && "bars" in grid ? grid.bars : 1;
  const line = yield* until(bars * timing.now().barLength - SETTLED_BEATS);
  const seen = new TracksSeen(timing);
  const ids = held.targets.map(({ id }) => resolve(id, timing.run.report.results));
  for (const track of new Set(ids.flatMap((id) => tracksOf(live, id)))) {
    if (turnIsFull(live)) yield 0;
    if (timing.toBars(line.bars) <= LEAD_BEATS) break;
    if (live.exists(track) && !live.get(track, "is_foldable")) seen.noteQueue(track);
  }
  timing.tracksSeen.set(index, seen);
}

/** Gives the line, or a later one if that can no longer be met. */
export function* hold(timing: Timing, steps: Step[], index: number): Work<Line> {
  const { context, run, launches } = timing;
  const { step, targets } = (steps[index] as WaitStep).until as Hold;
  const notice = noticeOn(context, steps, step);
  const ids = targets.map(({ id }) => resolve(id, run.report.results));
  const line = timing.lineOf(step);
  if (line.after) yield* letPass(timing, line.after);
  // Only a launch takes the rest of its moment along to a later line.
  if (ids.length === 0) {
    // What has gone to Live before it was given the notice for both.
    const own = launches.hasGiven ? TOO_NEAR_MS + msForCalls(context, 1) : notice;
    const met = yield* stillAhead(timing, { ...line }, own);
    if (met.bars !== line.bars) context.say("Waiting: Record begins on the next line", "waiting");
    return met;
  }
  const seen = timing.tracksSeen.get(step);
  if (seen) {
    const byHand = yield* stillWanted(timing, ids, line, seen);
    return { ...(yield* stillAhead(timing, line, notice)), byHand };
  }
  const isFar = timing.now().playing && timing.toBars(line.bars) > LEAD_BEATS;
  if (!isFar || holding.has(context) || !(yield* launches.wouldStay(ids, LONGEST_LOOK_MS)))
    return yield* stillAhead(timing, line, notice);
  holding.add(context);
  try {
    return yield* held(timing, ids, line, notice);
  } catch (halt) {
    // The run's end may wait for an export, and a Looper must not stop meanwhile.
    if (asStop(halt).code !== "OVERTAKEN") launches.withdrawPresses();
    throw halt;
  } finally {
    holding.delete(context);
  }
}

function* held(timing: Timing, ids: number[], line: Line, notice: number): Work<Line> {
  const { live, clock, takesTracks } = timing.context;
  const seen = new TracksSeen(timing);
  const began = timing.now().beats;
  const due: number[] = [];
  let hasOwnGrid = false;
  for (const id of ids) {
    const isSlot = live.classOf(id) === "ClipSlot";
    const own = trackOf(live, id);
    for (const track of tracksOf(live, id)) {
      if (turnIsFull(live)) yield 0;
      // In a very large Set, looking must not make the launch late.
      if (!own && timing.toBars(line.bars) <= LEAD_BEATS) break;
      if (!live.exists(track) || live.get(track, "is_foldable")) continue;
      const row = rowOn(live, id, track);
      if (row === null) continue;
      const slot = live.ids(track, "clip_slots")[row];
      const clip = slot && (line.byLive || !isSlot) ? live.number(slot, "clip") : 0;
      const setting = clip && live.number(clip, "launch_quantization");
      const grid = setting ? launchGrid(live, setting) : undefined;
      const beats = grid ? clock.lineAfter(grid) : timing.now().beats;
      due.push(setting ? timing.lineAt(beats).bars : line.bars);
      hasOwnGrid ||= isSlot && setting > 0;
      if (turnIsFull(live)) yield 0;
      if (live.exists(track)) seen.note(track);
    }
  }
  // No scene reaches these, but a cue that starts a song stops them.
  for (const track of takesTracks) {
    if (turnIsFull(live)) yield 0;
    if (live.exists(track)) seen.note(track);
  }
  const first = due.length > 0 ? Math.min(...due) : line.bars;
  // The second look takes up to half as long as the first, and must not use up the lead.
  const lookBeats = Math.min((timing.now().beats - began) / 2, LEAD_BEATS);
  const callBeats = beatsIn(notice - noticeFor(timing.context, 0), timing.now().tempo);
  yield* timing.until(() => timing.toBars(first), LEAD_BEATS + lookBeats + callBeats);
  const byHand = yield* stillWanted(timing, ids, line, seen);
  return {
    ...(hasOwnGrid ? { ...line, onGrid: false } : yield* stillAhead(timing, line, notice)),
    byHand,
  };
}

/**
 * Gives what the launch must leave alone. It gives way whole where nothing is left of it, or where
 * it cannot leave a track alone.
 */
function* stillWanted(timing: Timing, ids: number[], line: Line, seen: TracksSeen): Work<ByHand[]> {
  const { live } = timing.context;
  const left = Math.abs(msTo(timing, line));
  const byHand = yield* seen.changesByHand(Math.max(LONGEST_LOOK_MS, left / 2));
  if (byHand.length === 0) return byHand;
  const isTaken = (id: number) =>
    byHand.some(({ track, row }) => track === trackOf(live, id) && row !== rowOn(live, id, track));
  if (ids.every(isTaken) || (yield* sceneIsReplaced(timing, ids, byHand, seen.linePassed())))
    throw new Stop("OVERTAKEN", "Another launch or stop took its place.");
  for (const { track, waits } of byHand) {
    const reaches = (id: number) => !trackOf(live, id) && rowOn(live, id, track) !== null;
    if (waits || !ids.some(reaches) || timing.launches.canCarryOn(track)) continue;
    const what = playsArrangement(live, track) ? "play the Arrangement" : "record";
    throw new Stop("OVERTAKEN", `${live.get(track, "name")} has begun to ${what} since.`);
  }
  return byHand;
}

/** Had Live held the launch, another scene or Stop All Clips would have replaced all of it. */
function* sceneIsReplaced(timing: Timing, ids: number[], byHand: ByHand[], linePassed: boolean) {
  const { live } = timing.context;
  const scenes = live.ids(live.song, "scenes");
  if (!ids.some((id) => scenes.includes(id))) return false;
  const isOther = (scene = 0) => scene && !ids.includes(scene) && live.get(scene, "is_triggered");
  if (byHand.some(({ row }) => isOther(scenes[row]))) return true;
  const stopped = byHand.flatMap(({ track, row }) => (row === STOPPING ? [track] : []));
  const begun = byHand.flatMap(({ row, waits }) => (linePassed && !waits ? [row] : []));
  if (stopped.length + begun.length === 0) return false;
  const rows = yield* playingRows(live);
  const fallsSilent = ([track, row]: [number, number]) => row < 0 || stopped.includes(track);
  const allStop = stopped.length === byHand.length && [...rows].every(fallsSilent);
  return allStop || (yield* playsOtherScene(live, rows, ids, begun));
}

function* stillAhead(timing: Timing, line: Line, notice: number): Work<Line> {
  const { live, clock } = timing.context;
  const isMissed = msTo(timing, line) < (line.onGrid ? notice : -MISSED_MS);
  if (!timing.now().playing || !isMissed || (line.byLive && !line.onGrid)) return { ...line };
  const grid = (line.onGrid && launchGrid(live)) || { bars: 1 };
  // What goes with the launch has the same line, and moves with it.
  const { after } = Object.assign(line, lineBeyond(timing, line, grid));
  yield* letPass(timing, after as Line);
  return { ...Object.assign(line, timing.lineAt(clock.lineAfter(grid))) };
}
