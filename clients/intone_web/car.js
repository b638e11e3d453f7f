// The page at /car: shows the `DriverState` messages of /v1/car, and reacts to them.

import { Controls } from "./controls.js";
import { byId, styled } from "./dom.js";
import { GREY, appearance, percent, signed } from "./format.js";
import { Inbox } from "./inbox.js";
import { listen } from "./listen.js";
import { levelOf } from "./microphone.js";
import { reactionTo } from "./reactions.js";
import { profiles } from "./storage.js";

const UNKNOWN = { label: "unknown", confidence: 0 };
const NOTIFICATION_INTERVAL_MS = 8000;

const inbox = new Inbox();
const controls = new Controls({
  onListen: drive,
  onModel(model) {
    byId("driver-name").textContent = profiles.get(model) ? "Driver, enrolled" : "Driver";
  },
});

async function drive(model, stop) {
  const arrivals = setInterval(() => inbox.receive(), NOTIFICATION_INTERVAL_MS);
  controls.status = "Waiting for the microphone…";
  try {
    await listen("v1/car", model, stop, {
      onStart: () => (controls.status = "Listening. Say a few sentences calmly, then angrily."),
      onPacket: (packet) => (controls.level = levelOf(packet)),
      onEvent(event) {
        if (event.type === "DriverState") showState(event, model.labels);
        if (event.type === "Utterance") {
          byId("last-heard").textContent = appearance(event, model.labels).name;
        }
      },
    });
  } finally {
    clearInterval(arrivals);
    showState(UNKNOWN, []); // a head unit that hears nothing must not keep a stale emotion
  }
  return "Stopped.";
}

function showState(state, labels) {
  const known = state.label !== UNKNOWN.label;
  const { name, colour } = appearance(state, labels);
  const { prompt, manner, quietRoute, holdsNotifications, music, light } = reactionTo(state.label);
  const [lightName, glow] = light;
  const texts = {
    driver: name,
    confidence: known ? percent(state.confidence) : "–",
    arousal: signed(state.arousal),
    valence: signed(state.valence),
    eta: quietRoute ? "21 min" : "18 min",
    route: quietRoute ? "Quieter route" : "Fastest route",
    street: quietRoute ? "Park Lane" : "Harbour Road",
    light: lightName,
    ...{ prompt, manner, music },
  };
  for (const [id, text] of Object.entries(texts)) {
    if (byId(id).textContent !== text) byId(id).textContent = text; // or it would be read out again
  }
  styled(byId("unit"), { colour: known ? colour : GREY, glow, score: state.confidence });
  byId("unit").classList.toggle("quiet", quietRoute);
  inbox.holding = holdsNotifications;
}

byId("notify").onclick = () => inbox.receive();
inbox.receive();
inbox.receive();
showState(UNKNOWN, []);
