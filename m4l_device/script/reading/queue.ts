// The objects that one read has yet to visit, in lines of those that are asked for the same members.

import type { Shape, Want } from "../link/protocol";

interface Line {
  wants: Want[];
  next: number;
  previewed?: boolean;
}

export class Queue {
  private readonly lines = new Map<string, Line>();

  add(ids: number[], shape: Shape, observe: boolean): void {
    if (ids.length === 0) return;
    const key = Object.keys(shape).join();
    const line = this.lines.get(key) ?? { wants: [], next: 0 };
    this.lines.set(key, line);
    for (const id of ids) line.wants.push([id, shape, observe]);
  }

  /** From the oldest line. */
  peek(most: number): Want[] {
    const [line] = this.lines.values();
    return line?.wants.slice(line.next, line.next + most) ?? [];
  }

  /** All that is left of the oldest line, the first time that it is asked for. */
  preview(): Want[] {
    const [line] = this.lines.values();
    if (!line || line.previewed) return [];
    line.previewed = true;
    return line.wants.slice(line.next);
  }

  /** From the oldest line. */
  remove(wants: Set<Want>): void {
    const [line] = this.lines.values();
    if (!line) return;
    line.wants = line.wants.slice(line.next).filter((want) => !wants.has(want));
    line.next = 0;
    this.take(0);
  }

  take(count: number): Want[] {
    const [oldest] = this.lines;
    const taken = this.peek(count);
    if (!oldest) return taken;
    const [key, line] = oldest;
    line.next += taken.length;
    if (line.next === line.wants.length) this.lines.delete(key);
    return taken;
  }
}
