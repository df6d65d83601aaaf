/** The current state, kept in the address bar and the browser's history. */

/** Safari refuses more than 100 changes of address in 30 seconds. */
const DRAFT_INTERVAL_MS = 350;

/** @template [State=import("./state.js").State] */
export class Store {
  /** The newest history entry belongs to a drag or Play that is still going on. */
  #drafting = false;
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
      this.#drafting = false;
      this.state = parseState(location.search);
      onChange();
    });
  }

  /** A run of changes that are not final, with the final one that ends it, makes one history entry. @param {Partial<State>} change */
  update(change, { final = true } = {}) {
    const before = this.#format(this.state);
    this.state = { ...this.state, ...change };
    const changed = this.#format(this.state) !== before;
    if (!this.#drafting) {
      if (!changed) return;
      history.pushState(null, "", this.#address);
    } else if (final) {
      this.#rewriteAddress();
    } else {
      this.#timer ||= setTimeout(() => this.#rewriteAddress(), DRAFT_INTERVAL_MS);
    }
    this.#drafting = !final;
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
