// Reads an .amxd file, frozen or not.

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const PATCHER_FLAG = 17;
const NODE_FLAG = 8;

export interface DeviceFile {
  /** "aaaa" for an audio effect. */
  readonly kind: string;
  readonly patcher: unknown;
  /** A script as v8 finds it. */
  script(name: string): Buffer | undefined;
  /** A script as Node finds it: a frozen device unpacks only its flag-8 entries. */
  nodeScript(name: string): Buffer | undefined;
}

interface Entry {
  readonly name: string;
  readonly type: string;
  readonly flag: number;
  readonly offset: number;
  readonly data: Buffer;
}

function need(holds: boolean, problem: string): asserts holds {
  if (!holds) throw new Error(`damaged device file: ${problem}`);
}

/** Outer sizes are little-endian and count the payload. Frozen ones are big-endian and count all. */
function chunks(bytes: Buffer, frozen: boolean): [string, Buffer][] {
  const found: [string, Buffer][] = [];
  for (let at = 0; at < bytes.length; ) {
    need(at + 8 <= bytes.length, "a chunk's header is cut short");
    const tag = bytes.toString("latin1", at, at + 4);
    const size = frozen ? bytes.readUInt32BE(at + 4) : bytes.readUInt32LE(at + 4) + 8;
    need(size >= 8 && at + size <= bytes.length, `chunk ${tag} has the wrong size`);
    found.push([tag, bytes.subarray(at + 8, at + size)]);
    at += size;
  }
  return found;
}

function readEntry([tag, body]: [string, Buffer], payload: Buffer): Entry {
  const fields = new Map(chunks(body, true));
  const order = [tag, ...fields.keys()].join(" ");
  need(order === "dire type fnam sz32 of32 vers flag mdat", `a directory entry reads ${order}`);
  const field = (name: string) => fields.get(name) as Buffer;
  const name = field("fnam");
  need(name.length % 4 === 0 && name.at(-1) === 0, "a file name is not padded");
  const offset = field("of32").readUInt32BE();
  const end = offset + field("sz32").readUInt32BE();
  need(end <= payload.length, "a file runs past the end");
  return {
    name: name.toString("utf8", 0, name.indexOf(0)),
    type: field("type").toString("latin1"),
    flag: field("flag").readUInt32BE(),
    offset,
    data: payload.subarray(offset, end),
  };
}

function readDirectory(payload: Buffer): Entry[] {
  need(payload.readUInt32BE(4) === 16, "the frozen header has the wrong size");
  const start = Number(payload.readBigUInt64BE(8));
  const [list, ...rest] = chunks(payload.subarray(start), true);
  need(list?.[0] === "dlst" && rest.length === 0, "the directory does not run to the end");
  const entries = chunks(list[1], true).map((entry) => readEntry(entry, payload));
  let next = 16;
  for (const entry of entries) {
    need(entry.offset === next, `${entry.name} does not follow the file before it`);
    next += entry.data.length;
  }
  need(next === start, "the directory does not follow the last file");
  return entries;
}

function readPatcher(bytes: Buffer): unknown {
  need(bytes.at(-1) === 0, "the patcher does not end in NUL");
  return JSON.parse(bytes.toString("utf8", 0, bytes.length - 1));
}

export function readDevice(path: string): DeviceFile {
  const outer = new Map(chunks(readFileSync(path), false));
  const kind = outer.get("ampf")?.toString("latin1");
  const payload = outer.get("ptch");
  need(kind !== undefined && payload !== undefined, "it has no ampf or no ptch chunk");
  const frozen = payload.toString("latin1", 0, 4) === "mx@c";
  const meta = outer.get("meta")?.readUInt32LE();
  need(frozen ? meta === 7 : meta === 0 || meta === 1, `meta is ${meta}`);

  if (!frozen) {
    const beside = (name: string) => {
      const file = join(dirname(path), name);
      return existsSync(file) ? readFileSync(file) : undefined;
    };
    return { kind, patcher: readPatcher(payload), script: beside, nodeScript: beside };
  }
  const [first, ...files] = readDirectory(payload);
  need(
    first?.type === "JSON" && first.flag === PATCHER_FLAG && first.name.endsWith(".amxd"),
    "the first frozen file is not the patcher",
  );
  const embedded = (flag: number) => (name: string) =>
    files.find((file) => file.name === basename(name) && file.type === "TEXT" && file.flag === flag)
      ?.data;
  return {
    kind,
    patcher: readPatcher(first.data),
    script: embedded(0),
    nodeScript: embedded(NODE_FLAG),
  };
}
