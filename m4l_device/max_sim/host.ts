// The blocking, line-based pipe to the Python host. A line's first character says what it is.
// Standard input and output are the only pipes that a child can inherit on every system.

import { readSync, writeSync } from "node:fs";

const NEWLINE = 10;
const chunk = Buffer.allocUnsafe(1 << 16);
let unread = chunk.subarray(0, 0);
let unsent = "";

function fill(): void {
  let size = 0;
  try {
    size = readSync(0, chunk, 0, chunk.length, null);
  } catch (error) {
    // Windows reports a closed pipe as an error.
    if ((error as NodeJS.ErrnoException).code !== "EOF") throw error;
  }
  if (size === 0) process.exit(0);
  unread = chunk.subarray(0, size);
}

/** Queues a line. It leaves with the next `receive`, so a turn's output costs one write. */
export function send(line: string): void {
  unsent += `${line}\n`;
}

/** Waits for the host's next line. Max quits when the host has gone. */
export function receive(): string {
  const bytes = Buffer.from(unsent);
  unsent = "";
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(1, bytes, sent);

  const parts: Buffer[] = [];
  let end = unread.indexOf(NEWLINE);
  while (end < 0) {
    if (unread.length > 0) parts.push(Buffer.from(unread));
    fill();
    end = unread.indexOf(NEWLINE);
  }
  const last = unread.subarray(0, end);
  unread = unread.subarray(end + 1);
  return (parts.length > 0 ? Buffer.concat([...parts, last]) : last).toString();
}

export function report(event: string, ...details: unknown[]): void {
  send(`*${JSON.stringify([event, ...details])}`);
}

/** Prints on the Max console. */
export function print(text: string): void {
  report("console", text);
}

/** Something that is wrong in real Max, or that nobody has seen work there. */
export function fault(text: string): void {
  report("fault", text);
}
