// What the upload page draws: progress, the report, and the list of earlier uploads.

import { apiUrl, siteUrl } from "../shared/api.js";
import { element } from "../shared/dom.js";
import { number } from "../shared/numbers.js";
import { currentTheme } from "../shared/theme.js";
import { formatTime } from "../shared/time.js";

/** @typedef {{file: string, place: string, field: string, reason: string}} Problem */
/** @typedef {{name: string, size: number}} NamedFile */
/**
 * @typedef {object} Report
 * @property {number} new
 * @property {number} duplicate
 * @property {number} rejected
 * @property {number} skipped
 * @property {number} warned
 * @property {Problem[]} rejections
 * @property {Problem[]} warnings
 * @property {string | null} nodeId
 * @property {[string, string] | null} spanTimes
 */
/**
 * @typedef {object} Upload
 * @property {string} id
 * @property {"queued" | "running" | "done" | "failed"} state
 * @property {NamedFile[]} files
 * @property {number} totalBytes
 * @property {number} doneBytes
 * @property {Report} report
 * @property {string | null} error
 * @property {string | null} waitingReason
 * @property {string} createdAt
 */

const NAMED_FILES = 5;
const NO_WORKER = "No worker has taken this upload yet. It waits for earlier ones; if there are none, start a worker with “lineage-viewer worker”.";

/**
 * @param {NamedFile[]} files
 * @param {() => void} [cancel]
 */
export function progressView(files, cancel) {
  const title = element("h2");
  const amount = element("span", { class: "muted" });
  const bar = element("progress", { "aria-label": "Progress" });
  const detail = element("div");
  const cancelButton = cancel && element("button", { class: "button", type: "button", onclick: cancel }, "Cancel");

  /** @type {(stage: string, done: number, total: number) => void} */
  const update = (stage, done, total) => {
    title.textContent = stage;
    amount.textContent = `${formatBytes(done)} of ${formatBytes(total)}`;
    bar.max = total || 1;
    bar.value = done;
  };
  /** @type {(upload: Upload, waitedLong: boolean) => void} */
  const follow = (upload, waitedLong) => {
    const queued = upload.state === "queued";
    const stage = queued ? "Waiting for a worker" : "Importing";
    update(upload.waitingReason ? "Waiting" : stage, upload.doneBytes, upload.totalBytes);
    const advice = queued && waitedLong ? NO_WORKER : "You can leave this page: the import goes on.";
    const remark = upload.waitingReason
      ? element("p", { class: "notice warn" }, `${upload.waitingReason} The files are kept, and the import goes on by itself once that is mended.`)
      : element("p", { class: "muted" }, advice);
    detail.replaceChildren(drawCounts(upload.report), remark);
  };
  return { node: card(element("header", null, title, amount, cancelButton), drawFiles(files), bar, detail), update, follow };
}

/** @param {Upload} upload */
export function drawReport(upload) {
  const { report } = upload;
  const graphLink = report.nodeId && element("a", { class: "button", href: siteUrl("graph", { nodeId: report.nodeId }) }, "Open the graph");
  const mapLink = report.nodeId && element("a", { class: "button primary", href: siteUrl("map") }, "Open the map");
  const advice = report.new + report.duplicate ? "The other records were stored. Correct these and upload again: repeated events count once." : "Correct these and upload again.";
  return card(
    element("header", null, element("h2", null, drawState(upload)), drawTime(upload.createdAt), mapLink, graphLink, report.spanTimes && drawServicesLink(report.spanTimes)),
    report.nodeId ? drawMap(upload) : null,
    drawFiles(upload.files),
    upload.error ? element("p", { class: "notice bad" }, upload.error) : null,
    drawCounts(report),
    drawProblems("Rejected records", report.rejections, report.rejected, advice),
    drawProblems("Warnings", report.warnings, report.warned, [
      "These events were stored. Each warning also shows in the ",
      element("a", { href: siteUrl("events", { warnings: "on" }) }, "event log"),
      ".",
    ]),
  );
}

/**
 * @param {string} title
 * @param {string} message
 * @param {() => void} [retry]
 */
export function drawFailure(title, message, retry) {
  const retryButton = retry && element("button", { class: "button", type: "button", onclick: retry }, "Try again");
  return card(element("header", null, element("h2", null, title), retryButton), element("p", { class: "notice bad" }, message));
}

