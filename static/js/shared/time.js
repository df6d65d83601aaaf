// Times in UTC or the browser's zone. The server's `moment` and `duration` filters write the same forms.

import { onPreferenceChange, readPreference, writePreference } from "./preferences.js";

/** @typedef {"utc" | "local"} Zone */
/** @typedef {"full" | "short" | "day" | "clock"} TimeStyle */

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const zoneNames = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });

// Kept here because a big graph formats thousands of times a frame.
let zone = storedZone();
onPreferenceChange("zone", () => (zone = storedZone()));

/** @returns {Zone} */
function storedZone() {
  return readPreference("zone") === "local" ? "local" : "utc";
}

/** @returns {Zone} */
export function currentZone() {
  return zone;
}

/** @param {Zone} chosen */
export function setZone(chosen) {
  writePreference("zone", chosen);
}

/** @param {(zone: Zone) => void} callback */
export function onZoneChange(callback) {
  onPreferenceChange("zone", () => callback(zone));
}

/**
 * "UTC", or the local zone's short name, which may depend on the season.
 * @param {Date} [date]
 * @returns {string}
 */
export function zoneLabel(date = new Date()) {
  if (zone === "utc") return "UTC";
  return zoneNames.formatToParts(date).find((part) => part.type === "timeZoneName")?.value ?? "local";
}

/**
 * A date whose UTC fields read as a clock in the current zone does.
 * @param {Date} date
 * @returns {Date}
 */
export function wallClock(date) {
  return zone === "utc" ? date : new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
}

/**
 * full: 14 Mar 2026 02:06:07 UTC. short: 14 Mar 02:06. day: 14 Mar 2026. clock: 02:06.
 * @param {string | null | undefined} iso
 * @param {TimeStyle} [style]
 * @returns {string}
 */
export function formatTime(iso, style = "full") {
  const date = new Date(iso ?? NaN);
  if (Number.isNaN(date.getTime())) return "undated";
  const wall = wallClock(date);
  const day = `${wall.getUTCDate()} ${MONTHS[wall.getUTCMonth()]}`;
  const clock = `${twoDigits(wall.getUTCHours())}:${twoDigits(wall.getUTCMinutes())}`;
  if (style === "clock") return clock;
  if (style === "short") return `${day} ${clock}`;
  if (style === "day") return `${day} ${wall.getUTCFullYear()}`;
  return `${day} ${wall.getUTCFullYear()} ${clock}:${twoDigits(wall.getUTCSeconds())} ${zoneLabel(date)}`;
}

/**
 * 250 ms, 4.2 s, 41 s, 3 min 5 s, 2 h 10 min, 3 d 4 h. Empty for null.
 * @param {number | null | undefined} ms
 * @returns {string}
 */
export function formatDuration(ms) {
  if (ms === null || ms === undefined) return "";
  if (ms > 0 && ms < 1) return "<1 ms";
  if (ms < 1000) return `${Math.floor(ms)} ms`;
  if (ms < 10_000) return `${Math.floor(ms / 100) / 10} s`;
  const seconds = Math.floor(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return twoUnits(seconds, 60, "min", "s");
  if (seconds < 86_400) return twoUnits(Math.floor(seconds / 60), 60, "h", "min");
  return twoUnits(Math.floor(seconds / 3600), 24, "d", "h");
}

/**
 * Rewrites each `<time datetime>` in the current zone, in the style that its `data-style` names, and puts the zone's
 * name in each `[data-zone-label]`. The header does this for the whole page when the zone changes.
 * @param {ParentNode} [root]
 */
export function localizeTimes(root = document) {
  for (const time of root.querySelectorAll("time")) {
    if (!time.dateTime) continue;
    const style = /** @type {TimeStyle} */ (time.dataset.style ?? "full");
    time.textContent = formatTime(time.dateTime, style);
    if (style !== "full") time.title = formatTime(time.dateTime);
  }
  for (const label of root.querySelectorAll("[data-zone-label]")) label.textContent = zoneLabel();
}

/** @param {number} value */
function twoDigits(value) {
  return String(value).padStart(2, "0");
}

/**
 * @param {number} count of the small unit
 * @param {number} perLarge
 * @param {string} large
 * @param {string} small
 */
function twoUnits(count, perLarge, large, small) {
  const rest = count % perLarge;
  return `${Math.floor(count / perLarge)} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}
