// Choices that outlive a page. Where the browser blocks storage, they last until the next one.

const PREFIX = "lineage-viewer.";

/** @type {Map<string, string>} */
const unsaved = new Map();
const changes = new EventTarget();

/**
 * @param {string} name
 * @returns {string | null}
 */
export function readPreference(name) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(PREFIX + name);
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function writePreference(name, value) {
  try {
    localStorage.setItem(PREFIX + name, value);
  } catch {
    unsaved.set(name, value);
  }
  changes.dispatchEvent(new Event(PREFIX + name));
}

/**
 * Calls back on a change made in this tab or another.
 * @param {string} name
 * @param {() => void} callback
 */
export function onPreferenceChange(name, callback) {
  changes.addEventListener(PREFIX + name, () => callback());
}

addEventListener("storage", (event) => changes.dispatchEvent(new Event(event.key ?? "")));