/**
 * @param {Upload[]} uploads
 * @returns {HTMLElement[]}
 */
export function drawRecent(uploads) {
  if (!uploads.length) return [];
  const rows = uploads.map((upload) => [
    element("a", { href: siteUrl("upload", { id: upload.id }) }, nameFiles(upload.files)),
    drawTime(upload.createdAt),
    drawState(upload),
    number(upload.report.new),
    number(upload.report.rejected),
  ]);
  return [element("h2", null, "Recent uploads"), element("div", { class: "box" }, drawTable(["Files", "Sent", "State", "New", "Rejected"], rows))];
}

/** @param {[string, string]} spanTimes */
function drawServicesLink([first, last]) {
  // A range holds the minutes that start in it.
  const from = `${first.slice(0, "2026-03-14T02:06".length)}:00Z`;
  return element("a", { class: "button primary", href: siteUrl("services", { from, to: last }) }, "Open the services");
}

/** @param {...(Node | null)} children */
function card(...children) {
  return element("div", { class: "box upload-card" }, children);
}

/** @param {Upload} upload */
function drawState({ state, report, waitingReason }) {
  const [shape, label] = {
    queued: ["new", "Waiting"],
    running: ["running", "Importing"],
    failed: ["failed", "Import failed"],
    done: !report.rejected ? ["completed", "Imported"] : report.new + report.duplicate ? ["aborted", "Partly imported"] : ["failed", "Nothing imported"],
  }[waitingReason ? "queued" : state];
  return element("span", { class: `state ${shape}`, title: waitingReason }, label);
}

/** @param {string} iso */
function drawTime(iso) {
  return element("time", { class: "muted", datetime: iso }, formatTime(iso));
}

/** @param {NamedFile[]} files */
function drawFiles(files) {
  return element("p", { class: "muted" }, `${nameFiles(files)} · ${formatBytes(files.reduce((sum, file) => sum + file.size, 0))}`);
}

/** @param {NamedFile[]} files */
function nameFiles(files) {
  const names = files.slice(0, NAMED_FILES).map((file) => file.name);
  return names.join(", ") + (files.length > NAMED_FILES ? ` and ${number(files.length - NAMED_FILES)} more` : "");
}

/** @param {Report} report */
function drawCounts(report) {
  /** @type {[string, number, string, string][]} */
  const counts = [
    ["New", report.new, "ok", "Events and spans stored for the first time"],
    ["Duplicate", report.duplicate, "", "Events and spans that were already stored"],
    ["Rejected", report.rejected, "bad", "Records that could not be stored"],
    ["Skipped", report.skipped, "", "Input that was never meant as an event, such as the other lines of a log"],
    ["Warnings", report.warned, "warn", "Oddities in events that were stored"],
  ];
  return element(
    "dl",
    { class: "upload-counts" },
    counts.map(([name, count, tone, title]) =>
      element("div", { title, class: count ? tone : null }, element("dt", null, name), element("dd", null, number(count))),
    ),
  );
}

/**
 * @param {string} title
 * @param {Problem[]} problems
 * @param {number} total
 * @param {string | (Node | string)[]} advice
 */
function drawProblems(title, problems, total, advice) {
  if (!total) return null;
  const cut = total > problems.length && ` The first ${number(problems.length)} of ${number(total)} are listed.`;
  const rows = problems.map(({ file, place, field, reason }) => [file, place, element("code", null, field), reason]);
  return element(
    "div",
    { class: "upload-problems" },
    element("h3", null, title),
    element("p", { class: "muted" }, advice, cut),
    element("section", { class: "box", tabindex: 0, "aria-label": title }, drawTable(["File", "Place", "Field", "Cause"], rows)),
  );
}

/**
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
function drawTable(headings, rows) {
  return element(
    "table",
    { class: "table" },
    element("thead", null, element("tr", null, headings.map((heading) => element("th", { scope: "col" }, heading)))),
    element("tbody", null, rows.map((cells) => element("tr", null, cells.map((cell) => element("td", null, cell))))),
  );
}

/** @param {number} bytes */
function formatBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

/** The upload's id only keeps the browser from reusing the picture of an earlier one. @param {Upload} upload */
function drawMap({ id }) {
  const src = apiUrl("map", { format: "svg", theme: currentTheme(), upload: id });
  return element("a", { class: "upload-map", href: siteUrl("map") }, element("img", { src, alt: "The map of all datasets" }));
}
