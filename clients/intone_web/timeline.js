// Utterances, as blocks along the whole recording and as a list of play buttons.

import { byId, element, icon, styled } from "./dom.js";
import { appearance, clock, percent } from "./format.js";

const SCALE_STEP = 0.002;

export class Timeline {
  #strip = byId("strip");
  #list = byId("utterances");
  #rows = new Map(); // by utterance
  #onPick;

  constructor(onPick) {
    this.#onPick = onPick;
  }

  show({ utterances, utteranceCount, labels }, selected, player) {
    const kept = new Set(utterances);
    for (const [utterance, { block, item }] of this.#rows) {
      if (kept.has(utterance)) continue;
      block.remove();
      item.remove();
      this.#rows.delete(utterance);
    }
    const list = this.#list;
    const following = list.scrollHeight - list.scrollTop - list.clientHeight < 20;
    const fresh = utterances.filter((utterance) => !this.#rows.has(utterance));
    for (const utterance of fresh) this.#add(utterance, labels);
    if (fresh.length && following) list.scrollTop = list.scrollHeight;
    for (const [utterance, { block, button }] of this.#rows) {
      for (const node of [block, button]) node.classList.toggle("selected", utterance === selected);
      button.ariaPressed = utterance === player.playing;
      button.classList.toggle("silent", !player.canPlay(utterance));
    }
    byId("no-utterances").hidden = utterances.length > 0;
    byId("forgotten").textContent =
      utteranceCount > utterances.length ? `The latest ${utterances.length} utterances` : "";
  }

  showSpan(duration, from, to) {
    // A new scale moves every block, so it grows in steps too small to see.
    const steps = Math.ceil(Math.log(Math.max(duration, to)) / SCALE_STEP);
    styled(this.#strip, { duration: Math.exp(steps * SCALE_STEP) });
    styled(byId("window"), { start: from, end: to });
    byId("duration").textContent = clock(duration);
  }

  #add(utterance, labels) {
    const { start, end, label, confidence, uncertain } = utterance;
    const { name, colour } = appearance(utterance, labels);
    const words = (kind, text) => element("span", { class: kind }, text);
    const guess = uncertain ? words("guess", ` perhaps ${label}`) : "";
    const button = element(
      "button",
      { class: "utterance" },
      element("span", { class: "play" }, icon("play"), icon("stop"), words("unseen", "Play")),
      words("time", clock(start)),
      element("span", { class: "name" }, name, guess),
      words("bar", ""),
      words("figure", percent(confidence)),
      words("length", `${(end - start).toFixed(1)} s`),
    );
    const item = element("li", {}, styled(button, { colour, score: confidence }));
    const block = styled(element("span", { class: "block" }), { colour, start, end });
    block.classList.toggle("uncertain", uncertain);
    button.onclick = () => this.#onPick(utterance);
    block.onclick = () => {
      button.focus();
      button.click();
    };
    this.#strip.append(block);
    this.#list.append(item);
    this.#rows.set(utterance, { block, item, button });
  }
}
