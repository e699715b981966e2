// One Looper, as far as Live shows it.

import { Stop } from "../link/protocol";
import type { Live } from "../live/api";
import { FOLLOWS_AUTOMATION } from "../live/constants";
import type { Borrowed } from "../stored/borrowed";

export const [STOP, RECORD, PLAY, OVERDUB] = [0, 1, 2, 3];
/** The function that leads to each. */
export const STATES = ["stop", "record", "play", "overdub"];

export class Looper {
  private readonly controls = new Map<unknown, number>();

  constructor(
    private readonly live: Live,
    private readonly borrowed: Borrowed,
    readonly id: number,
  ) {}

  /** A parameter by its original name, which a user cannot change. */
  control(name: string): number {
    const { live, controls } = this;
    if (!controls.has(name))
      for (const id of live.ids(this.id, "parameters").slice(controls.size)) {
        controls.set(live.get(id, "original_name"), id);
        if (controls.has(name)) break;
      }
    const found = controls.get(name);
    if (!found) throw new Stop("UNKNOWN_LOOPER", `This Looper has no ${name} parameter.`);
    return found;
  }

  setting(name: string): number {
    return this.live.number(this.control(name), "value");
  }

  get state(): number {
    return this.setting("State");
  }

  get track(): number {
    let id = this.id;
    while (this.live.classOf(id) !== "Track") id = this.live.number(id, "canonical_parent");
    return id;
  }

  /** Its track's. */
  get name(): string {
    return String(this.live.get(this.track, "name"));
  }

  /** 0.5 is half speed. */
  get speed(): number {
    return 2 ** (this.setting("Speed") / 12);
  }

  /** Beats of the loop for each beat of the song. */
  get rate(): number {
    const { live } = this;
    const follows = this.setting("Tempo Control") > 0;
    const tempo = follows ? 1 : live.number(this.id, "tempo") / live.number(live.song, "tempo");
    return tempo * this.speed;
  }

  /** Change a setting for a moment. The function that this gives puts it back. */
  borrow(name: string, value: number): () => void {
    const putBack = this.borrowed.set(this.control(name), "value", value);
    if (this.setting(name) === value) return putBack;
    putBack();
    throw this.fixed(name);
  }

  requireFree(name: string): void {
    const control = this.control(name);
    const isAutomated = this.live.get(control, "automation_state") === FOLLOWS_AUTOMATION;
    if (isAutomated || !this.live.get(control, "is_enabled")) throw this.fixed(name);
  }

  private fixed(name: string): Stop {
    return new Stop("CANNOT_HAND_OVER", `The Looper's ${name} is automated or mapped to a macro.`);
  }
}
