/** Round times for the axis, in its zone. */

import { dayOfWall, instantOfWall, wallOfInstant } from "./instants.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTH = 30 * DAY;
const YEAR = 12 * MONTH;

/** @type {[unit: number, multiples: number[]][]} */
const MULTIPLES = [
  [1, [1, 2, 5, 10, 20, 50, 100, 200, 500]],
  [SECOND, [1, 2, 5, 10, 15, 30]],
  [MINUTE, [1, 2, 5, 10, 15, 30]],
  [HOUR, [1, 2, 3, 6, 12]],
  [DAY, [1, 2, 4, 7, 14]],
  [MONTH, [1, 2, 3, 6]],
  [YEAR, [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000]],
];
const STEPS = MULTIPLES.flatMap(([unit, multiples]) => multiples.map((multiple) => unit * multiple));

/** @param {import("./overview.js").Span} span @param {number} most @param {import("./instants.js").Zone} zone @returns {{time: number, label: string}[]} */
export function ticksOf({ from, to }, most, zone) {
  const step = STEPS.find((length) => (to - from) / length <= most) ?? STEPS[STEPS.length - 1];
  const [start, end] = [from, to].map((time) => wallOfInstant(time, zone));
  const times = (step < MONTH ? evenWalls(start, end, step) : monthWalls(start, end, step / MONTH))
    .map((wall) => instantOfWall(wall, zone))
    .filter((time) => time >= from && time <= to);
  return times.map((time, index) => ({ time, label: labelOf(new Date(wallOfInstant(time, zone)), step, index === 0) }));
}

/** A time rounded to no more than `finest`, so that an instant picked by hand reads well. @param {number} time @param {number} finest */
export function rounded(time, finest) {
  const step = [HOUR, MINUTE, SECOND].find((unit) => unit <= finest) ?? 1;
  return Math.round(time / step) * step;
}

/** @param {number} start @param {number} end @param {number} step */
function evenWalls(start, end, step) {
  const first = Math.ceil(start / step) * step;
  return Array.from({ length: Math.floor((end - first) / step) + 1 }, (_, index) => first + index * step);
}

/** @param {number} start @param {number} end @param {number} months */
function monthWalls(start, end, months) {
  const [first, last] = [start, end].map((wall) => new Date(wall).getUTCFullYear() * 12 + new Date(wall).getUTCMonth());
  return evenWalls(first, last, months).map((month) => new Date(0).setUTCFullYear(Math.floor(month / 12), month % 12, 1));
}

/** The first label says more, so that the rest can be short. @param {Date} wall @param {number} step @param {boolean} isFirst */
function labelOf(wall, step, isFirst) {
  const [day, month, year] = dayOfWall(wall).split(" ");
  if (step >= MONTH) return step >= YEAR ? year : `${month} ${year}`;
  const date = isFirst ? `${day} ${month} ${year}` : `${day} ${month}`;
  const clock = wall.toISOString().slice(11, step < SECOND ? 23 : step < MINUTE ? 19 : 16);
  if (step >= DAY || !/[1-9]/.test(clock)) return date;
  return isFirst ? `${day} ${month} ${clock}` : clock;
}
