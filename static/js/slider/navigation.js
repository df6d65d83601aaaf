/** The moves that may have to ask the server: steps, jumps and typed dates. They happen in the order asked. */

import { BadTime, DAY, EPOCH, isoOf, micros, parseTyped, zoneOf } from "./instants.js";
import { axisTime, lead } from "./stops.js";

/** @typedef {import("./stops.js").Landmark} Landmark */
/** A landmark, "open" for the open end of time, or the reason why there is nowhere to go. @typedef {Landmark | "open" | {reason: string} | null} Destination */

export class Navigation {
  #cursor;
  #listeners;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** The cursor's turn that the queue has brought it to. Any other means that something else has moved it since. */
  #turn = -1;

  /** @param {import("./cursor.js").Cursor} cursor @param {{onNotice: (text: string) => void, onFailure: (error: unknown) => void}} listeners */
  constructor(cursor, listeners) {
    this.#cursor = cursor;
    this.#listeners = listeners;
  }

  /** Resolves to whether it moved. @param {number} count of stops, negative for earlier ones */
  step(count, final = true) {
    return this.#go(() => (this.#cursor.position.view === "version" ? this.#stopAfter(count) : this.#timeAfter(count)), final);
  }

  toFirst(final = true) {
    const cursor = this.#cursor;
    return this.#go(async () => {
      if (cursor.position.view === "version") return cursor.index.ofPosition(1);
      return cursor.end === "from" ? "open" : this.#firstDated();
    }, final);
  }

  toLast() {
    const cursor = this.#cursor;
    return this.#go(async () => (cursor.position.view === "version" || cursor.end === "from" ? cursor.index.ofTime(null) : "open"));
  }

  /** @param {"change" | "failure"} kind @param {"previous" | "next"} direction */
  jump(kind, direction) {
    return this.#go(async () => {
      const { position, target, end, order, source } = this.#cursor;
      const from = position.view === "version" ? { stop: position.nodeId, at: target?.time } : { at: this.#time(end) };
      const { found } = await source.ask("timeline/nearest", { nodeId: position.focus, order, ...from, kind, direction });
      if (found && (found.time || position.view === "version")) return found;
      return { reason: `There is no ${direction === "next" ? "later" : "earlier"} ${source.jumps[kind]?.what ?? kind}.` };
    });
  }

  /** Throws BadTime. @param {string} text @param {import("./cursor.js").End} end */
  toTyped(text, end) {
    const cursor = this.#cursor;
    const { view, focus, from, to } = cursor.position;
    const typed = parseTyped(text, zoneOf(cursor.order));
    // The version "of 02:06" may be dated 02:06:07, and "as of 14 March" takes in that day.
    const wholePeriod = view === "version" || (typed.unit === DAY && end !== "from");
    const time = typed.micros + (wholePeriod ? typed.unit - 1n : 0n);
    if (view === "version") {
      void this.#go(() => cursor.index.ofTime(isoOf(time)), false).then(() => {
        const stopTime = cursor.target && micros(axisTime(cursor.target, cursor.order) ?? null);
        if (stopTime === null || stopTime > time || cursor.order) cursor.settle();
        else cursor.keepMoment(isoOf(typed.unit === DAY || stopTime > typed.micros ? time : typed.micros));
        if (stopTime !== null && stopTime > time) this.#listeners.onNotice(`No ${cursor.source.noun(focus)} is that early. This is the first.`);
      });
      return;
    }
    if (end === "from" && to && time > micros(to)) throw new BadTime("That is after the end of the range. Move the end first.");
    if (end === "to" && from && time < micros(from)) throw new BadTime("That is before the start of the range. Move the start first.");
    cursor.end = end;
    cursor.setTime(isoOf(time), true);
  }

  /** @param {() => Promise<Destination>} find @returns {Promise<boolean>} */
  #go(find, final = true) {
    const cursor = this.#cursor;
    // Moves that were overtaken are not waited for.
    if (this.#turn !== cursor.turn) this.#queue = Promise.resolve();
    this.#turn = cursor.turn;
    const done = this.#queue.then(async (before) => {
      const { turn } = cursor;
      if (before === null || turn !== this.#turn) return null;
      const destination = await find().catch((error) => void this.#listeners.onFailure(error));
      if (turn !== cursor.turn) return null;
      const was = JSON.stringify(cursor.position);
      if (destination === "open") cursor.setTime(null, final);
      else if (destination && "reason" in destination) this.#listeners.onNotice(destination.reason);
      else if (destination) cursor.goTo(destination, final);
      this.#turn = cursor.turn;
      return JSON.stringify(cursor.position) !== was;
    });
    this.#queue = done;
    return done.then(Boolean);
  }

  /** @param {number} count */
  async #stopAfter(count) {
    const { stop, attempt } = await this.#cursor.find();
    if (!stop) return null;
    // An attempt lies between two stops, or before the first.
    const half = attempt ? (lead(stop, attempt, this.#cursor.order) > 0 ? -0.5 : 0.5) : 0;
    const here = stop.position + half;
    if (count < 0 ? here <= 1 : here >= (this.#cursor.index.total ?? 0)) return null;
    return this.#cursor.index.ofPosition((count < 0 ? Math.ceil(here) : Math.floor(here)) + count);
  }

  /** Stops that tie are one step, since no time tells them apart. @param {number} count @returns {Promise<Destination>} */
  async #timeAfter(count) {
    const { index, end } = this.#cursor;
    const time = this.#time(end);
    if (count > 0) {
      if (time === null) return null;
      const here = await index.ofTime(time);
      const passed = here ? here.position - (micros(here.time) > micros(time) ? 1 : 0) : 0;
      if (passed < (index.total ?? 0)) return index.ofPosition(passed + count);
      return end === "from" ? null : "open";
    }
    const earlier = await index.ofTime(time && isoOf(micros(time) - 1n));
    if (!earlier?.time || (time && micros(earlier.time) >= micros(time))) return end === "from" ? "open" : null;
    const stop = await index.ofPosition(earlier.position + count + 1);
    return stop?.time ? stop : this.#firstDated();
  }

  async #firstDated() {
    const { index } = this.#cursor;
    const stop = await index.ofTime(EPOCH);
    return stop && index.ofPosition(stop.time ? 1 : stop.position + 1);
  }

  /** Null is the open future. @param {import("./cursor.js").End} end */
  #time(end) {
    return this.#cursor.position[end] ?? (end === "from" ? EPOCH : null);
  }
}
