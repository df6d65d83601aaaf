/** Fetches pictures: from a bounded cache if it can, never many at once, and never delivering an older wish after a newer. */

import { getJson } from "../shared/api.js";

const MAX_CACHED_PICTURES = 60;
const MAX_CACHED_CARDS = 20_000;
/** Two, so that one slow reply does not hold up the next. An abort would not stop the server's work. */
const MAX_REQUESTS = 2;

/** @template {{cards: unknown[]}} [Picture=import("./picture.js").Picture] */
export class Loader {
  /** Least recently used first. @type {Map<string, Picture>} */
  #cache = new Map();
  /** @type {Map<string, Promise<Picture>>} */
  #requests = new Map();
  #running = 0;
  #wished = 0;
  #delivered = 0;
  /** The newest wish, while it waits for a request to end. @type {(() => void) | undefined} */
  #waiting;
  /** @type {URLSearchParams[]} */
  #ahead = [];
  #route;

  /** @param {string} route */
  constructor(route) {
    this.#route = route;
  }

  /** @param {{query: URLSearchParams, onPicture: (picture: Picture) => void, onFailure: (error: unknown) => void}} wish */
  load({ query, onPicture, onFailure }) {
    const turn = ++this.#wished;
    /** @param {Picture} picture */
    const deliver = (picture) => {
      if (turn <= this.#delivered) return;
      this.#delivered = turn;
      onPicture(picture);
    };
    /** @param {unknown} error */
    const fail = (error) => {
      if (turn !== this.#wished || turn <= this.#delivered) return;
      this.#delivered = turn;
      onFailure(error);
    };
    const start = () => void this.#request(query).then(deliver, fail);

    this.#waiting = undefined;
    const key = query.toString();
    const cached = this.#cache.get(key);
    if (cached) {
      this.#remember(key, cached);
      deliver(cached);
    } else if (this.#requests.has(key) || this.#running < MAX_REQUESTS) {
      start();
    } else {
      this.#waiting = start;
    }
  }

  /** Deliver nothing that has been asked for so far. */
  cancel() {
    this.#delivered = this.#wished;
    this.#waiting = undefined;
  }

  /** Fetch these, one at a time, whenever nothing else is being fetched. @param {URLSearchParams[]} queries */
  fetchAhead(queries) {
    this.#ahead = [...queries];
    this.#proceed();
  }

  /** The store has changed, so neither cached replies nor those on their way may be used again. */
  forget() {
    this.#cache = new Map();
    this.#requests = new Map();
  }

  /** @param {URLSearchParams} query @returns {Promise<Picture>} */
  #request(query) {
    const key = query.toString();
    const requests = this.#requests;
    let request = requests.get(key);
    if (request) return request;
    this.#running++;
    request = getJson(this.#route, query)
      .then((picture) => {
        if (requests === this.#requests) this.#remember(key, picture);
        return picture;
      })
      .finally(() => {
        requests.delete(key);
        this.#running--;
        this.#proceed();
      });
    requests.set(key, request);
    return request;
  }

  #proceed() {
    const waiting = this.#waiting;
    if (waiting && this.#running < MAX_REQUESTS) {
      this.#waiting = undefined;
      waiting();
    }
    if (this.#running) return;
    this.#ahead = this.#ahead.filter((query) => !this.#cache.has(query.toString()));
    const next = this.#ahead.shift();
    // If the user does go there, the request is made again and its failure shown.
    if (next) this.#request(next).catch(() => {});
  }

  /** @param {string} key @param {Picture} picture */
  #remember(key, picture) {
    this.#cache.delete(key);
    this.#cache.set(key, picture);
    let cards = [...this.#cache.values()].reduce((sum, each) => sum + each.cards.length, 0);
    for (const [oldKey, old] of this.#cache) {
      if (oldKey === key || (this.#cache.size <= MAX_CACHED_PICTURES && cards <= MAX_CACHED_CARDS)) break;
      this.#cache.delete(oldKey);
      cards -= old.cards.length;
    }
  }
}
