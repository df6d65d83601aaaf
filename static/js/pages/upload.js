// The upload page: choose or drop files, send them, follow the import, show its report.
// The upload's id is in the URL, so a reload or a copied link shows the same report.

import { ApiError, apiUrl, csrfHeaders, getJson, logInAgain, siteUrl } from "../shared/api.js";
import { required } from "../shared/dom.js";
import { drawFailure, drawRecent, drawReport, progressView } from "./upload-report.js";

/** @typedef {import("./upload-report.js").Upload} Upload */

const POLL_MS = 400;
const RETRY_MS = 2000;
const LONG_WAIT_MS = 10_000;

const dropZone = required("#drop-zone", HTMLElement);
const picker = required("input[type=file]", HTMLInputElement, dropZone);
const jobNamespace = required("#job-namespace", HTMLInputElement);
const encoding = required("#encoding", HTMLInputElement);
const outcome = required("#outcome", HTMLElement);
const announcement = required("#announcement", HTMLElement);
const recent = required("#recent-uploads", HTMLElement);

/** Stops whatever is painting `outcome`. */
let activity = new AbortController();
let listing = new AbortController();
let sending = false;

function begin() {
  activity.abort();
  activity = new AbortController();
  announcement.textContent = "";
  return activity.signal;
}

/** @param {File[]} files */
async function send(files) {
  if (!files.length) return;
  const signal = begin();
  const view = progressView(files, () => showFromUrl());
  outcome.replaceChildren(view.node);
  view.update("Sending", 0, files.reduce((sum, file) => sum + file.size, 0));
  setSending(true);
  try {
    const upload = await post(files, signal, (sent, total) => view.update("Sending", sent, total));
    history.pushState(null, "", siteUrl("upload", { id: upload.id }));
    showFromUrl();
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 401) logInAgain();
    const advice = error.status ? "" : " Check that it is running, and that you chose files rather than a folder (zip a folder first).";
    fail("The files were not accepted", error.message + advice, () => send(files));
  } finally {
    setSending(false);
  }
}

/** @param {boolean} value */
function setSending(value) {
  sending = value;
  picker.disabled = value;
}

/**
 * fetch() cannot report how much of a body has been sent.
 * @param {File[]} files
 * @param {AbortSignal} signal
 * @param {(sent: number, total: number) => void} onProgress
 * @returns {Promise<Upload>}
 */
function post(files, signal, onProgress) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", apiUrl("uploads", { jobNamespace: jobNamespace.value || null, encoding: encoding.value.trim() || null }));
    for (const [name, value] of Object.entries(csrfHeaders())) request.setRequestHeader(name, value);
    request.responseType = "json";
    request.upload.addEventListener("progress", (event) => onProgress(event.loaded, event.total));
    request.addEventListener("loadend", () => {
      if (request.status === 202) resolve(request.response);
      else reject(new ApiError(request.status, request.response));
    });
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function follow(id, signal) {
  const since = performance.now();
  /** @type {ReturnType<typeof progressView> | undefined} */
  let view;
  while (!signal.aborted) {
    let pause = POLL_MS;
    try {
      /** @type {Upload} */
      const upload = await getJson(`uploads/${encodeURIComponent(id)}`, {}, signal);
      if (upload.state === "done" || upload.state === "failed") return finish(upload);
      view ??= progressView(upload.files);
      if (!view.node.isConnected) outcome.replaceChildren(view.node);
      view.follow(upload, performance.now() - since > LONG_WAIT_MS);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      if (error.status >= 400 && error.status < 500) {
        return fail("This upload cannot be shown", `${error.message} Choose the files again: events that are already stored count once.`);
      }
      fail("Progress is not available", `${error.message} The import is not lost, and this page keeps trying.`);
      pause = RETRY_MS;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** @param {Upload} upload */
function finish(upload) {
  outcome.replaceChildren(drawReport(upload));
  announcement.textContent = `Import ended: ${upload.report.new} new events, ${upload.report.rejected} rejected.`;
  showRecent();
}

/**
 * @param {string} title
 * @param {string} message
 * @param {() => void} [retry]
 */
function fail(title, message, retry) {
  outcome.replaceChildren(drawFailure(title, message, retry));
  if (announcement.textContent !== title) announcement.textContent = title;
}

async function showRecent() {
  listing.abort();
  const { signal } = (listing = new AbortController());
  try {
    recent.replaceChildren(...drawRecent((await getJson("uploads", {}, signal)).uploads));
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof ApiError)) throw error;
    recent.replaceChildren(drawFailure("Earlier uploads could not be listed", error.message, showRecent));
  }
}

function showFromUrl() {
  const signal = begin();
  const id = new URLSearchParams(location.search).get("id");
  if (id) follow(id, signal);
  else outcome.replaceChildren();
  showRecent();
}

function sendChosen() {
  const files = [...(picker.files ?? [])];
  picker.value = ""; // so that choosing the same file again counts as a change
  send(files);
}

picker.addEventListener("change", sendChosen);
// The whole page takes a drop, because a near miss would make the browser open the file instead.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  event.dataTransfer.dropEffect = sending ? "none" : "copy";
  dropZone.classList.toggle("over", !sending);
});
document.addEventListener("dragleave", (event) => event.relatedTarget || dropZone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  dropZone.classList.remove("over");
  if (!sending) send([...(event.dataTransfer?.files ?? [])]);
});
addEventListener("beforeunload", (event) => sending && event.preventDefault());
addEventListener("popstate", () => sending || showFromUrl());
showFromUrl();
// The picker works before this module has arrived.
sendChosen();
