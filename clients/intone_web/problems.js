// What can go wrong, in words that say what to do about it.

const EXPLANATIONS = {
  insecure: [
    "The microphone needs a secure address",
    "Browsers lend it only to pages at https:// or localhost. Serve Intone behind HTTPS, or open it through localhost.",
  ],
  denied: [
    "The microphone is blocked",
    "Allow it in the site settings beside the address bar, and in your system’s privacy settings, then try again.",
  ],
  noMicrophone: ["No microphone was found", "Plug one in and try again."],
  busyMicrophone: [
    "The microphone would not start",
    "Close any other program that uses it, and try again.",
  ],
  unplugged: ["The microphone was disconnected", "Plug it in and start again."],
  unreachable: [
    "The service does not answer",
    "Check your network and that “intone serve” is running, then try again.",
  ],
  noSocket: [
    "The live connection could not be opened",
    "Check that “intone serve” is running, and that any proxy in front of it passes WebSockets.",
  ],
  lost: [
    "The connection was lost",
    "Listening has stopped. Check your network and that “intone serve” is running, then start again.",
  ],
  missingKey: [
    "This service needs an API key",
    "Enter the key that “intone serve” was given, or printed when it started. It is kept in this tab only.",
  ],
  wrongKey: ["That key was not accepted", "Check it and enter it again."],
};
const REFUSALS = new Map([
  ["bad_audio", "That audio could not be read"],
  ["bad_profile", "The voice profile was refused"],
  ["too_long", "That recording is too long"],
  ["too_large", "That file is too large"],
  ["busy", "The service is full"],
  ["restarting", "The service has closed the connection"],
]);

export class Problem extends Error {
  constructor(kind, [title, advice] = EXPLANATIONS[kind]) {
    super(advice);
    this.kind = kind;
    this.title = title;
  }

  /** From the service's `Error` message. */
  static refusal({ code, message }) {
    return new Problem(code, [REFUSALS.get(code) ?? "The service refused", message]);
  }

  get needsKey() {
    return this.kind === "missingKey" || this.kind === "wrongKey";
  }
}
