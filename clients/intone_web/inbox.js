// Made-up notifications, which the head unit shows or holds back.

import { byId, element } from "./dom.js";
import { counted } from "./format.js";

const SAMPLES = [
  ["Calendar", "Team meeting moved to 15:30"],
  ["Delivery", "Your parcel arrives this evening"],
  ["Message", "Are you still coming to dinner?"],
  ["Workshop", "Your tyre change is due next week"],
  ["Weather", "Light rain from 18:00"],
];
const SHOWN = 2;

export class Inbox {
  #arrived = 0;
  #delivered = 0;
  #holding = false;

  receive() {
    this.#arrived++;
    this.#show();
  }

  set holding(holding) {
    this.#holding = holding;
    this.#show();
  }

  #show() {
    if (!this.#holding) this.#delivered = this.#arrived;
    const held = this.#arrived - this.#delivered;
    const shown = Array.from({ length: Math.min(SHOWN, this.#delivered) }, (_, age) => {
      const [sender, text] = SAMPLES[(this.#delivered - 1 - age) % SAMPLES.length];
      return element("li", {}, element("strong", {}, sender), text);
    });
    byId("notifications").replaceChildren(...(this.#holding ? [] : shown));
    byId("held").hidden = !this.#holding;
    byId("held-count").textContent = held
      ? `${counted(held, "notification")} held back`
      : "Holding back notifications";
  }
}
