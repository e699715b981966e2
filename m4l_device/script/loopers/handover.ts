// From a Looper to the clip of its loop, without a gap or a doubling.

import type { Context } from "../context";
import { asStop, type KeepStep, Stop } from "../link/protocol";
import { STOPS_SONG } from "../live/constants";
import { liveClass } from "../live/members";
import { beatsIn, modulo, msIn } from "../timing/song-clock";
import type { Work } from "../turns/work";
import { sayFromTop } from "./handovers";
import { effectsToCopy } from "./layers";
import { LacksEffects, type Level, levelOf, requireSameSettings } from "./level";
import { requireNoListener } from "./listening-tracks";
import { type Looper, PLAY, STOP } from "./looper";
import { isWhole } from "./looper-grid";
import type { Take } from "./take";

/** As clips and Loopers count their grids. */
const [NONE, ONE_BAR, EIGHTH, SIXTEENTH] = [1, 5, 10, 12];
const REPITCH = 3;
/** A launch needs this long before its grid line. */
const MARGIN_MS = 60;
/** If the Looper's stop does not wait for the grid, this is the gap. */
const LEAD_MS = 14;
/** More would make each other late. In phase, a later line sounds the same. */
const MOST_AT_ONCE = 2;
const POLL_MS = 3;
const SETTLE_MS = 2000;
const SAME_BEATS = 0.002;
/** Readings of two playheads may differ by a buffer. A clip further off began on another line. */
const OFF_BEATS = 0.12;

interface Marker {
  beat_time: number;
  sample_time: number;
}

export const CLEARS = String(liveClass("LooperDevice").functions.clear?.word);

/** Before the performer is asked. A track that is yet to be made or chosen is tested later. */
export function* requireAllCarried(context: Context, { loops }: KeepStep): Work {
  for (const { on, track } of loops) {
    if (typeof on !== "number" || typeof track.id !== "number") continue;
    if (context.live.number(track.id, "playing_slot_index") >= 0) continue;
    const level = yield* requireCarried(context, context.loops.looper(on), track.id);
    yield* requireSameSettings(context.live, level, track.id);
  }
}

export function* requireCarried(context: Context, looper: Looper, track: number): Work<Level> {
  if (!context.readings.hasTimeFor({ objects: 4 })) yield 0;
  if (looper.setting("Reverse"))
    throw new Stop("CANNOT_HAND_OVER", "The Looper plays in Reverse, which a clip cannot.");
  const level = yield* levelOf(context, looper, track);
  yield* requireNoListener(context, looper, level.apart);
  if (!context.readings.hasTimeFor({ objects: 4 })) yield 0;
  looper.requireFree("Quantization");
  if (looper.setting("Speed")) looper.requireFree("Speed");
  if (looper.setting("Song Control") === STOPS_SONG) looper.requireFree("Song Control");
  return level;
}

/** For check_rig: why a handover to this track would only keep, as the Set is now. */
export function* handoverFault(
  context: Context,
  looper: number,
  track: number,
): Work<string | null> {
  try {
    if (!track) return null;
    const level = yield* requireCarried(context, context.loops.looper(looper), track);
    yield* requireSameSettings(context.live, level, track);
    return null;
  } catch (thrown) {
    if (!(thrown instanceof LacksEffects)) return asStop(thrown).message;
    const copied = yield* effectsToCopy(context.live, context.loops.looper(looper));
    const orArm = " If that track has no effects of its own, arming Keep again does so.";
    return `${thrown.message} Copy that there in Live.${copied.length > 0 ? orArm : ""}`;
  }
}

