// A button with `data-copies` copies the text of the element with that id.

const CONFIRMATION_MS = 1500;

for (const button of document.querySelectorAll("button[data-copies]")) {
  const source = document.getElementById(button.getAttribute("data-copies") ?? "");
  const label = button.textContent;
  if (!source) continue;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // Browsers offer the clipboard only over HTTPS and on loopback.
      getSelection()?.selectAllChildren(source);
      button.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (button.textContent = label), CONFIRMATION_MS);
  });
}
