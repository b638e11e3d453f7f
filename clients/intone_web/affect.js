// The arousal and valence plot: a marker for the reading on show, and a dot for recent utterances.

import { byId, shape, styled } from "./dom.js";
import { appearance, signed } from "./format.js";

const RADIUS = 100;
const DOTS = 30;

export function showAffect(reading, { utterances, labels }) {
  const placed = reading !== null && reading.arousal !== null;
  byId("arousal").textContent = signed(reading?.arousal);
  byId("valence").textContent = signed(reading?.valence);
  byId("no-affect").hidden = placed || reading === null;
  const marker = byId("affect-marker");
  marker.classList.toggle("absent", !placed);
  if (placed) place(marker, reading, labels);
  const dots = utterances
    .slice(-DOTS)
    .filter(({ arousal }) => arousal !== null)
    .map((utterance) => place(shape("circle", { r: 3.5 }), utterance, labels));
  byId("affect-dots").replaceChildren(...dots);
}

function place(node, reading, labels) {
  const { colour } = appearance(reading, labels);
  const [x, y] = [reading.valence, -reading.arousal].map((value) => `${value * RADIUS}px`);
  return styled(node, { colour, x, y });
}
