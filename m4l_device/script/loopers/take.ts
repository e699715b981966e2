// One Looper's part of a `keep` step: export its loop, and perhaps play that on and clear it.

import type { Context } from "../context";
import {
  type Argument,
  asStop,
  type KeepStep,
  type Kept,
  type Loop,
  type Makes,
  Stop,
} from "../link/protocol";
import { same } from "../live/members";
import { resolve } from "../running/values";
import { type Running, Writes } from "../running/writes";
import type { Work } from "../turns/work";
import { exportTo, nearTop, POLL_MS } from "./exporting";
import { fitClip, lostPhase, requireCarried, switchOver } from "./handover";
import { sayWaiting } from "./handovers";
import { Layers } from "./layers";
import { carryLevel, type Mix, mixOf } from "./level";
import { type Looper, RECORD, STOP } from "./looper";
import { RelayChecks } from "./relay-checks";
import type { AddScene } from "./take-slots";

const SETTLE_MS = 5000;
/** Beats. */
const PAST_THE_LINE = 0.125;

export class Take {
  readonly looper: Looper;
  readonly inPhase: boolean;
  track: number;
  slot = 0;
  clip = 0;
  kept!: Kept;
  private readonly writes: Writes;
  /** The Looper as it was exported. */
  private exported = "";
  private exportedAudio = "";
  private stateThen = STOP;
  /** The show as it was when the handover was asked for. */
  private asked = { looperRuns: false, songRuns: false, songsEnded: 0 };
  private mix: Mix = new Map();
  private endHandover = () => {};
  /** It must hear at once of a Reject, as the stop is withdrawn only once every take has ended. */
  awaitsStop = false;

  constructor(
    readonly context: Context,
    readonly run: Running,
    readonly index: number,
    private readonly step: KeepStep,
    private readonly loop: Loop,
    private readonly stomp: number,
  ) {
    this.looper = context.loops.looper(resolve(loop.on, run.report.results));
    this.track = resolve(loop.track.id, run.report.results);
    this.inPhase = step.inPhase === true;
    this.writes = new Writes(context, run);
  }

  *perform(): Work {
    const { context, step, looper } = this;
    const { live, handovers } = context;
    if (!live.exists(looper.id)) throw new Stop("GONE", "The Looper has been deleted.");
    if (!live.exists(this.track)) throw new Stop("GONE", "The takes track has been deleted.");
    const { songsEnded } = handovers;
    if (!(yield* this.awaitLoop())) return;
    const looperRuns = looper.state !== STOP;
    this.asked = { looperRuns, songRuns: !!step.play && context.clock.now().playing, songsEnded };
    // A pedal or a cue neither starts nor clears what the musician has stopped.
    let plays = step.play === true && (looperRuns || !step.optional);
    let refusal: Stop | null = null;
    let top = 0;
    try {
      try {
        if (plays) top = yield* this.prepareToPlay();
      } catch (thrown) {
        // A stomp still keeps the loop that it cannot hand over.
        if (!step.optional) throw thrown;
        this.endHandover();
        [plays, refusal] = [false, asStop(thrown)];
        if (!(yield* this.awaitLoop())) return;
      }
      yield* this.export(plays, top);
      yield* this.describe();
      context.log.noteTake(this.kept);
      if (refusal) throw refusal;
      if (plays || (step.clear && !step.play)) yield* this.goOn(plays);
    } finally {
      this.endHandover();
      this.writes.releaseClaim();
      if (this.kept) for (const listener of context.onKept) listener(this.kept, step.optional);
    }
  }

  *call(on: number, name: string, args: Argument[] = [], makes?: Makes): Work<number> {
    return Number(yield* this.writes.call(this.index, { op: "call", on, name, args, makes }));
  }

  /** Whether the track names our slot in this member. */
  is(member: "playing_slot_index" | "fired_slot_index"): boolean {
    const { live } = this.context;
    return live.ids(this.track, "clip_slots")[live.number(this.track, member)] === this.slot;
  }

  requireUnchanged(): void {
    this.run.requireReady(this.index);
    if (this.asItIs() !== this.exported)
      throw new Stop("LOOPER_CHANGED", "The Looper's State, length or Speed changed.");
    if (!this.context.live.exists(this.clip)) throw new Stop("GONE", "The clip was deleted.");
  }

  /** The clip must not bring back what has been stopped while the handover waited. */
  requireStillWanted(): void {
    const { context, looper, asked } = this;
    if (this.songHasEnded) throw new Stop("OVERTAKEN", "The next song came before the handover.");
    if (asked.songRuns && !context.clock.now().playing)
      throw new Stop("OVERTAKEN", "The transport stopped before the handover.");
    if (asked.looperRuns && looper.state === STOP)
      throw new Stop("LOOPER_CHANGED", "The Looper was stopped before the handover.");
  }

  get songHasEnded(): boolean {
    return this.context.handovers.songsEnded !== this.asked.songsEnded;
  }

