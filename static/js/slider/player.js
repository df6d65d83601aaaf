/** Play: a step at a time, to the newest stop. */

const STEP_MS = 700;

export class Player {
  #cursor;
  #travel;
  #onChange;
  /** Stands for the present spell of playing. @type {object | null} */
  #spell = null;

  /** @param {import("./cursor.js").Cursor} cursor @param {import("./navigation.js").Navigation} travel @param {() => void} onChange */
  constructor(cursor, travel, onChange) {
    this.#cursor = cursor;
    this.#travel = travel;
    this.#onChange = onChange;
  }

  get playing() {
    return this.#spell !== null;
  }

  toggle() {
    if (this.playing) this.pause();
    else void this.#play();
  }

  pause() {
    if (!this.playing) return;
    this.#spell = null;
    this.#cursor.settle();
    this.#onChange();
  }

  async #play() {
    const spell = (this.#spell = {});
    this.#cursor.end = "to";
    this.#onChange();
    // At the end already, it starts again from the first.
    let moved = (await this.#travel.step(1, false)) || (spell === this.#spell && (await this.#travel.toFirst(false)));
    while (moved && !this.#cursor.live) {
      await new Promise((resolve) => setTimeout(resolve, STEP_MS));
      moved = spell === this.#spell && (await this.#travel.step(1, false));
    }
    if (spell === this.#spell) this.pause();
    // Paused while a step was on its way.
    else if (!this.playing && !this.#cursor.dragging) this.#cursor.settle();
  }
}
