// The parts that reach Live. One set of them lasts for an epoch.

import { Fingerprints } from "./fingerprint";
import { Judge } from "./judge";
import { Live } from "./live";
import { Observers } from "./observers";
import { Remote } from "./remote";
import { Watches } from "./watches";
import { Wiring } from "./wiring";

export class Context {
  readonly live = new Live();
  readonly observers = new Observers(this.live);
  readonly prints = new Fingerprints(this.live);
  readonly remote = new Remote(this.live);
  readonly judge = new Judge(this.live, this.prints, this.remote);
  readonly wiring = new Wiring(this.live);
  readonly watches: Watches;

  constructor(wake: () => void) {
    this.watches = new Watches(this.live, this.observers, wake);
  }
}
