// Runs on the audio thread, and hands over 20 ms packets of 16-bit samples.

const PACKET_LENGTH = Math.round(sampleRate * 0.02);

class Capture extends AudioWorkletProcessor {
  #packet = new Int16Array(PACKET_LENGTH);
  #filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#packet[this.#filled++] = Math.round(Math.max(-1, Math.min(1, sample)) * 32767);
      if (this.#filled === PACKET_LENGTH) {
        this.port.postMessage(this.#packet);
        this.#filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
