// The page of one dataset, job or run.

import { required } from "../shared/dom.js";
import { connectControls } from "./controls.js";
import { loadFindings } from "./findings.js";

connectControls(required("main", HTMLElement));
void loadFindings(required(".details-page", HTMLElement));

// A browser rewrites the line breaks in a form's values, which would spoil an id that holds one.
const form = document.querySelector("form.filters");
if (form instanceof HTMLFormElement) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const url = new URL(form.dataset.listUrl ?? "", location.href);
    for (const [name, value] of new FormData(form)) if (!url.searchParams.has(name)) url.searchParams.set(name, String(value));
    location.assign(url);
  });
}