  /** It began in time, so however long the music makes it wait, it does not expire. */
  *rest(): Work {
    yield* this.run.timing.run.rest(POLL_MS);
    this.run.requireReady(this.index);
  }

  private asItIs(): string {
    const { context, looper } = this;
    const mayStop = this.kept?.stopped || this.step.stopsAt;
    const state = mayStop && looper.state === STOP ? this.stateThen : looper.state;
    const settings = ["Speed", "Reverse"].map((name) => looper.setting(name));
    return `${context.loops.audio(looper.id)} ${state} ${settings}`;
  }

  /** False for an empty Looper that may be passed over. */
  *awaitLoop(): Work<boolean> {
    const { live, loops } = this.context;
    const { looper } = this;
    const look = () => loops.doing(looper.id) ?? this.run.timing.launches.stillDoing(looper);
    let said = "";
    try {
      for (let doing = look(); doing; doing = look()) {
        if (doing !== said)
          sayWaiting(this.context, `${looper.name} is ${doing}. Kept once it plays`);
        said = doing;
        loops.waitingTakes.add(this);
        yield* this.rest();
      }
    } finally {
      loops.waitingTakes.delete(this);
    }
    if (live.number(looper.id, "loop_length") > 0) return true;
    if (this.step.optional) return false;
    throw new Stop("LOOPER_EMPTY", "The Looper is empty.");
  }

  /** Ends shortly before the loop's top, and gives its time as `nearTop` does. */
  private *prepareToPlay(): Work<number> {
    const { context, looper, track: first } = this;
    const { handovers } = context;
    if (this.inPhase && !context.loops.phase(looper.id)) throw lostPhase();
    const end = handovers.begin(looper.id);
    this.endHandover = () => {
      end();
      this.endHandover = () => {};
    };
    const layers = new Layers(context, this.run, this.index, looper, first);
    for (;;) {
      yield* handovers.givingWay(this.prepareTrack(layers));
      const top = yield* nearTop(this);
      // The musician may have launched an earlier take there meanwhile.
      if (layers.isIdle(this.track)) return top;
    }
  }

  private *prepareTrack(layers: Layers): Work {
    const { context, looper } = this;
    const { takeSlots, handovers } = context;
    const track = yield* layers.idleTrack();
    handovers.tracks.set(looper.id, track);
    yield* requireCarried(context, looper, track);
    this.track = track;
    this.requireUnfrozen();
    this.mix = yield* mixOf(context.live, track);
    yield* takeSlots.slot(track, this.stomp, this.addScene);
    yield* takeSlots.removeStopButtons(track, true);
    yield* layers.keepSpare(track);
  }

  private requireUnfrozen(): void {
    if (this.context.live.get(this.track, "is_frozen"))
      throw new Stop("TRACK_FROZEN", "The takes track is frozen.");
  }

  private readonly addScene: AddScene = function* (this: Take) {
    const { song } = this.context.live;
    const made = yield* this.call(song, "create_scene", [-1], {
      on: song,
      member: "scenes",
      withinMs: SETTLE_MS,
    });
    // Other takes come to share it, so it is not this one's to revert.
    this.run.made.forget(made);
    return made;
  }.bind(this);

  private *export(plays: boolean, top: number): Work {
    const { context, run, looper, track } = this;
    const { takeSlots } = context;
    this.requireUnfrozen();
    this.slot = yield* takeSlots.slot(track, this.stomp, this.addScene);
    if (plays || this.step.clear) [this.exported, this.stateThen] = [this.asItIs(), looper.state];
    this.exportedAudio = context.loops.audio(looper.id);
    const at = Math.max(top, Date.now());
    this.clip = yield* exportTo(this, this.slot, top, plays);
    run.report.results[this.index] ??= this.clip;
    const blank = { looper: "", track: "", scene: 0, name: "", file: "", beats: 0, songTime: 0 };
    this.kept = { ...blank, clip: this.clip, looperId: looper.id, at };
    run.report.kept = [...(run.report.kept ?? []), this.kept];
  }

  private *describe(): Work {
    const { context, run, looper, loop, clip, kept, track } = this;
    const { live } = context;
    while (!context.readings.hasTimeFor({ objects: 6 })) yield 0;
    kept.looper = looper.name;
    kept.track = String(live.get(track, "name"));
    kept.scene = live.ids(track, "clip_slots").indexOf(this.slot);
    kept.songTime = live.number(live.song, "current_song_time");
    const song = context.loops.songs.of(looper.id);
    const bySong = song ? `${song} ${kept.looper}` : "";
    const stem = loop.name ?? (bySong || `${kept.looper} take`);
    const name = loop.exactName ? stem : yield* context.takeSlots.nextName(track, stem);
    // The take exists, so it is named whatever has happened to the Looper or the run since.
    live.set(clip, "name", name);
    kept.name = String(live.get(clip, "name"));
    yield* run.until(SETTLE_MS, () => {
      kept.file = String(live.get(clip, "file_path") ?? "");
      kept.beats = live.number(clip, "length");
      return kept.file && kept.beats > 0 ? null : new Stop("NOT_APPLIED", "The clip has no audio.");
    });
    if (!same(live.member(clip, "name"), name, kept.name))
      throw new Stop("NOT_APPLIED", `Live named the take ${kept.name}, not ${name}.`);
  }

