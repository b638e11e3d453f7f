// How labels, times and scores are written and coloured.

export const GREY = "#7c869b";

const COLOURS = new Map([
  ["anger", "#ff6b6b"],
  ["disgust", "#9bd35a"],
  ["fear", "#c08bff"],
  ["happiness", "#ffc94d"],
  ["neutral", "#5fd4c8"],
  ["sadness", "#6ea8ff"],
]);
const GOLDEN_ANGLE = 137.5; // keeps any number of hues apart

export function colourOf(label, labels) {
  return COLOURS.get(label) ?? `hsl(${(25 + labels.indexOf(label) * GOLDEN_ANGLE) % 360} 80% 70%)`;
}

/** An uncertain utterance never wears its label's name or colour. */
export function appearance({ label, uncertain }, labels) {
  if (uncertain) return { name: "Uncertain", colour: GREY };
  return { name: capitalised(label), colour: colourOf(label, labels) };
}

export const capitalised = (text) => text.replace(/^./u, (first) => first.toUpperCase());

export const percent = (share) => `${Math.round(share * 100)}%`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function signed(value) {
  if (value === null || value === undefined) return "–";
  return `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
}

export function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}
