// What the device shows. Each distinct text stays in Max's symbol table until Live quits, so
// nothing here holds a time or a running number.

import { cut, plain } from "./wording";

const PANEL = 1;
const RESULT_WIDTH = 90;
const CUE_WIDTH = 64;

const IDLE = "No request";

/** Control changes on channel 16, with numbers that the MIDI standard leaves undefined. */
const CONTROL_CHANGE = 0xbf;
const LEDS = { waiting: 102, kept: 103, failed: 104 };
/** Long enough to be seen. An LED that stayed on could not answer the next stomp. */
const LIT_MS = 2000;

export type Light = keyof typeof LEDS;

export class Panel {
  /** For the stage page, which has room for more of each. */
  readonly texts = {
    request: "",
    result: "",
    light: "",
    isOutcome: false,
    at: 0,
    takes: "",
    armed: false,
    waits: "",
  };
  private light: Light | undefined;
  private asking = false;
  private canBrake = false;
  private readonly dimmer = new Task(() => this.shine(undefined));
  private readonly shown = new Map<string, string | number>();

  link(text: string): void {
    this.send("link", "set", text);
  }

  request(line: string | null): void {
    this.texts.request = line ?? "";
    this.send("request", "set", line ?? IDLE);
    this.send("confirm", "active", Number(line !== null));
    this.send("reject", "active", Number(line !== null || this.canBrake));
    if (line === null) this.countdown("");
    this.asking = line !== null;
    this.showLeds();
  }

  /** The lines of all that Reject would stop. */
  brake(lines: string[]): void {
    this.canBrake = lines.length > 0;
    this.texts.waits = plain(lines.filter(Boolean).sort().join(", "));
    this.send("reject", "active", Number(this.canBrake || this.asking));
    this.showLeds();
  }

  countdown(seconds: number | ""): void {
    this.send("countdown", "set", seconds);
  }

  /** `isOutcome` says that an operation's report tells as much. */
  result(text: string, light?: Light, isOutcome = false): void {
    Object.assign(this.texts, {
      result: plain(text),
      light: light ?? "",
      isOutcome,
      at: Date.now(),
    });
    this.send("result", "set", cut(plain(text), RESULT_WIDTH));
    this.shine(light);
  }

  cue(text: string): void {
    this.send("cue", "set", cut(plain(text), CUE_WIDTH));
  }

  /** `count` is such as "3 of 5". */
  takes(count: string, armed: boolean): void {
    Object.assign(this.texts, { takes: count, armed });
    this.send("takes", "set", count && `${count} takes kept${armed ? "" : ". Ended"}`);
    this.send("keep", "active", Number(armed));
    this.send("end", "active", Number(armed));
  }

  mode(index: number): void {
    outlet(PANEL, "mode", "set", index);
  }

  /** Set a pedal's button back to 0, without a press. */
  lift(button: string): void {
    outlet(PANEL, `pedal${button}`, "set", 0);
  }

  private shine(light: Light | undefined): void {
    this.light = light;
    this.dimmer.cancel();
    if (light && light !== "waiting") this.dimmer.schedule(LIT_MS);
    this.showLeds();
  }

  private showLeds(): void {
    const waits = this.asking || this.canBrake;
    for (const [name, control] of Object.entries(LEDS)) {
      const value = name === this.light || (name === "waiting" && waits) ? 127 : 0;
      if (this.shown.get(name) === value) continue;
      this.shown.set(name, value);
      for (const byte of [CONTROL_CHANGE, control, value]) outlet(PANEL, "leds", byte);
    }
  }

  private send(target: string, message: string, value: string | number): void {
    if (this.shown.get(target) === value) return;
    this.shown.set(target, value);
    outlet(PANEL, target, message, value);
  }
}
