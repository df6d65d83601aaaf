/** An address may hold a time in any form that the server reads, such as seconds since 1970. The slider needs ISO 8601. */

import { micros } from "./instants.js";

export class WrittenTimes {
  /** @type {Map<string, string>} */
  #read = new Map();
  #source;
  #onRead;

  /** @param {import("./source.js").Source} source @param {() => void} onRead */
  constructor(source, onRead) {
    this.#source = source;
    this.#onRead = onRead;
  }

  /** The text itself, until the server has read it. @param {string | null} text @param {string} focus */
  iso(text, focus) {
    if (!text || micros(text)) return text;
    if (!this.#read.has(text)) {
      this.#read.set(text, text);
      this.#source.ask("timeline/stop", { nodeId: focus, at: text }).then(
        ({ at }) => {
          this.#read.set(text, at);
          this.#onRead();
        },
        // The viewer reports a time that the server refuses.
        () => this.#read.delete(text),
      );
    }
    return this.#read.get(text) ?? text;
  }
}
