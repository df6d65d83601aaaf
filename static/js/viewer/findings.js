/** What the status line says of a comparison, a traced column and an impact. */

import { counted } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";
import { comparedWith, comparing } from "./comparing.js";
import { cardWithId, focusCard, hasMark } from "./picture.js";
import { marksImpact } from "./state.js";

/** @typedef {import("./stage.js").Shown} Shown */
/** A sentence, then a button's text and what it changes. @typedef {[string, string, Partial<import("./state.js").State>]} Finding */

/** @type {Record<string, string | undefined>} */
const BASELINES = {
  last_good: "the last good version",
  same_logical_date: "the last for the same logical date",
  earlier_logical_date: "the one for the logical date before",
  last_completed: "the last run that completed",
};

/** @param {Shown} shown @returns {Finding[]} */
export function findingsOf(shown) {
  return [comparison(shown), trace(shown), impact(shown)].filter((finding) => finding !== undefined);
}

/**
 * The ids of the cards that these findings are about, the most wanted first. The cause of a change comes before the
 * focus, which may lie far downstream of it.
 * @param {import("./picture.js").Picture} picture @param {string | undefined} home the focus's card
 */
export function cardsOfFindings(picture, home) {
  const traced = picture.cards.filter((card) => hasMark(card, "traced"));
  const changed = picture.comparison?.changes.flatMap((change) => change.cards) ?? [];
  const others = [...traced, ...picture.cards.filter(isReached)].map((card) => card.id);
  const start = traced.length && picture.trace ? [picture.trace.card] : [];
  return changed.length || others.length ? [...start, ...changed, home ?? "", ...others] : [];
}

/** The services that an impact reached, or else all. @param {import("./picture.js").Picture} picture */
export function servicesToShow(picture) {
  const services = picture.cards.filter((card) => card.kind === "service");
  return services.some(isReached) ? services.filter(isReached) : services;
}

/** @param {import("./picture.js").Card} card */
function isReached(card) {
  return card.badges?.some((badge) => badge.kind === "impact") || card.rows.some((row) => row.fate);
}

/** @param {Shown} shown @returns {Finding | undefined} */
function comparison({ picture, state }) {
  if (!comparedWith(state, "version")) return undefined;
  /** @type {(text: string) => Finding} */
  const finding = (text) => [text, "Stop comparing", comparing(state, null)];
  if (!picture.comparison) return finding("A range cannot be compared.");
  const { baseline, time, reason = "", changes, note } = picture.comparison;
  if (!baseline) return finding(`Nothing to compare with. ${note ?? ""}`.trim());
  const when = reason === "given" && state.compareAt ? state.compareAt : time;
  const kind = baseline.startsWith("run:") ? "run" : "version";
  const what = !when ? `an undated ${kind}` : when === time ? `the ${kind} of ${formatTime(when, "short")}` : formatTime(when, "short");
  const why = BASELINES[reason] ? `, ${BASELINES[reason]}` : "";
  const none = note ? "cannot tell whether anything changed" : "no change";
  return finding(`Compared with ${what}${why}: ${changes.length ? counted(changes.length, "change") : none}. ${note ?? ""}`.trim());
}

/** @param {Shown} shown @returns {Finding | undefined} */
function trace({ picture }) {
  if (!picture.trace) return undefined;
  const { card, field, columns, note } = picture.trace;
  const name = [cardWithId(picture, card)?.title, field].filter(Boolean).join(".");
  return [[`Tracing ${name}${columns > 1 || !note ? `: ${counted(columns, "column")} on its path` : ""}.`, note].join(" ").trim(), "End the trace", { trace: null, traceField: null }];
}

/** @param {Shown} shown @returns {Finding | undefined} */
function impact({ picture, state }) {
  if (!marksImpact(state)) return undefined;
  const reached = picture.cards.filter(isReached);
  const text = `Impact of ${focusCard(picture)?.title ?? "the focus"}: ${reached.length ? counted(reached.length, "card") : "no card"} marked.`;
  const change = { impact: false, tab: state.tab === "impact" ? null : state.tab };
  return state.direction === "upstream" ? [text, "Look both ways", { direction: "both" }] : [text, "Hide the marks", change];
}
