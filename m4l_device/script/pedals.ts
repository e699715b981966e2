// Footswitches. Live can map only parameters that automation, macros and the API can reach too,
// so a pedal's press counts only while Pedal is on and nothing else drives the parameter.

import type { Live } from "./live";

/** A bouncing contact or a repeating pedal gives one press, however long it goes on. */
const QUIET_MS = 300;
const NAMES: Record<string, string> = {
  confirm: "Pedal Confirm",
  reject: "Pedal Reject",
  keep: "Pedal Keep",
};

export class Pedals {
  on = false;
  private readonly heardAt = new Map<string, number>();

  /** Whether this message starts a new press. */
  hear(button: string): boolean {
    const now = Date.now();
    const quiet = now - (this.heardAt.get(button) ?? 0) >= QUIET_MS;
    this.heardAt.set(button, now);
    return this.on && quiet;
  }

  isUnderfoot(live: Live, button: string): boolean {
    const parameters = live.ids(live.device, "parameters");
    const parameter = parameters.find((id) => live.get(id, "name") === NAMES[button]);
    if (!parameter) return false;
    return (
      live.get(parameter, "automation_state") === 0 && live.get(parameter, "is_enabled") === true
    );
  }
}
