// One run's hold on musical time. It lasts from the run's first wait to its end.

import type { Context } from "../context";
import { type CallStep, type Program, type Report, Stop } from "../link/protocol";
import { resolve } from "../running/values";
import type { Work } from "../turns/work";
import type { ByHand, TracksSeen } from "./by-hand";
import { goesBack, LaterCalls } from "./later-calls";
import { GOES_AHEAD, Launches } from "./launches";
import { LeftOut } from "./left-out";
import { beatsIn, type Moment, msIn } from "./song-clock";

/** A write this much too soon is nearer the line than one in the next turn would be. */
const NEAR_MS = 2;
/** The last stretch is timed from a fresh reading. */
const APPROACH_MS = 30;
const LONGEST_REST_MS = 500;
const STANDSTILL_MS = 5000;
const STANDSTILL_LOOKS = 8;

/** What a wait gives, in played beats and bars. */
export interface Line {
  beats: number;
  bars: number;
  /** It is the next line of Live's own launch grid, or there is none to wait for. */
  byLive?: boolean;
  /** It is the first of those two. */
  onGrid?: boolean;
  /** A line that was too near, and must pass before Live is given anything for this one. */
  after?: Line;
  /** What has been launched or stopped while the launch was held. */
  byHand?: ByHand[];
}

/** What a wait needs of its run. */
export interface Resting {
  report: Report;
  /** The run's clean-ups are under way, and they wait for nothing. */
  readonly ending: boolean;
  /** Pause without holding other runs up. It may end early, and throws if the run was stopped. */
  rest(ms: number): Work;
  wake(): void;
}

export class Timing {
  readonly launches: Launches;
  readonly laterCalls: LaterCalls;
  readonly leftOut: LeftOut;
  /** By the wait that leads to a later launch, its tracks as that launch's last bar began. */
  readonly tracksSeen = new Map<number, TracksSeen>();
  private stops = 0;
  private wasPlaying = false;
  private standstill: { since: number; looks: number } | null = null;
  private releases: (() => void)[] = [];

  constructor(
    readonly context: Context,
    readonly run: Resting,
  ) {
    this.laterCalls = new LaterCalls(context);
    this.launches = new Launches(context, this.laterCalls);
    this.leftOut = new LeftOut(context.live, this.launches);
  }

  now(): Moment {
    const { clock } = this.context;
    if (this.releases.length === 0) {
      const hear = ({ playing }: Moment) => {
        this.stops += Number(this.wasPlaying && !playing);
        this.wasPlaying = playing;
        this.run.wake();
      };
      this.releases = [clock.hold(), clock.listen(hear)];
      this.wasPlaying = clock.now().playing;
    }
    return clock.now();
  }

  lineAt(beats: number): Line {
    const now = this.now();
    return { beats, bars: now.bars + (beats - now.beats) / now.barLength };
  }

  /** Now, if that wait has not ended. */
  lineOf(step: number): Line {
    return (this.run.report.results[step] as Line | undefined) ?? this.lineAt(this.now().beats);
  }

  /** In beats. A line that is counted in bars moves when the meter changes. */
  toBars(bars: number): number {
    const now = this.now();
    return (bars - now.bars) * now.barLength;
  }

  /** Rest until no more than `early` of the beats are left, and give the line. */
  *until(left: () => number, early = 0, lookEvery?: number): Work<Line> {
    for (;;) {
      const now = this.now();
      const beats = left();
      const ms = msIn(beats - early, now.tempo);
      this.context.dueWrites.note(ms);
      if (this.run.ending || ms <= NEAR_MS) return this.lineAt(now.beats + beats);
      this.requireRunning();
      const look = lookEvery ? this.msToLine(lookEvery) : LONGEST_REST_MS;
      yield* this.run.rest(Math.min(ms > 2 * APPROACH_MS ? ms - APPROACH_MS : ms, look));
      this.requireUnstopped();
    }
  }

  /** Until just after the next line of this grid, on which Live may launch or jump. */
  msToLine(beats: number): number {
    const now = this.now();
    const left = beats - (now.inBar % beats);
    return Math.min(LONGEST_REST_MS, Math.ceil(msIn(left, now.tempo)) + 1);
  }

  isNear(beats: number, ms = NEAR_MS): boolean {
    const now = this.now();
    return Math.abs(beats - now.beats) <= beatsIn(ms, now.tempo);
  }

  requireRunning(): void {
    this.requireUnstopped();
    if (!this.now().playing)
      throw new Stop("NOT_PLAYING", "The transport is stopped, so no bars go by.");
    if (this.standsStill())
      throw new Stop("NOT_APPLIED", "The song stands still. Is Live's audio engine on?");
  }

  requireUnstopped(): void {
    this.now();
    if (this.stops > 0) throw new Stop("OVERTAKEN", "The transport stopped.");
  }

  /** A stall does not count, as it leaves no time to look. */
  standsStill(): boolean {
    const { live } = this.context;
    if (this.now().moving || live.get(live.song, "is_counting_in")) this.standstill = null;
    else this.standstill ??= { since: Date.now(), looks: 0 };
    const still = this.standstill;
    return !!still && ++still.looks > STANDSTILL_LOOKS && Date.now() - still.since > STANDSTILL_MS;
  }

  /** False for a call that would undo what came after the run's own. */
  allows(program: Program, index: number): boolean {
    const { results } = this.run.report;
    const { on } = program.steps[index] as CallStep;
    if (goesBack(program, index) && this.leftOut.has(resolve(on, results))) return false;
    return this.laterCalls.allow(program, index, results);
  }

  /** Once the report has its outcome. `halt` is what the run was told to stop for. */
  end(halt: Stop | null): void {
    const { report } = this.run;
    if (halt && !report.code && this.launches.goesAhead)
      report.message = `${halt.message} That came too late. ${GOES_AHEAD.launch}`;
    this.leftOut.tell(report);
    for (const release of this.releases) release();
  }
}
