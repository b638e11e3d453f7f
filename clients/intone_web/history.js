export const KEPT_S = 600; // of sound, levels and pitch
export const KEPT_UTTERANCES = 1000;
export const LEVEL_STEP_S = 0.02;
// The service says nothing when a sound turns out not to be speech, so its interim result lapses.
const INTERIM_LAPSES_S = 3;

/** What has been heard, in bounded memory. */
export class History {
  duration = 0;
  levels = []; // {time, level}
  segments = []; // each gains its `utterance` once that is final
  utterances = [];
  utteranceCount = 0; // the forgotten ones included
  anyCertain = false;
  summary = null;
  #open = [];
  #openSeenAt = 0;

  constructor(labels) {
    this.labels = labels;
  }

  /** The segments of the utterance that is being spoken. */
  get open() {
    return this.duration - this.#openSeenAt < INTERIM_LAPSES_S ? this.#open : [];
  }

  addLevel(level, seconds) {
    this.levels.push({ time: this.duration, level });
    this.duration += seconds;
    const oldest = this.duration - KEPT_S;
    if (this.levels[0].time < oldest - 10) {
      this.levels = this.levels.filter(({ time }) => time >= oldest);
      this.segments = this.segments.filter(({ end }) => end >= oldest);
    }
  }

  addEvent(event) {
    if (event.type === "Segment") {
      this.segments.push(event);
      this.#open.push(event);
      this.#openSeenAt = this.duration;
      return;
    }
    if (event.type === "Utterance") {
      for (const segment of this.#open) segment.utterance = event;
      this.utteranceCount++;
      this.anyCertain ||= !event.uncertain;
      if (this.utterances.push(event) > KEPT_UTTERANCES) this.utterances.shift();
    } else if (event.type === "Summary") {
      this.summary = event;
      this.duration = event.duration;
    }
    this.dropInterim();
  }

  dropInterim() {
    this.#open = [];
  }
}
