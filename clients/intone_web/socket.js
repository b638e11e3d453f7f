import { Problem } from "./problems.js";
import { tab } from "./storage.js";

const PATIENCE_MS = 20_000; // for `Ready`, for the next event after `finish`, or for a full queue
const FULL_BYTES = 256 * 1024;

/** One WebSocket stream. `done` resolves after its `Summary`, and rejects with a `Problem`. */
export class Stream {
  #socket;
  #fail;
  #timer;
  #awaitingServer = true;

  static async open(path, parameters, profile, onEvent) {
    const stream = new Stream(path, parameters, onEvent);
    await Promise.race([stream.ready, stream.done]);
    if (profile) stream.#command({ type: "Configure", profile });
    return stream;
  }

  constructor(path, parameters, onEvent) {
    const url = new URL(`${path}?${new URLSearchParams(parameters)}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const key = tab.get("key");
    if (key && /[^\w!#$%&'*+.^`|~-]/.test(key)) throw new Problem("awkwardKey");
    const socket = (this.#socket = new WebSocket(url, key ? ["token", key] : []));
    let onReady;
    let breakdown = "noSocket";
    this.ready = new Promise((resolve) => (onReady = resolve));
    this.done = new Promise((resolve, reject) => {
      this.#fail = socket.onclose = () => reject(new Problem(breakdown));
      socket.onmessage = ({ data }) => {
        const event = JSON.parse(data);
        if (event.type === "Error") return reject(Problem.refusal(event));
        if (event.type === "Ready") {
          breakdown = "lost";
          this.#awaitingServer = false;
          onReady();
        } else {
          onEvent(event);
        }
        this.#watch();
        if (event.type === "Summary") resolve();
      };
    }).finally(() => this.close());
    this.#watch();
  }

  /** Live audio cannot wait, so a queue that stays full means that the connection is dead. */
  send(samples) {
    if (this.#socket.bufferedAmount < FULL_BYTES) this.#watch();
    else this.#timer ??= setTimeout(this.#fail, PATIENCE_MS);
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(samples);
  }

  /** Send, then wait until the queue has room again. */
  async sendPatiently(samples) {
    this.send(samples);
    this.#timer ??= setTimeout(this.#fail, PATIENCE_MS);
    while (this.#socket.bufferedAmount >= FULL_BYTES) {
      await Promise.race([this.done, new Promise((resolve) => setTimeout(resolve, 10))]);
    }
  }

  finish() {
    this.#command({ type: "CloseStream" });
    this.#awaitingServer = true;
    this.#watch();
    return this.done;
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket.close();
  }

  #command(message) {
    this.send(JSON.stringify(message));
  }

  #watch() {
    clearTimeout(this.#timer);
    this.#timer = this.#awaitingServer ? setTimeout(this.#fail, PATIENCE_MS) : null;
  }
}
