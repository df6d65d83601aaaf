/** Watches the store's revision while the tab is visible. */

import { getJson } from "../shared/api.js";

const INTERVAL_MS = 2000;
const PATIENCE_MS = 15_000;

export class Poller {
  /** @type {number | undefined} */
  #revision;
  #stale = false;
  #asking = false;
  #timer = 0;
  #listeners;

  /** @param {{onChanged: () => Promise<unknown>, onReachable: (reachable: boolean) => void}} listeners */
  constructor(listeners) {
    this.#listeners = listeners;
    document.addEventListener("visibilitychange", () => void this.#poll());
    void this.#poll();
  }

  /** Something failed to load: report a change at the next reply, whatever it says. */
  retry() {
    this.#stale = true;
  }

  async #poll() {
    clearTimeout(this.#timer);
    if (document.hidden || this.#asking) return;
    this.#asking = true;
    const reply = await getJson("revision", {}, AbortSignal.timeout(PATIENCE_MS)).catch(() => null);
    this.#listeners.onReachable(reply !== null);
    // A server that has been away may come back with another store.
    const changed = reply && (this.#stale || reply.revision !== (this.#revision ?? reply.revision));
    this.#stale = !reply;
    this.#revision = reply?.revision;
    // Waiting for the reload keeps a busy store from piling up requests.
    if (changed) await this.#listeners.onChanged();
    this.#asking = false;
    this.#timer = setTimeout(() => void this.#poll(), INTERVAL_MS);
  }
}
