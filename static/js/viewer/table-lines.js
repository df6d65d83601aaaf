/** A card's badges, earlier loads and columns, for the table form. */

import { element } from "../shared/dom.js";
import { endsOf, hasMark } from "./picture.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Line} Line */
/** @typedef {import("./picture.js").Picture} Picture */

/** @type {Record<string, string | undefined>} */
const BADGE_CLASSES = { good: "ok", info: "", warn: "warn", bad: "bad" };

/** @param {Card} card */
export function badgeList(card) {
  return (card.badges ?? []).map(({ text, detail, tone }) =>
    element("div", { class: "remark" }, element("span", { class: `badge ${BADGE_CLASSES[tone ?? ""] ?? "plain"}` }, text), " ", detail),
  );
}

/**
 * @param {Picture} picture @param {Card} card
 * @param {import("./column-actions.js").ColumnActions} actions @param {import("./column-finder.js").ColumnFinder} finder
 */
export function lineList(picture, card, actions, finder) {
  if (card.kind !== "dataset") return null;
  /** @type {(name: string, text: string, onclick: () => void, more?: import("../shared/dom.js").Attributes) => HTMLElement} */
  const button = (name, text, onclick, more) =>
    element("button", { type: "button", class: "link", "data-control": `${name} ${card.id}`, onclick, ...more }, text);
  /** @param {"previous" | "next"} way @param {string} text */
  const turn = (way, text) => button(way, text, () => actions.turn(card, way), { "aria-disabled": card.columns?.[way] === undefined });

  /** @param {Line} line @param {number} index */
  const item = (line, index) => {
    const press = () => actions.press(card, line);
    if (line.kind === "loads") return button("loads", line.text, press, { "aria-expanded": hasMark(line, "open") });
    if (line.kind === "more") return button("toggle", line.text, press);
    if (line.kind === "heading") {
      const { total = 0, previous, next } = card.columns ?? {};
      const pages = (previous ?? next) === undefined ? [] : [turn("previous", "Previous"), turn("next", "Next")];
      return element("div", { class: "column-page" }, line.text, total > 0 && button("filter", "Filter", () => finder.open(card)), pages);
    }
    if (line.field === undefined) return null;
    return element(
      "div",
      { class: hasMark(line, "traced") ? "column traced" : "column", "data-field": line.field },
      button(`column ${line.field}`, line.field, press, { "aria-pressed": hasMark(line, "start") }),
      element("span", { class: "muted" }, line.note),
      hasMark(line, "traced") && element("small", null, ["on the path", ...sourcesOf(picture, card, index)].join(", ")),
    );
  };
  const toggle = button("toggle", "Columns", () => actions.toggle(picture, card), {
    "aria-expanded": Boolean(card.columns),
    "aria-label": `Columns of ${card.name}`,
  });
  return element("div", { "data-lines": card.id }, toggle, (card.lines ?? []).map(item));
}

/** @param {Picture} picture @param {Card} card @param {number} lineIndex */
function sourcesOf(picture, card, lineIndex) {
  return (picture.columnEdges ?? []).flatMap((edge) => {
    const [origin, destination] = endsOf(picture, edge);
    if (destination !== card || edge.destinationLine !== lineIndex) return [];
    const field = origin.lines?.[edge.originLine ?? -1]?.field;
    return `from ${origin.title}${field ? `.${field}` : ""}${edge.transformation ? ` (${edge.transformation})` : ""}`;
  });
}
