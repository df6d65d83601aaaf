/** Puts the entity graph on the canvas. An edge's plate counts as a card there, so that pointer and keys reach it. */

import { Canvas } from "../canvas/canvas.js";
import { shape } from "../canvas/shapes.js";
import { required } from "../shared/dom.js";
import { tagShape } from "../viewer/card-lines.js";
import { cardTone, drawCard } from "../viewer/cards.js";
import { cardWithId, endsOf, hasMark } from "../viewer/picture.js";
import { edgeItem } from "../viewer/scene.js";
import { Tooltip } from "../viewer/tooltip.js";
import { figuresOf } from "./picture.js";

/** @typedef {import("./picture.js").Edge} Edge */
/** @typedef {import("./picture.js").Picture} Picture */

const UNTOUCHED = { opened: [], allRows: false, filtered: false, selectedRow: null };
/** A graph is shown whole down to this scale, at which plates still show their figures. */
const WHOLE_SCALE = 0.5;
/** The layout leaves room at the sides for + chips, which this graph has none of. */
const SPARE_MARGIN = 40;
const PLATE = { padding: 6, line: 14 };

export class Stage {
  canvas = new Canvas(required("#canvas", HTMLElement), required("#canvas-corner", HTMLElement));
  /** @type {import("./picture.js").Shown | undefined} */
  shown;
  /** @type {string | undefined} */
  #pointed;
  #tooltip = new Tooltip(this.canvas);

  /** @param {{onSelect: (id: string | null) => void, onFocus: (cardId: string) => void}} listeners */
  constructor({ onSelect, onFocus }) {
    const { canvas } = this;
    const { surface } = canvas;
    /** @param {string | null | undefined} key */
    const focusOn = (key) => key && this.shown && cardWithId(this.shown.picture, key) && onFocus(key);
    surface.addEventListener("click", (event) => {
      // By the second click the panel may have opened, and moved the card.
      if (event.detail > 1) return focusOn(canvas.cursor);
      const key = canvas.cardAt(event);
      canvas.setCursor(key);
      return onSelect(key ?? null);
    });
    surface.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.shiftKey) focusOn(canvas.cursor);
      else if (event.key === "Enter" || event.key === " ") onSelect(canvas.cursor ?? null);
      else if (event.key === "Escape") onSelect(null);
      else return;
      event.preventDefault();
    });
    surface.addEventListener("pointermove", (event) => this.#point(event.buttons ? undefined : canvas.cardAt(event)));
    surface.addEventListener("cursormove", () => this.#point(canvas.cursor));
    for (const type of ["pointerleave", "blur", "wheel"]) surface.addEventListener(type, () => this.#point(undefined), { passive: true });
  }

  /** @param {import("./picture.js").Shown} shown */
  show(shown) {
    const { canvas } = this;
    const { picture, state } = shown;
    const before = this.shown;
    const home = state.select ?? state.around ?? picture.edges.find((edge) => hasMark(edge, "unanswered"))?.id;
    this.shown = shown;
    canvas.show(sceneOf(picture), () => {
      if (picture.layoutKey === before?.picture.layoutKey) return;
      canvas.open(home);
      if (canvas.viewport.fitScale >= WHOLE_SCALE) canvas.viewport.fit();
    });
    if (!canvas.cursor) canvas.setCursor(state.select ?? picture.cards[0]?.id);
    canvas.mark("selected", state.select ? [state.select] : []);
    this.#light();
  }

  /** @param {string | undefined} key */
  #point(key) {
    if (key === this.#pointed) return;
    this.#pointed = key;
    const card = this.shown && cardWithId(this.shown.picture, key);
    if (card && card.title !== card.name) this.#tooltip.show(card, null, "");
    else this.#tooltip.hide();
    this.#light();
  }

  #light() {
    if (!this.shown) return;
    const { picture, state } = this.shown;
    const key = this.#pointed ?? state.select;
    const keysOf = (/** @type {Edge} */ edge) => [edge.id, ...endsOf(picture, edge).map((card) => card.id)];
    this.canvas.mark("lit", picture.edges.map(keysOf).filter((keys) => keys.includes(key ?? "")).flat());
  }
}

/** @param {Picture} picture @returns {import("../canvas/mounted-svg.js").Scene} */
function sceneOf(picture) {
  /** @type {import("../canvas/layer.js").Item[]} */
  const cards = picture.cards.map((card) => ({ key: card.id, box: card, tone: cardTone(card), draw: (detailed) => drawCard(card, UNTOUCHED, detailed) }));
  return {
    extent: { x: SPARE_MARGIN, y: 0, width: picture.width - 2 * SPARE_MARGIN, height: picture.height },
    frames: [],
    edges: picture.edges.map((edge) => edgeItem(edge.id, "edge", edge)),
    cards: [...cards, ...picture.edges.map((edge) => plateItem(picture, edge))],
  };
}

/** @param {Picture} picture @param {Edge} edge @returns {import("../canvas/layer.js").Item} */
function plateItem(picture, edge) {
  const { x, y, width, height, lines, badge } = edge.plate;
  const [origin, destination] = endsOf(picture, edge);
  return {
    key: edge.id,
    box: edge.plate,
    tone: hasMark(edge, "unanswered") ? "failed" : "job",
    draw(detailed) {
      const label = `${origin.name} ${edge.relation} ${destination.name}`;
      const attributes = {
        class: ["plate", ...(edge.marks ?? [])].join(" "),
        transform: `translate(${x} ${y})`,
        role: "button",
        "aria-label": `${label}, ${lines[0]}, ${figuresOf(edge)}`,
        "data-edge": edge.id,
      };
      const texts = (detailed ? lines : []).map((line, index) => shape("text", { class: index === 1 ? "figures" : "", x: PLATE.padding, y: 1 + (index + 1) * PLATE.line }, line));
      const title = shape("title", {}, [label, badge?.detail].filter(Boolean).join("\n"));
      return shape("g", attributes, [title, shape("rect", { class: "outline", width, height, rx: 5 }), ...texts, ...(badge ? [tagShape(badge)] : [])]);
    },
  };
}
