/** Times to the microsecond, which Date cannot hold, and times as people type them. */

import { currentZone, wallClock, zoneLabel } from "../shared/time.js";

/** @typedef {import("../shared/time.js").Zone} Zone */

/** Where the server sorts what is undated. */
export const EPOCH = "1970-01-01T00:00:00Z";
export const EXAMPLE = "2026-03-14 02:06";

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAY_IN_WORDS = /^(\d{1,2}) ([a-z]{3})[a-z]*,? (\d{4}),?/i;
const WRITTEN = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)? ?(Z|UTC|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?)?$/i;

/** A time that the user typed and that means nothing. Its message is for them. */
export class BadTime extends Error {}

/** @typedef {{micros: bigint, unit: bigint}} Period a typed time, and the length of the last unit that was typed */

export const DAY = 86_400_000_000n;

/** Microseconds since the epoch, of a time from the server or the address. 0 if it is undated or not ISO 8601. @param {string | null} iso */
export function micros(iso) {
  const fields = WRITTEN.exec(iso ?? "");
  return fields ? BigInt(wallOf(fields) - offsetOf(fields[8] ?? "Z")) * 1000n + fractionOf(fields) : 0n;
}

/** For drawing, where a rounded microsecond does no harm. @param {string | null} iso */
export function millis(iso) {
  return Number(micros(iso)) / 1000;
}

/** @param {bigint} time in microseconds */
export function isoOf(time) {
  const fraction = ((time % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const second = new Date(Number((time - fraction) / 1000n)).toISOString().slice(0, -5);
  return `${second}${fraction ? `.${String(fraction).padStart(6, "0")}` : ""}Z`;
}

/** @param {number} time in milliseconds */
export function isoOfMillis(time) {
  return isoOf(BigInt(Math.round(time)) * 1000n);
}

/** A logical date names a period of data, so it stays in UTC whatever the reader's zone. @param {import("./stops.js").Order} order @returns {Zone} */
export function zoneOf(order) {
  return order ? "utc" : currentZone();
}

/** "14 Mar 2026", from a date's UTC fields. @param {Date} wall */
export function dayOfWall(wall) {
  return `${wall.getUTCDate()} ${wall.toUTCString().split(" ")[2]} ${wall.getUTCFullYear()}`;
}

/** The instant at which a clock in a zone reads as `wall` does in UTC. @param {number} wall in milliseconds @param {Zone} zone */
export function instantOfWall(wall, zone) {
  if (zone === "utc") return wall;
  return new Date(new Date(wall).toISOString().slice(0, -1)).getTime();
}

/** The reverse of `instantOfWall`. @param {number} instant @param {Zone} zone */
export function wallOfInstant(instant, zone) {
  return zone === "utc" ? instant : wallClock(new Date(instant)).getTime();
}

/** Reads a time in a zone, unless it names its own. Throws BadTime. @param {string} typed @param {Zone} zone @returns {Period} */
export function parseTyped(typed, zone) {
  const text = typed.trim().replace(/\s+/g, " ");
  const numeric = text.replace(DAY_IN_WORDS, (whole, day, month, year) => {
    const number = MONTHS.indexOf(month.toLowerCase()) + 1;
    return number ? `${year}-${number}-${day}` : whole;
  });
  // A time copied from the page ends in the shown zone's name.
  const fields = WRITTEN.exec(numeric) ?? WRITTEN.exec(withoutShownZone(numeric));
  if (!fields) throw new BadTime(`“${text}” is not a date. Type one like ${EXAMPLE} or 14 Mar 2026.`);

  const wall = wallOf(fields);
  const date = new Date(wall);
  const read = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate(), date.getUTCHours(), date.getUTCMinutes(), date.getUTCSeconds()];
  if (read.some((value, index) => value !== Number(fields[index + 1] ?? 0)) || read[0] < 2 || read[0] > 9998) {
    throw new BadTime(`“${text}” is not on the calendar or the clock. The order is year, month, day, as in ${EXAMPLE}.`);
  }
  const instant = fields[8] ? wall - offsetOf(fields[8]) : instantOfWall(wall, zone);
  if (!fields[8] && fields[4] && Math.abs(wallOfInstant(instant, zone) - wall) >= 60_000) {
    throw new BadTime(`“${text}” was skipped when the clocks went forward. Type a time before or after it.`);
  }
  return { micros: BigInt(instant) * 1000n + fractionOf(fields), unit: unitOf(fields) };
}

/** @param {string} text */
function withoutShownZone(text) {
  const fields = WRITTEN.exec(text.replace(/ [a-z]+$/i, ""));
  return fields && text.endsWith(` ${zoneLabel(new Date(instantOfWall(wallOf(fields), currentZone())))}`) ? fields[0] : text;
}

/** @param {RegExpExecArray} fields */
function wallOf(fields) {
  const [year, month, day, hour, minute, second] = fields.slice(1, 7).map((field) => Number(field ?? 0));
  // Date.UTC takes a year below 100 for one of the 1900s.
  return new Date(0).setUTCFullYear(year, month - 1, day) + ((hour * 60 + minute) * 60 + second) * 1000;
}

/** @param {RegExpExecArray} fields */
function fractionOf(fields) {
  return BigInt((fields[7] ?? "").padEnd(6, "0").slice(0, 6));
}

/** @param {RegExpExecArray} fields */
function unitOf(fields) {
  if (fields[6]) return 10n ** BigInt(Math.max(0, 6 - (fields[7] ?? "").length));
  return fields[4] ? 60_000_000n : DAY;
}

/** In milliseconds. @param {string} zone */
function offsetOf(zone) {
  const [, sign, hours, minutes] = /([+-])(\d\d??):?(\d\d)?$/.exec(zone) ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes ?? 0)) * 60_000 : 0;
}
