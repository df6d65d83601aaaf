// Light or dark: the user's choice, else the system's.

import { onPreferenceChange, readPreference, writePreference } from "./preferences.js";

/** @typedef {"light" | "dark"} Theme */

const systemDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {((theme: Theme) => void)[]} */
const listeners = [];

/** @returns {Theme} */
export function currentTheme() {
  return document.documentElement.dataset.theme === "dark" ? "dark" : "light";
}

/** @param {Theme} theme */
export function setTheme(theme) {
  writePreference("theme", theme);
}

/** @param {(theme: Theme) => void} callback */
export function onThemeChange(callback) {
  listeners.push(callback);
}

function applyTheme() {
  const chosen = readPreference("theme");
  const theme = (chosen ? chosen === "dark" : systemDark.matches) ? "dark" : "light";
  if (theme === currentTheme()) return;
  document.documentElement.dataset.theme = theme;
  for (const listener of listeners) listener(theme);
}

onPreferenceChange("theme", applyTheme);
systemDark.addEventListener("change", applyTheme);
