import { Problem } from "./problems.js";
import { tab } from "./storage.js";

// A dead network can take minutes to close a socket, so silence for this long counts as that.
const PATIENCE_MS = 20_000;

/** One WebSocket stream. `done` resolves after its `Summary`, and rejects with a `Problem`. */
export class Stream {
  #socket;
  #watchdog;
  #awaited = []; // who waits for `Ready`, and then for each `Checkpoint`

  static async open(path, parameters, profile, onEvent) {
    const stream = new Stream(path, parameters, onEvent);
    await stream.#answer();
    if (profile) stream.send(JSON.stringify({ type: "Configure", profile }));
    return stream;
  }

  constructor(path, parameters, onEvent) {
    const url = new URL(`${path}?${new URLSearchParams(parameters)}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const key = tab.get("key");
    const socket = (this.#socket = new WebSocket(url, key ? ["token", asSubprotocol(key)] : []));
    this.done = new Promise((resolve, reject) => {
      let breakdown = "noSocket";
      const fail = (socket.onclose = () => reject(new Problem(breakdown)));
      this.#watchdog = setTimeout(fail, PATIENCE_MS);
      socket.onmessage = ({ data }) => {
        breakdown = "lost";
        clearTimeout(this.#watchdog);
        this.#watchdog = setTimeout(fail, PATIENCE_MS);
        const event = JSON.parse(data);
        if (event.type === "Error") reject(Problem.refusal(event));
        else if (event.type === "Ready" || event.type === "Checkpoint") this.#awaited.shift()();
        else onEvent(event);
        if (event.type === "Summary") resolve();
      };
    }).finally(() => {
      clearTimeout(this.#watchdog);
      socket.close();
      for (const wake of this.#awaited.splice(0)) wake(this.done);
    });
  }

  send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  /** Resolves once the service has heard all that was sent. Ask every few seconds. */
  checkpoint() {
    if (this.#socket.readyState !== WebSocket.OPEN) return this.done;
    this.send('{"type": "Checkpoint"}');
    return this.#answer();
  }

  finish() {
    this.send('{"type": "CloseStream"}');
    return this.done;
  }

  #answer() {
    return new Promise((resolve) => this.#awaited.push(resolve));
  }
}

/** A subprotocol cannot hold spaces, brackets, / or =. The service decodes it again. */
function asSubprotocol(key) {
  return encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");
}