/** Have the clip loop at the Looper's speed and pitch. Gives its length in beats. */
export function* fitClip({ context, run, looper, clip }: Take): Work<number> {
  const { live } = context;
  const wasWarped = live.get(clip, "warping");
  for (const member of ["warping", "looping"]) {
    if (live.get(clip, member)) continue;
    live.set(clip, member, true);
    yield* run.until(SETTLE_MS, () => (live.get(clip, member) ? null : unfit("loop")));
  }
  if (live.get(clip, "warp_mode") !== REPITCH) live.set(clip, "warp_mode", REPITCH);
  const seconds = live.number(clip, "sample_length") / live.number(clip, "sample_rate");
  const length = live.number(clip, "length");
  const recorded = wasWarped ? length : (seconds * live.number(looper.id, "tempo")) / 60;
  const beats = recorded / looper.rate;
  if (Math.abs(beats - length) <= SAME_BEATS) return length;

  // The last marker that Live lists is a hidden one.
  const shown = () => (live.get(clip, "warp_markers") as Marker[]).slice(0, -1);
  for (const { beat_time } of shown().slice(1)) live.call(clip, "remove_warp_marker", [beat_time]);
  live.call(clip, "add_warp_marker", [{ beat_time: beats, sample_time: seconds }]);
  const isAt = (time?: number) => Math.abs(Number(time) - beats) <= SAME_BEATS;
  // Adding a marker did nothing, and gave no error (Producer Pal, Live 12.4.3).
  if (!isAt(shown()[1]?.beat_time)) throw unfit("follow the Looper's Speed");
  for (const member of ["loop_end", "end_marker"]) live.set(clip, member, beats);
  if (!isAt(live.number(clip, "length"))) throw unfit("follow the Looper's Speed");
  return beats;
}

export function* switchOver(take: Take, beats: number): Work {
  const { handovers, loops } = take.context;
  while (handovers.switching >= MOST_AT_ONCE && loops.phase(take.looper.id)) yield POLL_MS * 10;
  handovers.switching++;
  try {
    yield* launchAndStop(take, beats);
  } finally {
    handovers.switching--;
  }
}

/**
 * In phase, any line will do, so it is the next eighth: those lie alike however Live counts its
 * bars. Otherwise the clip starts from its top on the next bar.
 */
