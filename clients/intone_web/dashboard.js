import { showAffect } from "./affect.js";
import { byId } from "./dom.js";
import { History } from "./history.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";
import { Trace } from "./trace.js";
import { Verdict } from "./verdict.js";

/** Shows a `History` in the page's four panels, at most once a frame. */
export class Dashboard {
  history;
  player = new Player(byId("player"), () => this.refresh());
  #trace = new Trace(byId("trace"));
  #verdict = new Verdict();
  #timeline = new Timeline((utterance) => this.#pick(utterance));
  #picked = null;
  #shown; // the segment or utterance that the panels were last drawn for
  #stale = true;
  #frame = null;

  constructor() {
    this.reset([]);
    new ResizeObserver(() => this.refresh()).observe(byId("trace"));
  }

  /** Start afresh. `sound` is what the `Player` plays from. `hint` stands in for an empty trace. */
  reset(labels, sound = null, hint = "The melody of the voice is drawn here.") {
    byId("trace-hint").textContent = hint;
    this.player.load(sound);
    this.history = new History(labels);
    this.#picked = null;
    this.refresh();
  }

  addLevel(level, seconds) {
    this.history.addLevel(level, seconds);
    this.#schedule();
  }

  addEvent(event) {
    this.history.addEvent(event);
    if (event.type === "SpeechStarted" && !this.player.playing) this.#picked = null;
    this.refresh();
  }

  refresh() {
    this.#stale = true;
    this.#schedule();
  }

  #pick(utterance) {
    this.#picked = utterance;
    if (this.player.playing === utterance) this.player.stop();
    else this.player.play(utterance);
    this.refresh();
  }

  #schedule() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#draw();
      if (this.player.playing) this.#schedule();
    });
  }

  #draw() {
    const { history, player } = this;
    const current = this.#picked ?? history.open.at(-1) ?? history.utterances.at(-1) ?? null;
    if (this.#stale || current !== this.#shown) {
      const reading = current?.type === "Segment" ? interimReading(current) : current;
      this.#verdict.show(reading, history.labels);
      showAffect(reading, history);
      this.#timeline.show(history, current, player);
      byId("trace-hint").hidden = history.levels.length > 0;
      [this.#shown, this.#stale] = [current, false];
    }
    const [from, to] = this.#window();
    this.#trace.draw(history, from, to, player.time);
    this.#timeline.showSpan(history.duration, from, to);
  }

  /** The stretch on show: around the picked utterance, or else the latest. */
  #window() {
    const { duration, summary, utterances } = this.history;
    const span = summary ? Math.max(1, Math.min(duration, this.#trace.span)) : this.#trace.span;
    const focus = this.#picked ?? (summary && utterances.at(-1));
    let to = duration;
    if (focus) {
      const spare = Math.max(0.2, (span - focus.end + focus.start) / 2);
      to = Math.min(to, Math.max(focus.start - spare + span, (this.player.time ?? 0) + 0.5));
    }
    to = Math.max(to, span);
    return [to - span, to];
  }
}

function interimReading({ utterance_scores: scores, arousal, valence }) {
  const [label] = Object.entries(scores).reduce((best, next) => (next[1] > best[1] ? next : best));
  return { interim: true, label, scores, arousal, valence };
}
