/** Copy link, and Export. */

import { ApiError, apiUrl, request } from "../shared/api.js";
import { element, required } from "../shared/dom.js";
import { currentTheme } from "../shared/theme.js";
import { currentZone } from "../shared/time.js";
import { onPress } from "./controls.js";

/** A link that stays on what is shown, and a sentence that says so. @typedef {{search: string, note: string}} Pinned */
/** The request that drew what is shown, and what is selected in it. @typedef {{route: string, query: URLSearchParams, select: string | null, row?: string | null}} Drawn */

const TOAST_MS = 4000;
const PNG_SCALE = 2;
/** Browsers refuse larger canvases. */
const MAX_PNG_SIDE = 16_000;
const MAX_PNG_PIXELS = 64e6;

const toast = required("#toast", HTMLElement);
let toastTimer = 0;

/** @param {{pinned: () => Pinned | undefined, drawn: () => Drawn | undefined}} page */
export function connectSharing(page) {
  required("#copy-link", HTMLElement).addEventListener("click", () => copyLink(page.pinned()));
  const menu = required("#export", HTMLDetailsElement);
  onPress(menu, async (format) => {
    menu.open = false;
    menu.querySelector("summary")?.focus();
    const drawn = page.drawn();
    if (!drawn) return say("There is no graph to export.");
    try {
      await download(drawn, format);
    } catch (error) {
      say(`The export failed. ${error instanceof Error ? error.message : ""} Try again, or pick another format.`);
    }
  });
}

/** The address bar may follow what is newest; a copied link names what is on screen. @param {Pinned | undefined} pinned */
async function copyLink(pinned) {
  const link = new URL(location.href);
  if (pinned) link.search = pinned.search;
  try {
    await navigator.clipboard.writeText(link.href);
    say(pinned ? `Link copied. ${pinned.note}` : "Link copied.");
  } catch {
    // Browsers offer the clipboard only over HTTPS and on loopback.
    const field = element("input", { value: link.href, readonly: true, "aria-label": "Link", onblur: () => say("") });
    clearTimeout(toastTimer);
    toast.replaceChildren("Press Ctrl+C to copy: ", field);
    field.focus();
    field.select();
  }
}

/** @param {Drawn} drawn @param {string} format */
async function download(drawn, format) {
  const query = new URLSearchParams(drawn.query);
  query.set("format", format === "png" ? "svg" : format);
  if (drawn.select) query.set("select", drawn.select);
  if (drawn.row) query.set("row", drawn.row);
  query.set("theme", currentTheme());
  if (currentZone() === "local") query.set("timeZone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  const reply = await request(apiUrl(drawn.route, query)).catch(() => null);
  if (!reply?.ok) throw new ApiError(reply?.status ?? 0, await reply?.json().catch(() => null));
  const file = format === "png" ? await rasterize(await reply.blob()) : await reply.blob();
  const name = /filename="(.*)"/.exec(reply.headers.get("Content-Disposition") ?? "")?.[1] ?? `lineage.${format}`;
  const leftOut = format === "mermaid" && /^ {2}note\["(.*?)<br>(.*)"\]$/m.exec(await file.text());
  if (leftOut) say(`${leftOut[1]}. ${leftOut[2]}.`);
  const href = URL.createObjectURL(file);
  element("a", { href, download: format === "png" ? name.replace(/svg$/, "png") : name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Blob} svg @returns {Promise<Blob>} */
async function rasterize(svg) {
  const image = element("img", { src: URL.createObjectURL(svg) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const { naturalWidth: width, naturalHeight: height } = image;
  const scale = Math.min(PNG_SCALE, MAX_PNG_SIDE / Math.max(width, height), Math.sqrt(MAX_PNG_PIXELS / (width * height)));
  const canvas = element("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!png) throw new Error("The graph is too large for a PNG.");
  if (scale < 0.6) say("This graph is too large for a PNG that can be read. SVG keeps every name.");
  return png;
}

/** @param {string} message */
function say(message) {
  toast.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_MS);
}
