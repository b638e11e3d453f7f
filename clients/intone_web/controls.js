import { byId, element, styled } from "./dom.js";
import { ModelPicker } from "./models.js";
import { showProblem } from "./notice.js";
import { Problem } from "./problems.js";
import { tab } from "./storage.js";

/** What both pages have: a start and stop button, a status line, a notice, a choice of model. */
export class Controls {
  #button = byId("listen");
  #notice = byId("notice");
  #stop = null; // the running job's AbortController
  #finished = Promise.resolve();

  constructor({ onListen, onModel }) {
    this.models = new ModelPicker(onModel);
    this.#button.onclick = () => (this.#stop ? this.stop() : this.run(onListen));
    this.#connect();
  }

  /**
   * Run `job(model, stop)` once the running one has ended. It should wind up when the signal
   * `stop` aborts, and returns the status to leave behind.
   */
  run(job) {
    this.stop();
    const stop = (this.#stop = new AbortController());
    this.#showRunning(true);
    this.#finished = this.#finished.then(async () => {
      this.#notice.replaceChildren();
      this.status = "Connecting…";
      try {
        const model = await this.models.refresh();
        stop.signal.throwIfAborted();
        this.status = await job(model, stop.signal);
      } catch (problem) {
        this.status = "Stopped.";
        if (!stop.signal.aborted || problem.kind === "lost") this.#explain(problem);
      }
      if (this.#stop !== stop) return;
      this.#stop = null;
      this.#showRunning(false);
    });
  }

  stop() {
    this.#stop?.abort();
  }

  set status(text) {
    byId("status").textContent = text;
  }

  set level(level) {
    styled(this.#button, { level });
  }

  #showRunning(running) {
    this.level = 0;
    this.#button.classList.toggle("running", running);
    byId("listen-name").textContent = running ? "Stop" : "Start listening";
    byId("model").disabled = running;
  }

  async #connect() {
    try {
      await this.models.refresh();
      this.#notice.replaceChildren();
      if (!isSecureContext) this.#explain(new Problem("insecure"));
      return true;
    } catch (problem) {
      this.#explain(problem);
      return false;
    }
  }

  #explain(problem) {
    if (!problem.needsKey) return showProblem(this.#notice, problem);
    const name = "API key";
    const key = element("input", { type: "password", "aria-label": name, placeholder: name });
    const form = element("form", {}, key, element("button", { class: "button" }, "Connect"));
    form.onsubmit = async (event) => {
      event.preventDefault();
      tab.set("key", key.value.trim());
      if (await this.#connect()) this.#button.focus();
    };
    showProblem(this.#notice, problem, form);
    key.focus();
  }
}
