/** Numbers as text. */

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} count */
export function number(count) {
  return NUMBERS.format(count);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}
