import { byId, element } from "./dom.js";
import { listModels } from "./rest.js";
import { tab } from "./storage.js";

/** The header's choice of model. */
export class ModelPicker {
  #select = byId("model");
  #models = [];
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#select.onchange = () => {
      tab.set("model", this.#select.value);
      onChange(this.current);
    };
  }

  get current() {
    return this.#models[this.#select.selectedIndex];
  }

  /** Ask the service again, since it may have restarted with other models or another key. */
  async refresh() {
    const listing = await listModels();
    const names = listing.models.map(({ name }) => name);
    this.#models = listing.models;
    this.#select.replaceChildren(...names.map((name) => element("option", { value: name }, name)));
    this.#select.value = names.includes(tab.get("model")) ? tab.get("model") : listing.default;
    this.#onChange(this.current);
    return this.current;
  }
}