  /** The Looper is cleared only if the take's file has been found sound. */
  private *goOn(plays: boolean): Work {
    const { context, looper, kept } = this;
    const { live } = context;
    try {
      const objection = yield* this.checkFile(plays);
      if (objection) throw new Stop("OBJECTION", objection);
      if (plays) {
        yield* context.handovers.givingWay(requireCarried(context, looper, this.track));
        const beats = yield* fitClip(this);
        kept.beats = beats;
        yield* context.handovers.givingWay(
          carryLevel(context, looper, this.track, this.clip, this.mix),
        );
        yield* switchOver(this, beats);
      }
      if (!this.step.clear || objection === undefined) return;
      if (this.step.stopsAt) yield* this.awaitStop(this.step.stopsAt.step);
      yield 0;
      // Clear would call off a Record that waits for its line.
      if (this.run.timing.launches.records(looper)) return;
      this.requireUnchanged();
      if (looper.state !== STOP) throw new Stop("LOOPER_CHANGED", "The Looper is playing again.");
      if (plays && !(this.is("playing_slot_index") && live.get(live.song, "is_playing")))
        throw new Stop("OVERTAKEN", "The clip is no longer playing.");
      yield* this.clear();
    } catch (thrown) {
      const stop = asStop(thrown);
      // The next loop has begun, which is all that the Looper was to be cleared for.
      if (!plays && stop.code === "LOOPER_CHANGED" && looper.state === RECORD) {
        kept.cleared = true;
        return;
      }
      const fate = kept.stopped ? "not cleared" : "left alone";
      throw new Stop(stop.code, `${stop.message} The Looper was ${fate}.`);
    }
  }

  /** The objection, or null. With no sidecar a handover waits for no answer, and has undefined. */
  private *checkFile(plays: boolean): Work<string | null | undefined> {
    const { context, looper, kept, exportedAudio: audio } = this;
    const noting = function* (check: Work<string | null | undefined>) {
      const objection = yield* check;
      if (objection === null) context.fileChecks.kept.set(looper.id, { audio, take: kept });
      return objection;
    };
    const unchanged = () => this.requireUnchanged();
    const objection = yield* noting(context.fileChecks.of(kept.file, unchanged));
    if (objection !== undefined) return objection;
    if (!plays) return yield* noting(RelayChecks.of(kept.file, unchanged));
    context.chores.add(noting(RelayChecks.of(kept.file, () => {})) as Work);
    return undefined;
  }

  /** To clear it sooner would silence it before its line. */
  private *awaitStop(wait: number): Work {
    const { timing } = this.run;
    const end = timing.lineOf(wait).beats + PAST_THE_LINE;
    this.awaitsStop = true;
    yield* timing.until(() => (timing.now().playing ? end - timing.now().beats : 0));
    this.awaitsStop = false;
  }

  private *clear(): Work {
    const { live } = this.context;
    const work = this.call(this.looper.id, "clear");
    // The write may be put off to a later turn.
    for (let next = work.next(); !next.done; next = work.next()) {
      yield next.value;
      this.requireUnchanged();
    }
    this.kept.cleared = true;
    const holds = new Stop("NOT_APPLIED", "Live did not clear the Looper.");
    yield* this.run.until(SETTLE_MS, () =>
      live.get(this.looper.id, "loop_length") ? holds : null,
    );
  }
}

/** All the Loopers go at once, and one that fails stops no other. Gives the first clip. */
export function* keep(context: Context, run: Running, index: number, step: KeepStep): Work<number> {
  const stomp = context.live.turn.number;
  const takes = new Map<Loop, Take>();
  const failures: Stop[] = [];
  const each = function* (loop: Loop): Work {
    const take = new Take(context, run, index, step, loop, stomp);
    takes.set(loop, take);
    yield* take.perform();
  };
  const due = new Map(step.loops.map((loop) => [{ loop, work: each(loop) }, 0]));
  for (;;) {
    for (const [job, time] of [...due]) {
      if (time > Date.now() && !takes.get(job.loop)?.awaitsStop) continue;
      due.delete(job);
      try {
        const next = job.work.next();
        if (!next.done) due.set(job, Date.now() + next.value);
      } catch (thrown) {
        failures.push(asStop(thrown));
      }
    }
    if (due.size === 0) break;
    yield Math.max(0, Math.min(...due.values()) - Date.now());
  }
  const clip = run.report.results[index] as number | undefined;
  const [failure] = failures;
  if (failure) throw new Stop(failure.code, failure.message, clip);
  return clip ?? 0;
}
