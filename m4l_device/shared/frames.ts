/**
 * Text between the script and the relay, as lists of integers.
 *
 * Max keeps every distinct string in its symbol table until Live quits, and cuts long ones.
 * Integers cost nothing. A list is `[index, count, ...ints]`. Each int holds three 7-bit
 * characters, as 21 bits survive even a trip through a 32-bit float. Zeros pad the last int.
 */

/** The longest text, in characters. */
export const MAX_MESSAGE = 8 * 1024 * 1024;

const HEADER = 2;
const INTS_PER_LIST = 1000;
const CHARACTERS_PER_LIST = INTS_PER_LIST * 3;
const MAX_LISTS = Math.ceil(MAX_MESSAGE / CHARACTERS_PER_LIST);
const INT_BITS = 0x1fffff;

/** Throws unless the text is ASCII without NUL, as escaped JSON always is. */
export function pack(ascii: string): number[][] {
  if (ascii.length > MAX_MESSAGE) {
    throw new Error(`A message of ${ascii.length} characters is over the limit of ${MAX_MESSAGE}.`);
  }
  if (/[\u0080-\uffff]/.test(ascii) || ascii.includes("\0")) {
    throw new Error("A message must be ASCII, without NUL.");
  }
  const count = Math.max(1, Math.ceil(ascii.length / CHARACTERS_PER_LIST));
  const lists: number[][] = [];
  for (let index = 0; index < count; index++) {
    const start = index * CHARACTERS_PER_LIST;
    const padded = `${ascii.slice(start, start + CHARACTERS_PER_LIST)}\0\0`;
    const list = new Array<number>(HEADER + Math.floor(padded.length / 3));
    list[0] = index;
    list[1] = count;
    for (let slot = HEADER, at = 0; slot < list.length; slot++, at += 3) {
      list[slot] =
        (padded.charCodeAt(at) << 14) |
        (padded.charCodeAt(at + 1) << 7) |
        padded.charCodeAt(at + 2);
    }
    lists.push(list);
  }
  return lists;
}

export class Unpacker {
  private pieces: string[] = [];
  private count = 0;

  /**
   * Returns the whole text when its last list arrives. Index 0 always starts afresh.
   * A malformed, out-of-order or oversize list discards the message under way and throws.
   */
  take(atoms: readonly unknown[]): string | undefined {
    const [index, count] = atoms;
    const pieces = index === 0 ? [] : this.pieces;
    this.pieces = [];
    if (typeof count !== "number" || !Number.isInteger(count) || count < 1) {
      throw new Error("A frame must start with its index and the number of frames.");
    }
    if (index !== pieces.length || (index !== 0 && count !== this.count)) {
      throw new Error("A frame arrived out of order.");
    }
    const last = index === count - 1;
    const piece = decode(atoms, last);
    if (count > MAX_LISTS || index * CHARACTERS_PER_LIST + piece.length > MAX_MESSAGE) {
      throw new Error(`A message is over the limit of ${MAX_MESSAGE} characters.`);
    }
    pieces.push(piece);
    if (last) return pieces.join("");
    this.pieces = pieces;
    this.count = count;
    return undefined;
  }
}

// Shared by all calls, so that unpacking leaves little garbage on Live's main thread.
const codes = new Array<number>(CHARACTERS_PER_LIST).fill(0);

function decode(atoms: readonly unknown[], last: boolean): string {
  const ints = atoms.length - HEADER;
  if (last ? ints > INTS_PER_LIST : ints !== INTS_PER_LIST) {
    throw new Error(`A frame of ${ints} integers has the wrong length.`);
  }
  for (let slot = HEADER, at = 0; slot < atoms.length; slot++, at += 3) {
    const int = atoms[slot];
    if (typeof int !== "number" || (int & INT_BITS) !== int) {
      throw new Error("A frame holds something other than a 21-bit integer.");
    }
    codes[at] = int >> 14;
    codes[at + 1] = (int >> 7) & 0x7f;
    codes[at + 2] = int & 0x7f;
  }
  const padded = String.fromCharCode.apply(null, last ? codes.slice(0, ints * 3) : codes);
  const end = padded.indexOf("\0");
  if (end < 0) return padded;
  if (!last || !/^\0\0?$/.test(padded.slice(end))) {
    throw new Error("A frame has padding in the middle of its text.");
  }
  return padded.slice(0, end);
}
