// The headline and one bar a label.

import { byId, element, styled } from "./dom.js";
import { appearance, capitalised, clock, colourOf, percent } from "./format.js";

export class Verdict {
  #labels = null;
  #bars = [];

  /** `reading` is an utterance, an `interim` one, or null. */
  show(reading, labels) {
    if (labels !== this.#labels) this.#makeBars(labels);
    const { name, colour } = reading ? appearance(reading, labels) : { name: "No speech yet" };
    byId("verdict").textContent = name;
    byId("verdict-detail").textContent = detail(reading);
    styled(byId("verdict-card"), { colour: colour ?? "" });
    byId("verdict-card").dataset.state = stateOf(reading);
    for (const { label, row, figure } of this.#bars) {
      const score = reading?.scores[label] ?? 0;
      styled(row, { score }).classList.toggle("leading", label === reading?.label);
      figure.textContent = reading ? percent(score) : "–";
    }
  }

  #makeBars(labels) {
    this.#labels = labels;
    this.#bars = labels.map((label) => {
      const name = element("span", { class: "name", title: label }, capitalised(label));
      const figure = element("span", { class: "figure" });
      const row = element("li", {}, name, element("span", { class: "bar" }), figure);
      return { label, figure, row: styled(row, { colour: colourOf(label, labels) }) };
    });
    byId("bars").replaceChildren(...this.#bars.map(({ row }) => row));
  }
}

function stateOf(reading) {
  if (!reading) return "empty";
  return reading.interim ? "interim" : reading.uncertain ? "uncertain" : "final";
}

function detail(reading) {
  if (!reading) return "The bars move with every voiced segment.";
  if (reading.interim) return "So far, while the speaker goes on…";
  if (reading.uncertain) return `Perhaps ${reading.label}, but too doubtful to act on`;
  return `${percent(reading.confidence)} confident, utterance at ${clock(reading.start)}`;
}
