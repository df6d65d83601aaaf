// A list's filter form. The URL holds times in UTC, so that a link means the same to everyone; the fields show the chosen zone.

import { required } from "../shared/dom.js";
import { currentZone, onZoneChange, wallClock } from "../shared/time.js";

const form = required("form.filters", HTMLFormElement);

/** @type {Map<HTMLInputElement, Date | null>} */
const times = new Map();

/**
 * @param {string} text
 * @param {boolean} inUtc
 */
function parse(text, inUtc) {
  const date = new Date(inUtc ? `${text}Z` : text);
  return text && !Number.isNaN(date.getTime()) ? date : null;
}

/** @param {Date} date */
function withoutZone(date) {
  return date.toISOString().replace(/(:00)?\.\d+Z$/, "");
}

function showTimes() {
  for (const [input, date] of times) {
    if (!date) continue;
    // The `value` attribute is also what the field counts whole minutes from.
    input.defaultValue = input.value = withoutZone(wallClock(date));
  }
}

for (const input of form.querySelectorAll("input")) {
  if (input.type !== "datetime-local") continue;
  const readTyped = () => times.set(input, parse(input.value, currentZone() === "utc"));
  const sent = parse(input.defaultValue, true);
  // The field can be edited before this module has arrived.
  if (parse(input.value, true)?.getTime() === sent?.getTime()) times.set(input, sent);
  else readTyped();
  input.addEventListener("input", readTyped);
}
onZoneChange(showTimes);
showTimes();

form.addEventListener("formdata", ({ formData }) => {
  for (const [input, date] of times) formData.set(input.name, date ? `${withoutZone(date)}Z` : "");
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
// Going back must show the filters of the list that is shown, not the ones that led away from it.
addEventListener("pageshow", (event) => event.persisted && form.reset());
form.addEventListener("reset", () => {
  for (const input of times.keys()) times.set(input, parse(input.defaultValue, currentZone() === "utc"));
});
