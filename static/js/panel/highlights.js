// Tells which cards the entry under the pointer, or with the keyboard's focus, is about.

/**
 * @param {HTMLElement} container
 * @param {(cardIds: string[]) => void} onHighlight
 * @returns {() => void} Ends the highlight. An entry that is removed sends no event of its own.
 */
export function connectHighlights(container, onHighlight) {
  /** @type {Element | null} */
  let lit = null;

  /** @param {EventTarget | null} target */
  function light(target) {
    const entry = target instanceof Element ? target.closest("[data-cards]") : null;
    if (entry === lit) return;
    lit = entry;
    onHighlight(JSON.parse(entry?.getAttribute("data-cards") ?? "[]"));
  }

  for (const type of ["pointerover", "focusin"]) container.addEventListener(type, ({ target }) => light(target));
  container.addEventListener("pointerleave", () => light(null));
  container.addEventListener("focusout", ({ relatedTarget }) => light(relatedTarget));
  return () => light(null);
}
