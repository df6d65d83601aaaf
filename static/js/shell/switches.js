// The header's time-zone and theme switches.

import { required } from "../shared/dom.js";
import { currentTheme, onThemeChange, setTheme } from "../shared/theme.js";
import { currentZone, localizeTimes, onZoneChange, setZone } from "../shared/time.js";

export function connectSwitches() {
  const zoneButtons = required("#zone-switch", HTMLElement).querySelectorAll("button");
  const showZone = () => {
    for (const button of zoneButtons) button.setAttribute("aria-pressed", String(button.value === currentZone()));
    localizeTimes(document);
  };
  for (const button of zoneButtons) {
    button.addEventListener("click", () => setZone(button.value === "local" ? "local" : "utc"));
  }
  onZoneChange(showZone);
  showZone();

  const themeButton = required("#theme-switch", HTMLButtonElement);
  const showTheme = () => themeButton.setAttribute("aria-pressed", String(currentTheme() === "dark"));
  themeButton.addEventListener("click", () => setTheme(currentTheme() === "dark" ? "light" : "dark"));
  onThemeChange(showTheme);
  showTheme();
}
