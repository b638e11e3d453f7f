import { Tape } from "./tape.js";

/** Plays one utterance at a time, from a `Tape` or a file. */
export class Player {
  playing = null; // an utterance
  #source = null;
  #audio;
  #url = "";
  #offset = 0; // of the audio element's time from the utterances'
  #onChange;

  constructor(audio, onChange) {
    this.#audio = audio;
    this.#onChange = onChange;
    audio.onpause = () => audio.paused && this.stop(); // a late event may be an earlier clip's
    audio.onerror = () => this.stop();
  }

  get time() {
    return this.playing && this.#offset + this.#audio.currentTime;
  }

  load(source) {
    this.stop();
    this.#source = source;
  }

  canPlay({ start }) {
    return this.#source instanceof Tape ? this.#source.holds(start) : this.#source !== null;
  }

  play(utterance) {
    this.stop();
    if (!this.canPlay(utterance)) return;
    const { start, end } = utterance;
    const fromTape = this.#source instanceof Tape;
    URL.revokeObjectURL(this.#url);
    this.#url = URL.createObjectURL(fromTape ? this.#source.wav(start, end) : this.#source);
    this.#offset = fromTape ? start : 0;
    this.#audio.src = fromTape ? this.#url : `${this.#url}#t=${start},${end}`;
    this.#audio.play().catch(() => this.playing === utterance && this.stop());
    this.playing = utterance;
    this.#onChange();
  }

  stop() {
    if (!this.playing) return;
    this.playing = null;
    this.#audio.pause();
    this.#onChange();
  }
}
