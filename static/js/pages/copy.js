// A button with `data-copies` copies the text of the element with that id.

import { copyText } from "../shared/copying.js";

for (const button of document.querySelectorAll("button[data-copies]")) {
  const source = document.getElementById(button.getAttribute("data-copies") ?? "");
  if (source) button.addEventListener("click", () => copyText(source, button));
}
