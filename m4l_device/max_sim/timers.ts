// Max's clock and its low-priority queue. The host decides when a due timer gets its turn.

/** Tasks are apart from the rest because they may stall while the audio engine is off. */
export type Queue = "task" | "other";

export interface Timer {
  readonly owner: object;
  readonly due: number;
  readonly run: () => void;
}

const queues: Record<Queue, Set<Timer>> = { task: new Set(), other: new Set() };
let shift = 0;

export function setClock(unixMs: number): void {
  shift = unixMs - performance.now();
}

export function now(): number {
  return performance.now() + shift;
}

export function schedule(queue: Queue, owner: object, delayMs: number, run: () => void): Timer {
  const timer = { owner, due: now() + delayMs, run };
  queues[queue].add(timer);
  return timer;
}

export function cancel(timer: Timer | undefined): void {
  if (timer) for (const queue of Object.values(queues)) queue.delete(timer);
}

export function cancelAll(owner: object): void {
  for (const timer of [...queues.task, ...queues.other]) if (timer.owner === owner) cancel(timer);
}

export function earliest(queue: Queue): Timer | undefined {
  let first: Timer | undefined;
  for (const timer of queues[queue]) if (!first || timer.due < first.due) first = timer;
  return first;
}

export function runEarliest(queue: Queue): void {
  const timer = earliest(queue);
  cancel(timer);
  timer?.run();
}
