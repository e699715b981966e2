// Homing in on a value, where Live tells only what each one shows.

/** What is sought lies between `from` and `to`, either of which may be the higher. */
export class Halving {
  constructor(
    public from: number,
    public to: number,
    /** The one to try next. */
    public value = (from + to) / 2,
  ) {}

  /** Say whether what is sought lies further towards `to` than the value that was tried. */
  narrow(liesFurther: boolean): void {
    if (liesFurther) this.from = this.value;
    else this.to = this.value;
    this.value = (this.from + this.to) / 2;
  }
}
