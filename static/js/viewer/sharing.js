/** Copy link, and Export. */

import { ApiError, apiUrl, request } from "../shared/api.js";
import { element, required } from "../shared/dom.js";
import { currentTheme } from "../shared/theme.js";
import { currentZone } from "../shared/time.js";
import { focusCard } from "./picture.js";
import { atStop } from "./place.js";
import { formatState, graphQuery } from "./state.js";
import { onPress } from "./toolbar.js";

/** @typedef {import("./stage.js").Shown} Shown */

const TOAST_MS = 4000;
const PNG_SCALE = 2;
/** Browsers refuse larger canvases. */
const MAX_PNG_SIDE = 16_000;
const MAX_PNG_PIXELS = 64e6;
/** @type {Record<string, string | undefined>} */
const EXTENSIONS = { mermaid: "mmd" };

const toast = required("#toast", HTMLElement);
let toastTimer = 0;

/** @param {import("./stage.js").Stage} stage */
export function connectSharing(stage) {
  required("#copy-link", HTMLElement).addEventListener("click", () => copyLink(stage.shown));
  const menu = required("#export", HTMLDetailsElement);
  onPress(menu, async (format) => {
    menu.open = false;
    menu.querySelector("summary")?.focus();
    if (!stage.shown) return say("There is no graph to export.");
    try {
      await download(stage.shown, format);
    } catch (error) {
      say(`The export failed. ${error instanceof Error ? error.message : ""} Try again, or pick another format.`);
    }
  });
}

/** The address bar may follow the newest version; a copied link names the one on screen. @param {Shown | undefined} shown */
async function copyLink(shown) {
  const link = new URL(location.href);
  const pinned = shown?.place.view === "version";
  if (pinned) link.search = formatState({ ...shown.state, ...atStop(shown.place.focus, shown.picture.focus), at: shown.state.at });
  try {
    await navigator.clipboard.writeText(link.href);
    say(pinned ? "Link copied. It stays on this version as new ones arrive." : "Link copied.");
  } catch {
    // Browsers offer the clipboard only over HTTPS and on loopback.
    const field = element("input", { value: link.href, readonly: true, "aria-label": "Link", onblur: () => say("") });
    clearTimeout(toastTimer);
    toast.replaceChildren("Press Ctrl+C to copy: ", field);
    field.focus();
    field.select();
  }
}

/** @param {Shown} shown @param {string} format */
async function download({ picture, state, place }, format) {
  const query = graphQuery(state, place);
  query.set("format", format === "png" ? "svg" : format);
  query.set("theme", currentTheme());
  if (currentZone() === "local") query.set("timeZone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  const reply = await request(apiUrl("graph", query)).catch(() => null);
  if (!reply?.ok) throw new ApiError(reply?.status ?? 0, await reply?.json().catch(() => null));
  const file = format === "png" ? await rasterize(await reply.blob()) : await reply.blob();
  const stem = (focusCard(picture)?.name ?? "graph").replace(/[^\p{L}\p{N}_.-]+/gu, "_").slice(-80);
  const href = URL.createObjectURL(file);
  element("a", { href, download: `lineage-${stem}.${EXTENSIONS[format] ?? format}` }).click();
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
