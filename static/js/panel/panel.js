// The viewer's side panel. The server draws it one tab at a time, so a slider step pays only for what is shown.

import { siteUrl } from "../shared/api.js";
import { element } from "../shared/dom.js";
import { connectControls, fetchFragment } from "./fragments.js";

/** @typedef {{dataset: string, job: string, reason: string, confidence: number}} UncertainRead */
/**
 * `namespace` and `name` choose among the meanings of an ambiguous id.
 * @typedef {{nodeId: string, at?: string | null, edges?: UncertainRead[], namespace?: string | null, name?: string | null}} Subject
 */

const MOST_UNCERTAIN_READS = 5;

/**
 * @param {HTMLElement} container
 * @param {{onOpen: (nodeId: string) => void}} callbacks
 * @returns {{show: (subject: Subject) => void}}
 */
export function createPanel(container, { onOpen }) {
  /** @type {Subject | undefined} */
  let subject;
  /** Kept while a subject lacks that tab, so that it comes back with the next one that has it. */
  let chosenTab = "details";
  let loading = new AbortController();

  async function load() {
    if (!subject) return;
    const { nodeId, at, namespace, name, edges = [] } = subject;
    loading.abort();
    const { signal } = (loading = new AbortController());
    container.setAttribute("aria-busy", "true");
    const fragment = await fetchFragment(siteUrl("panel", { nodeId, at, namespace, name, tab: chosenTab }), () => void load(), signal);
    if (signal.aborted) return;
    explainReads(fragment, edges);
    paint(container, fragment);
    container.removeAttribute("aria-busy");
  }

  /** @param {HTMLElement} tab */
  function choose(tab) {
    chosenTab = tab.dataset.tab ?? chosenTab;
    for (const other of tabsOf(container)) other.setAttribute("aria-selected", String(other === tab));
    tab.focus();
    void load();
  }

  container.addEventListener("click", (event) => {
    const control = event.target instanceof Element ? event.target.closest("a, [data-tab]") : null;
    if (control instanceof HTMLAnchorElement) {
      const nodeId = new URLSearchParams(control.search).get("nodeId");
      const inGraph = control.origin === location.origin && control.pathname === siteUrl("graph");
      if (!inGraph || !nodeId || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      onOpen(nodeId);
    } else if (control instanceof HTMLElement) {
      choose(tabsOf(container).find((tab) => tab.dataset.tab === control.dataset.tab) ?? control);
    }
  });
  container.addEventListener("keydown", (event) => {
    const tabs = tabsOf(container);
    const here = tabs.findIndex((tab) => tab === event.target);
    const wanted = { ArrowLeft: here - 1, ArrowRight: (here + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const next = here < 0 || wanted === undefined || event.altKey ? undefined : tabs.at(wanted);
    if (!next) return;
    event.preventDefault();
    event.stopPropagation();
    choose(next);
  });
  connectControls(container);
  container.replaceChildren(element("p", { class: "panel muted", role: "status" }, "Loading the details…"));

  return {
    show(next) {
      subject = next;
      void load();
    },
  };
}

/** @param {ParentNode} root */
function tabsOf(root) {
  return [...root.querySelectorAll("button")].filter((button) => button.role === "tab");
}

/**
 * While the slider moves through one dataset or job, the reader keeps their place and their open facets.
 * @param {HTMLElement} container
 * @param {Element} fragment
 */
function paint(container, fragment) {
  const same = container.firstElementChild?.getAttribute("data-fragment") === fragment.getAttribute("data-fragment");
  const hadFocus = container.contains(document.activeElement);
  const scrolled = same ? container.scrollTop : 0;
  const opened = new Set([...container.querySelectorAll("details[open]")].map((fold) => fold.getAttribute("data-fold")));
  for (const fold of fragment.querySelectorAll("details")) fold.open ||= same && opened.has(fold.dataset.fold ?? "");
  container.replaceChildren(fragment);
  container.scrollTop = scrolled;
  if (hadFocus) tabsOf(container).find((tab) => tab.ariaSelected === "true")?.focus({ preventScroll: true });
}

/**
 * The reads come from the drawn graph, and the words for each reason from the server.
 * @param {Element} fragment
 * @param {UncertainRead[]} reads
 */
function explainReads(fragment, reads) {
  const slot = fragment.querySelector("[data-uncertain-reads]");
  if (!slot || !reads.length) return;
  const words = new Map([...slot.querySelectorAll("template")].map((text) => [text.dataset.reason, text.content.textContent]));
  const lines = reads.slice(0, MOST_UNCERTAIN_READS).map(({ job, dataset, reason }) =>
    element("p", null, element("strong", null, `Uncertain read of ${dataset} by ${job}. `), words.get(reason)),
  );
  const rest = reads.length - lines.length;
  slot.replaceWith(element("div", { class: "notice warn" }, lines, rest > 0 && element("p", null, `And ${rest} more: the dashed edges.`)));
}
