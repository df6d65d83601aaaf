// An open `details.menu` closes on Escape, and when a click or the focus lands outside it.

export function connectMenus() {
  document.addEventListener("pointerdown", closeOthers, true);
  document.addEventListener("focusin", closeOthers);
  document.addEventListener("keydown", closeOnEscape, true);
}

/** @returns {NodeListOf<HTMLDetailsElement>} */
function openMenus() {
  return document.querySelectorAll("details.menu[open]");
}

/** @param {Event} event */
function closeOthers(event) {
  const target = /** @type {Node} */ (event.target);
  for (const menu of openMenus()) {
    // Pressing a label inside a menu first gives the focus to an ancestor, such as <main>.
    const focusPassedBy = event.type === "focusin" && target.contains(menu);
    if (!menu.contains(target) && !focusPassedBy) menu.open = false;
  }
}

/** @param {KeyboardEvent} event */
function closeOnEscape(event) {
  if (event.key !== "Escape") return;
  for (const menu of openMenus()) {
    menu.open = false;
    menu.querySelector("summary")?.focus();
    event.stopPropagation();
  }
}
