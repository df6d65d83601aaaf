// The viewer's side panel. The server draws it one tab at a time, so a slider step pays only for what is shown.

import { siteUrl } from "../shared/api.js";
import { element } from "../shared/dom.js";
import { connectControls } from "./controls.js";
import { keepFindings, loadFindings } from "./findings.js";
import { fetchFragment } from "./fragments.js";
import { connectHighlights } from "./highlights.js";

/** @typedef {{dataset: string, job: string, reason: string}} UncertainRead */
/**
 * @typedef {object} Subject
 * @property {string} nodeId
 * @property {string | null} [at]
 * @property {UncertainRead[]} [edges]
 * @property {string | null} [namespace] With `name`, chooses among the meanings of an ambiguous id.
 * @property {string | null} [name]
 * @property {string | null} [tab] Null is the first tab. Left out, the tab stays as it is.
 * @property {string | null} [compare] This subject's baseline, for Changes: a node id, a time or "previous".
 * @property {string | null} [compareAt] The time at which to take the baseline.
 * @property {string | null} [field] A traced column of this subject, to which Impact then keeps.
 */
/**
 * @typedef {object} Callbacks
 * @property {(nodeId: string, wishes: {tab?: string, compare?: string}) => void} [onOpen] A link to a graph was followed. Without this, such links lead there.
 * @property {(name: string) => void} [onTab] A tab was chosen, and the panel is loading it.
 * @property {(datasetId: string, field: string | null, wishes: {tab?: string}) => void} [onTrace] Null ends the trace.
 * @property {(cardIds: string[]) => void} [onHighlight] An empty list ends the highlight.
 */

const MOST_UNCERTAIN_READS = 5;
/** Longer than a step of Play or of a held arrow key. */
const REST_MS = 700;

/**
 * @param {HTMLElement} container
 * @param {Callbacks} callbacks
 * @returns {{show: (subject: Subject) => void}}
 */
export function createPanel(container, { onOpen, onTab, onTrace, onHighlight }) {
  /** @type {Subject | undefined} */
  let subject;
  /** Kept while a subject lacks that tab, so that it comes back with the next one that has it. */
  let chosenTab = "details";
  let loading = new AbortController();
  let awaitedUrl = "";
  const endHighlight = connectHighlights(container, (cardIds) => onHighlight?.(cardIds));

  async function load() {
    if (!subject) return;
    const { nodeId, at, namespace, name, compare, compareAt, field } = subject;
    const url = nodeId.startsWith("service:")
      ? siteUrl("services/panel", { select: nodeId, to: at })
      : siteUrl("panel", { nodeId, at, namespace, name, compare, compareAt, field, tab: chosenTab });
    // The viewer echoes a choice that was made here.
    if (url === awaitedUrl) return;
    awaitedUrl = url;
    loading.abort();
    const { signal } = (loading = new AbortController());
    container.setAttribute("aria-busy", "true");
    const fragment = await fetchFragment(url, () => void load(), signal);
    if (signal.aborted) return;
    awaitedUrl = "";
    explainReads(fragment, subject.edges ?? []);
    keepFindings(container.firstElementChild, fragment);
    endHighlight();
    paint(container, fragment);
    container.removeAttribute("aria-busy");
    setTimeout(() => void loadFindings(fragment, signal), REST_MS);
  }

  /** @param {HTMLElement} tab */
  function choose(tab) {
    chosenTab = tab.dataset.tab ?? chosenTab;
    for (const other of tabsOf(container)) other.setAttribute("aria-selected", String(other === tab));
    tab.focus();
    void load();
    onTab?.(chosenTab);
  }

  /** @param {URLSearchParams} link @param {string} nodeId */
  function follow(link, nodeId) {
    const [traced, tab, compare] = [link.get("trace"), link.get("tab"), link.get("compare")];
    chosenTab = tab ?? chosenTab;
    if (traced === null) return onOpen?.(nodeId, { ...(tab && { tab }), ...(compare && { compare }) });
    onTrace?.(traced, link.get("traceField"), { ...(tab && { tab }) });
  }

  container.addEventListener("click", (event) => {
    const control = event.target instanceof Element ? event.target.closest("a, [data-tab]") : null;
    if (control instanceof HTMLAnchorElement) {
      const link = new URLSearchParams(control.search);
      const nodeId = link.get("nodeId");
      const inGraph = control.origin === location.origin && control.pathname === siteUrl("graph");
      if (!onOpen || !inGraph || !nodeId || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      follow(link, nodeId);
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
      if (next.tab !== undefined) chosenTab = next.tab || "details";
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
