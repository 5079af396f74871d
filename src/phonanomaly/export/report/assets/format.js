// Numbers and terms as a reader sees them. What could not be measured is a dash, never 0.
"use strict";

const NOTHING = "–";

function number(value, decimals = 0) {
  if (value == null) return NOTHING;
  const [whole, fraction] = Math.abs(value).toFixed(decimals).split(".");
  const digits = [whole.length > 4 ? whole.replace(/\B(?=(\d{3})+$)/g, "\u202f") : whole, fraction]
    .filter(Boolean)
    .join(".");
  return value < 0 && /[1-9]/.test(digits) ? `−${digits}` : digits;
}

const percent = (rate, decimals = 1) => (rate == null ? NOTHING : `${number(100 * rate, decimals)}%`);
const points = (change) => (change == null ? NOTHING : `${change > 0 ? "+" : ""}${number(100 * change, 1)}`);
const rating = (value) => (value == null ? NOTHING : `${Number(value.toFixed(2))}`);
const pValue = (p) => (p != null && p < 0.001 ? "< 0.001" : number(p, 3));
const interval = (low, high, show) => (low == null || high == null ? NOTHING : `${show(low)} to ${show(high)}`);
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const plain = (name) => name.replaceAll("_", " ");
const expected = (ipa) => h("span.ipa", `/${ipa}/`);
const heard = (ipa) => h("span.ipa", `[${ipa}]`);

function clock(seconds, decimals = 0) {
  if (seconds == null) return NOTHING;
  const rounded = Number(seconds.toFixed(decimals));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

function duration(seconds) {
  if (seconds == null) return NOTHING;
  if (seconds < 90) return `${number(seconds, seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${number(seconds / 60, 1)} min` : `${number(seconds / 3600, 1)} h`;
}

/** "a, b and c", of strings or nodes. */
function listing(items) {
  return items.flatMap((item, n) => [n === items.length - 1 ? " and " : ", ", item]).slice(1);
}

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const sum = (values) => values.reduce((total, value) => total + (value ?? 0), 0);
const distinct = (values) => [...new Set(values)];

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

const STATUSES = { ok: "Analysed", unscored: "No transcript", mismatch: "Text does not fit", failed: "Failed" };

const NOT_JUDGED = {
  "word omitted": "the word was not said",
  filler: "the word is a filler, such as “um”",
  "overlapping speech": "somebody else was speaking",
  "narrow band": "the recording lacks the high frequencies",
  "vowel or ddk task": "the task is a held vowel or syllable repetition",
  "not aligned": "the alignment that was given does not place it",
  "no detector": "there is no detector for this language",
};
const whyNotJudged = (reason) => NOT_JUDGED[reason] ?? `of this: ${reason}`;
