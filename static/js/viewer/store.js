/** The current state, kept in the address bar and the browser's history. */

/** Safari refuses more than 100 changes of address in 30 seconds. */
const DRAFT_INTERVAL_MS = 350;

/** @template [State=import("./state.js").State] */
export class Store {
  /** The drag, Play, typing or following that the newest history entry belongs to, while it goes on. @type {string | null} */
  #gesture = null;
  #timer = 0;
  #format;
  #onChange;

  /** @param {{parseState: (search: string) => State, formatState: (state: State) => string}} address @param {() => void} onChange */
  constructor({ parseState, formatState }, onChange) {
    this.state = parseState(location.search);
    this.#format = formatState;
    this.#onChange = onChange;
    window.addEventListener("popstate", () => {
      this.#stopTimer();
      this.#gesture = null;
      this.state = parseState(location.search);
      onChange();
    });
  }

  /**
   * Each change makes one history entry, but all those of one gesture share theirs. Any other change ends the gesture.
   * @param {Partial<State>} change @param {{gesture?: string, final?: boolean}} [how]
   */
  update(change, { gesture, final = true } = {}) {
    const goesOn = gesture === this.#gesture;
    const before = this.state;
    const changed = this.#format({ ...before, ...change }) !== this.#format(before);
    if (!changed && !goesOn) return;
    if (!goesOn && this.#timer) this.#rewriteAddress();
    this.state = { ...before, ...change };
    if (!goesOn) history.pushState(null, "", this.#address);
    else if (final) this.#rewriteAddress();
    else this.#timer ||= setTimeout(() => this.#rewriteAddress(), DRAFT_INTERVAL_MS);
    this.#gesture = final ? null : (gesture ?? null);
    if (changed) this.#onChange();
  }

  /** Another spelling of the same state, which takes its place in the history. @param {Partial<State>} change */
  replace(change) {
    this.state = { ...this.state, ...change };
    this.#rewriteAddress();
    this.#onChange();
  }

  get #address() {
    return `${location.pathname}?${this.#format(this.state)}`;
  }

  #rewriteAddress() {
    this.#stopTimer();
    history.replaceState(null, "", this.#address);
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = 0;
  }
}
