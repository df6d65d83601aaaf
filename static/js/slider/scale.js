/** Between times and pixels. Time is stretched around stops that tie or bunch, so that each can be seen and clicked. */

const WIDEST_GAP = 14;
/** Stretching takes at most this share of the width. */
const STRETCH = 0.5;

export class Scale {
  /** Where each of the times given to the constructor is drawn. @type {number[]} */
  places;
  /** @type {number[]} */
  #times;
  /** @type {number[]} */
  #xs;

  /** @param {import("./overview.js").Span} span @param {number} left @param {number} right @param {number[]} times in order, within the span */
  constructor(span, left, right, times) {
    this.span = span;
    this.left = left;
    this.right = right;
    const even = times.map((time) => left + ((time - span.from) / (span.to - span.from)) * (right - left));
    this.places = spread(even, Math.min(WIDEST_GAP, ((right - left) * STRETCH) / times.length), left, right);
    this.#times = [span.from, ...times, span.to];
    this.#xs = [left, ...this.places, right];
  }

  /** Of stops that tie, the last. @param {number} time */
  x(time) {
    return interpolate(this.#times, this.#xs, time);
  }

  /** @param {number} x */
  time(x) {
    return interpolate(this.#xs, this.#times, x);
  }
}

/** Moves places as little as it can while keeping their order and a gap between them. @param {number[]} places @param {number} gap @param {number} left @param {number} right */
function spread(places, gap, left, right) {
  // With the gaps taken out, what remains must only not decrease: neighbours that do are pooled at their mean.
  /** @type {{sum: number, count: number}[]} */
  const pools = [];
  for (const [index, place] of places.entries()) {
    const pool = { sum: place - index * gap, count: 1 };
    for (let last = pools.at(-1); last && last.sum / last.count > pool.sum / pool.count; last = pools.at(-1)) {
      pool.sum += last.sum;
      pool.count += last.count;
      pools.pop();
    }
    pools.push(pool);
  }
  const furthest = right - (places.length - 1) * gap;
  return pools
    .flatMap(({ sum, count }) => Array(count).fill(Math.max(left, Math.min(furthest, sum / count))))
    .map((start, index) => start + index * gap);
}

/** @param {number[]} from @param {number[]} to @param {number} value */
function interpolate(from, to, value) {
  const next = from.findIndex((known) => known > value);
  if (next <= 0) return to[next === 0 ? 0 : to.length - 1];
  return to[next - 1] + ((value - from[next - 1]) / (from[next] - from[next - 1])) * (to[next] - to[next - 1]);
}
