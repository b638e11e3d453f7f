import { KEPT_S } from "./history.js";

/** The latest `KEPT_S` of a microphone's packets. They never leave the page but to be analysed. */
export class Tape {
  #packets = [];
  #start = 0; // the first kept sample's number
  #end = 0;

  constructor(sampleRate) {
    this.sampleRate = sampleRate;
  }

  get duration() {
    return this.#end / this.sampleRate;
  }

  add(packet) {
    this.#packets.push(packet);
    this.#end += packet.length;
    while (this.#end - this.#start > KEPT_S * this.sampleRate) {
      this.#start += this.#packets.shift().length;
    }
  }

  holds(time) {
    return time * this.sampleRate >= this.#start;
  }

  /** The packets from `from` to `to` seconds, as a WAV file. */
  wav(from = 0, to = this.duration) {
    const packetAt = (time) => (time * this.sampleRate - this.#start) / this.#packets[0]?.length;
    const first = Math.max(0, Math.floor(packetAt(from)));
    const packets = this.#packets.slice(first, Math.ceil(packetAt(to)));
    const bytes = packets.reduce((sum, packet) => sum + packet.byteLength, 0);
    const format = [
      Uint32Array.of(16),
      Uint16Array.of(1, 1), // PCM, mono
      Uint32Array.of(this.sampleRate, this.sampleRate * 2),
      Uint16Array.of(2, 16), // bytes and bits a sample
    ];
    const header = ["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", ...format];
    return new Blob([...header, "data", Uint32Array.of(bytes), ...packets], { type: "audio/wav" });
  }
}
