// The parts that reach Live. One set of them lasts for an epoch.

import type { Fired } from "./cues/set-list";
import { takesTracks } from "./cues/stopping-takes";
import { Fingerprints } from "./judging/fingerprint";
import { Judge } from "./judging/judge";
import { Readings } from "./judging/readings";
import type { Kept } from "./link/protocol";
import { Live } from "./live/api";
import { ObservedNotes } from "./live/observed-notes";
import { Observers } from "./live/observers";
import { Remote } from "./live/remote-script";
import { ShowLog } from "./logging/show-log";
import { FileChecks } from "./loopers/file-checks";
import { Handovers } from "./loopers/handovers";
import { Loops } from "./loopers/loops";
import { TakeSlots } from "./loopers/take-slots";
import type { Light } from "./panel/panel";
import { Watches } from "./reading/watches";
import { Borrowed } from "./stored/borrowed";
import { Store } from "./stored/store";
import { DueWrites } from "./timing/due-writes";
import { PassingChanges } from "./timing/passing-changes";
import { SongClock } from "./timing/song-clock";
import { SongControls } from "./timing/song-controls";
import { Chores } from "./turns/chores";

export class Context {
  readonly live = new Live();
  readonly observers = new Observers(this.live);
  readonly remote = new Remote(this.live);
  readonly readings: Readings;
  readonly fingerprints: Fingerprints;
  readonly judge: Judge;
  readonly watches: Watches;
  readonly clock: SongClock;
  readonly dueWrites: DueWrites;
  readonly chores: Chores;
  readonly observedNotes: ObservedNotes;
  readonly store: Store;
  readonly loops: Loops;
  readonly log: ShowLog;
  readonly takeSlots: TakeSlots = new TakeSlots(this);
  readonly handovers = new Handovers();
  readonly borrowed: Borrowed = new Borrowed(this);
  readonly songControls: SongControls = new SongControls(this);
  readonly passingChanges = new PassingChanges();
  readonly fileChecks = new FileChecks();
  /**
   * Each hears of a take as its step ends, and again if it is discarded. A stomp, a cue or a
   * performance keeps whatever the Loopers hold, so such a take is one of many.
   */
  readonly onKept: ((kept: Kept, isOneOfMany?: boolean) => void)[] = [];
  /** The song of the set list that is being played. Stomped takes are named after it. */
  songName = "";
  /** Each hears of a cue as it begins. */
  readonly onCue: ((cue: Fired) => void)[] = [];
  readonly takesTracks: Set<number> = takesTracks(this);
  /** Tells the performer what a step is waiting for. */
  say: (text: string, light: Light) => void = () => {};

  constructor(wake: () => void, wakeNow: () => void) {
    this.watches = new Watches(this.live, this.observers, wake);
    this.chores = new Chores(this.live, wake);
    this.clock = new SongClock(this.live, this.observers, this.chores, wakeNow);
    this.dueWrites = new DueWrites(this.clock);
    this.observedNotes = new ObservedNotes(this.live, this.observers, this.chores);
    this.readings = new Readings(this.live, this.observers, this.observedNotes, (id, name) =>
      this.watches.current(id, name),
    );
    this.fingerprints = new Fingerprints(this.live, this.readings, this.observedNotes);
    this.judge = new Judge(this.readings, this.fingerprints, this.remote);
    this.store = new Store(this.live, this.observers, this.chores);
    this.log = new ShowLog(this);
    this.loops = new Loops(this);
    this.chores.add(this.borrowed.takeOver());
    this.live.workedOut.set("position", () => this.clock.position());
    this.watches.onLooper = (id) => this.loops.notice(id);
  }
}