function* launchAndStop(take: Take, beats: number): Work {
  const { context, run, looper, clip, kept } = take;
  const { live, clock, loops } = context;
  const wasPlaying = looper.state === PLAY;
  const isFine = clock.now().denominator > 8;
  const [grid, step] = isFine ? [SIXTEENTH, { beats: 0.25 }] : [EIGHTH, { beats: 0.5 }];
  const msTo = (line: number) => msIn(line - clock.now().beats, clock.now().tempo);
  const nextLine = () => clock.lineAfter(step);
  yield 0;
  if (clock.now().moving && msTo(nextLine()) < MARGIN_MS) yield msTo(nextLine()) + POLL_MS;
  take.requireUnchanged();
  take.requireStillWanted();
  // A file that was not exported at the top may begin anywhere.
  const followed = context.handovers.fromTop.has(looper.id) ? null : loops.phase(looper.id);
  // The export tells the loop's true length, which the device could only work out.
  const phase = followed && isWhole(followed.beats, beats) ? followed : null;
  if (!phase && take.inPhase) throw lostPhase();
  if (!phase) sayFromTop(context, looper);
  const { playing } = clock.now();
  // With the transport stopped, the clip starts it at once.
  const line = playing ? nextLine() : clock.now().beats;
  const top = phase ? phase.now.beats - phase.position : 0;
  const offset = phase ? modulo(line - top + SAME_BEATS, beats) - SAME_BEATS : 0;
  const putBack = [clock.hold()];
  let isStopped = false;
  const stopLooper = (quantization: number) => {
    if (looper.setting("Song Control") === STOPS_SONG)
      putBack.push(looper.borrow("Song Control", 0));
    putBack.push(looper.borrow("Quantization", quantization));
    live.call(looper.id, "stop", []);
    isStopped = true;
  };
  const requireUnmuted = () => {
    const fader = live.number(live.number(take.track, "mixer_device"), "volume");
    if (live.get(take.track, "mute") || !live.get(fader, "value"))
      throw new Stop("TRACK_SILENT", "The takes track was muted or turned down.");
  };
  const lend = (member: string, value: number) => {
    putBack.push(context.borrowed.set(clip, member, value));
    if (Math.abs(live.number(clip, member) - value) > SAME_BEATS) throw unfit("start in time");
  };
  try {
    lend("launch_quantization", phase ? grid : ONE_BAR);
    if (offset > SAME_BEATS) lend("start_marker", offset);
    yield* take.call(take.slot, "fire");
    const isOnTime = phase !== null && msTo(line) > LEAD_MS;
    const patience = msIn(2 * clock.now().barLength, clock.now().tempo) + SETTLE_MS;
    // Only the time that we waited counts, as Live may have stalled.
    for (let waited = 0, wasFired = false; !take.is("playing_slot_index"); ) {
      const isFired = take.is("fired_slot_index");
      const isOvertaken = !isFired && (wasFired || waited > MARGIN_MS * 4);
      wasFired ||= isFired;
      if (playing && !clock.now().playing) throw new Stop("OVERTAKEN", "The transport stopped.");
      if (isOvertaken) throw new Stop("OVERTAKEN", "Another launch or stop took the clip's place.");
      if (waited > patience)
        throw new Stop("NOT_APPLIED", "The clip did not start. Is Live's audio engine on?");
      if (!isStopped) take.requireUnchanged();
      const left = msTo(line);
      // On the same line of Live's own grid, the two change over to the sample.
      if (isOnTime && isFired && !isStopped && left <= LEAD_MS && left > POLL_MS) {
        requireUnmuted();
        stopLooper(grid);
      }
      const isNearLine = -msTo(clock.lineBefore(step)) < MARGIN_MS || !clock.now().moving;
      const ahead = msTo(nextLine()) - (isOnTime && left > LEAD_MS ? LEAD_MS - 1 : -1);
      const rest = isNearLine ? POLL_MS : Math.max(1, ahead);
      waited += rest;
      yield rest;
    }
    if (wasPlaying && !isStopped) {
      take.requireUnchanged();
      requireUnmuted();
    }
    // A stop that reached Live just after the line would wait for the next.
    if (wasPlaying) stopLooper(NONE);
    const now = clock.now();
    const position = live.number(clip, "playing_position");
    const due = phase && !playing ? beatsIn(now.at - phase.now.at, now.tempo) + line : now.beats;
    const behind = modulo(due - top - position + beats / 2, beats) - beats / 2;
    if (phase && Math.abs(behind) > OFF_BEATS) live.call(clip, "move_playing_pos", [behind]);
    const began = phase ? now.beats - line : Math.min(position, beatsIn(SETTLE_MS, now.tempo));
    kept.launch = { songTime: now.time - began, offset: Math.max(0, offset), inPhase: !!phase };
    const goesOn = new Stop("NOT_APPLIED", "The Looper did not stop.");
    yield* run.until(SETTLE_MS, () => (looper.state === STOP ? null : goesOn));
    kept.stopped = true;
  } catch (thrown) {
    // The Looper goes on alone, as it did before.
    if (!kept.launch && live.exists(take.slot) && live.exists(looper.id)) {
      if (take.is("playing_slot_index") || take.is("fired_slot_index"))
        live.call(take.track, "stop_all_clips", [0]);
      if (isStopped && clock.now().playing && !take.songHasEnded) live.call(looper.id, "play", []);
    }
    throw thrown;
  } finally {
    for (const undo of putBack.reverse()) undo();
  }
}

export function lostPhase(): Stop {
  return new Stop("CANNOT_HAND_OVER", "The loop's position is no longer known. Plan it again.");
}

function unfit(what: string): Stop {
  return new Stop("CANNOT_HAND_OVER", `Live would not let the clip ${what}.`);
}
