// Finding the value at which a parameter shows a text. Nothing is written meanwhile: Live's
// display_value fails on some curves (Producer Pal), and each trial would be heard.

import { type Label, Stop } from "../link/protocol";
import type { Live } from "../live/api";
import { labelAt } from "../live/queries";
import { turnIsFull, type Work } from "../turns/work";
import { type Amount, amountOf, comparable, folded, says } from "./amounts";
import { Halving } from "./halving";

/** Live keeps six digits. */
const HALVINGS = 20;
const EDGE_HALVINGS = 7;
const MAX_STEPS_TRIED = 256;
const MAX_LISTED = 32;

/** A batch is judged before it runs, and need not search again. */
const found = new WeakMap<Label, number>();

export function* valueShowing(live: Live, parameter: number, wanted: Label): Work<number> {
  const earlier = found.get(wanted);
  if (earlier !== undefined && says(labelAt(live, parameter, earlier), wanted.label))
    return earlier;
  const value = yield* new Search(live, parameter, wanted.label).value();
  found.set(wanted, value);
  return value;
}

class Search {
  private readonly min: number;
  private readonly max: number;

  constructor(
    private readonly live: Live,
    private readonly parameter: number,
    private readonly wanted: string,
  ) {
    this.min = live.number(parameter, "min");
    this.max = live.number(parameter, "max");
  }

  *value(): Work<number> {
    const items = this.live.get(this.parameter, "value_items") as string[] | null;
    if (items?.length) return this.min + this.among(items);
    const value = yield* this.nearest();
    if (this.hasFewSteps && Number.isInteger(value)) yield* this.requireOnStep(value);
    return value;
  }

  /** Live may round what it shows of a sweep, but the next step is another setting. */
  private *requireOnStep(step: number): Work {
    const label = yield* this.label(step);
    const [wanted, shown] = [amountOf(this.wanted), amountOf(label)];
    if (!wanted || !shown || Math.fround(wanted.number) === Math.fround(shown.number)) return;
    const beside = step + (step < this.max ? 0.25 : -0.25);
    if ((yield* this.label(beside)) === label)
      throw this.refusal(`moves in steps, and the nearest is ${label}`);
  }

  private *nearest(): Work<number> {
    const { min, max, wanted } = this;
    const [bottom, top] = [yield* this.label(min), yield* this.label(max)];
    if (bottom === top) {
      // Some plug-ins answer with their present label, whatever is asked (Producer Pal).
      throw this.refusal(`shows ${bottom} for every value. Set it by hand`);
    }
    if (says(bottom, wanted)) return min;
    if (says(top, wanted)) return max;
    const amount = amountOf(wanted);
    const value = amount && (yield* this.halve(amount, bottom, top));
    if (value !== null) return value;
    // Many stepped parameters, such as sync rates, list no items and mix words with numbers.
    if (this.hasFewSteps) {
      for (let step = min + 1; step < max; step++)
        if (says(yield* this.label(step), wanted)) return step;
    }
    throw this.refusal(`runs from ${bottom} to ${top}. Give a value that it shows, with its unit`);
  }

  private get mayBeStepped(): boolean {
    return Number.isInteger(this.min) && Number.isInteger(this.max) && this.max - this.min > 1;
  }

  private get hasFewSteps(): boolean {
    return this.mayBeStepped && this.max - this.min <= MAX_STEPS_TRIED;
  }

  private among(items: string[]): number {
    const exact = items.findIndex((item) => folded(item) === folded(this.wanted));
    const number = amountOf(this.wanted)?.number;
    const equal = (item: string) => says(item, this.wanted) && amountOf(item)?.number === number;
    const index = exact >= 0 ? exact : items.findIndex(equal);
    if (index < 0) throw this.refusal(`is one of: ${items.slice(0, MAX_LISTED).join(", ")}`);
    return index;
  }

  private *halve(wanted: Amount, bottom: string, top: string): Work<number | null> {
    const { min, max } = this;
    // A range can end in a word, and can descend.
    const first = amountOf(bottom) ?? amountOf(yield* this.label(min + (max - min) / 4));
    const last = amountOf(top) ?? amountOf(yield* this.label(max - (max - min) / 4));
    if (!first || !last || !(comparable(wanted, first) || comparable(wanted, last))) return null;
    const range = new Halving(min, max);
    for (let tries = 0; tries < HALVINGS; tries++) {
      const label = yield* this.label(range.value);
      if (says(label, this.wanted)) return yield* this.centre(label, range);
      const shown = amountOf(label);
      const isBelow = shown
        ? shown.number < wanted.number === first.number < last.number
        : range.value - min < max - range.value;
      range.narrow(isBelow);
    }
    return null;
  }

  /** Many values show one label. At their edge, Live's rounding could tip it to the next. */
  private *centre(label: string, { from: low, value: inside, to: high }: Halving): Work<number> {
    for (const whole of this.mayBeStepped ? [Math.round(inside), Math.floor(inside)] : [])
      if ((yield* this.label(whole)) === label) return whole;
    const from = yield* this.edge(label, inside, low);
    const to = yield* this.edge(label, inside, high);
    const middle = (from + to) / 2;
    const round = [1, 2, 3, 4, 5, 6].map((digits) => Number(middle.toFixed(digits)));
    return round.find((value) => Math.abs(value - middle) <= (to - from) / 16) ?? middle;
  }

  private *edge(label: string, from: number, towards: number): Work<number> {
    const range = new Halving(from, towards);
    for (let tries = 0; tries < EDGE_HALVINGS; tries++)
      range.narrow((yield* this.label(range.value)) === label);
    return range.from;
  }

  private *label(value: number): Work<string> {
    if (turnIsFull(this.live)) yield 0;
    return labelAt(this.live, this.parameter, value);
  }

  private refusal(how: string): Stop {
    const name = this.live.get(this.parameter, "name");
    const wanted = JSON.stringify(this.wanted);
    return new Stop("INVALID_ARGUMENT", `${name} cannot be ${wanted}. It ${how}.`);
  }
}
