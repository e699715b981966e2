// The script's `Task` class.

import type { Box } from "./box";
import { cancel, schedule, type Timer } from "./timers";

/** Max 9.0 keeps a Task until `freepeer`, so `alive` counts those not yet freed. */
export function defineTask(box: Box, count: { alive: number }): unknown {
  return class Task {
    interval = 500;
    #timer: Timer | undefined;
    #freed = false;
    readonly #run: () => void;

    constructor(callback: (...args: unknown[]) => void, self?: unknown, args: unknown[] = []) {
      if (typeof callback !== "function") throw new Error("a Task needs a function");
      this.#run = () => box.guard(() => callback.apply(self, args));
      count.alive += 1;
      Object.seal(this);
    }

    schedule(delayMs = 0): void {
      this.#after(delayMs, this.#run);
    }

    repeat(times = -1, delayMs = 0): void {
      this.#after(delayMs, () => {
        if (times !== 1) this.repeat(times - 1, this.interval);
        this.#run();
      });
    }

    execute(): void {
      this.#run();
    }

    cancel(): void {
      cancel(this.#timer);
    }

    freepeer(): void {
      this.cancel();
      if (!this.#freed) count.alive -= 1;
      this.#freed = true;
    }

    #after(delayMs: number, run: () => void): void {
      if (this.#freed) throw new Error("this Task was freed");
      if (!Number.isFinite(delayMs)) throw new Error(`a Task cannot wait ${delayMs} ms`);
      this.cancel();
      this.#timer = schedule("task", box.instance, Math.max(0, delayMs), run);
    }
  };
}
