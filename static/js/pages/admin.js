// The admin pages' forms: more namespaces for one role.

for (const button of document.querySelectorAll("[data-adds-place]")) {
  button.addEventListener("click", () => {
    const last = button.previousElementSibling?.lastElementChild;
    if (!last) return;
    const next = /** @type {Element} */ (last.cloneNode(true));
    for (const input of next.querySelectorAll("input")) input.value = "";
    // Only when every row is empty does the role hold everywhere.
    next.querySelector("input")?.removeAttribute("placeholder");
    last.after(next);
    next.querySelector("input")?.focus();
  });
}

// Reloading the answer to a form would send it again, and make a second token.
history.replaceState(null, "", location.href);
