// A file's way to the service. What the browser can decode is streamed, which brings its pitch
// too. Anything else is uploaded, and the service decodes it.

import { KEPT_S, LEVEL_STEP_S } from "./history.js";
import { levelOf } from "./microphone.js";
import { analyzeFile } from "./rest.js";
import { Stream } from "./socket.js";

const SAMPLE_RATE = 16000;
const PIECE_LENGTH = SAMPLE_RATE / 5;
const CHECKPOINT_LENGTH = 20 * PIECE_LENGTH; // how far sending may run ahead of the service
const LARGEST_DECODED_BYTES = 200e6;
const LARGEST_OF_UNKNOWN_LENGTH_BYTES = 5e6; // as a browser's own recorder writes them

/** A file's length in seconds, or null if this browser cannot play it. */
export function playableLength(file) {
  const audio = new Audio(URL.createObjectURL(file));
  return new Promise((resolve) => {
    audio.onloadedmetadata = () => resolve(audio.duration);
    audio.onerror = () => resolve(null);
    audio.preload = "metadata";
  }).finally(() => URL.revokeObjectURL(audio.src));
}

/** Decoding holds a whole file in memory, so it is kept for short ones. Null for the others. */
export async function decodeIfShort(file, length) {
  const short = Number.isFinite(length)
    ? length <= KEPT_S && file.size <= LARGEST_DECODED_BYTES
    : length !== null && file.size <= LARGEST_OF_UNKNOWN_LENGTH_BYTES;
  if (!short) return null;
  const context = new OfflineAudioContext(1, 1, SAMPLE_RATE);
  return context.decodeAudioData(await file.arrayBuffer()).catch(() => null);
}

export async function streamDecoded(model, audio, stop, { onLevel, onEvent }) {
  // Every channel goes along: the service mixes even those in opposite phase without loss.
  const channels = audio.numberOfChannels;
  const parameters = { model: model.name, encoding: "float32", sample_rate: SAMPLE_RATE, channels };
  const stream = await Stream.open("v1/stream", parameters, null, onEvent);
  const step = SAMPLE_RATE * LEVEL_STEP_S * channels;
  for (let start = 0; start < audio.length && !stop.aborted; start += PIECE_LENGTH) {
    const piece = interleaved(audio, start, start + PIECE_LENGTH);
    for (let at = 0; at < piece.length; at += step) {
      const samples = piece.subarray(at, at + step);
      onLevel(levelOf(samples, 1), samples.length / channels / SAMPLE_RATE);
    }
    stream.send(piece);
    if ((start + PIECE_LENGTH) % CHECKPOINT_LENGTH === 0) await stream.checkpoint();
  }
  await stream.finish();
}

/** The events that a stream would have ended with. */
export async function uploadWhole(model, file, stop) {
  const { utterances, ...overall } = await analyzeFile(model, file, stop);
  return [...utterances, { ...overall, type: "Summary" }];
}

function interleaved(audio, start, end) {
  const channels = audio.numberOfChannels;
  const piece = new Float32Array((Math.min(end, audio.length) - start) * channels);
  for (let channel = 0; channel < channels; channel++) {
    const samples = audio.getChannelData(channel).subarray(start, end);
    samples.forEach((sample, index) => (piece[index * channels + channel] = sample));
  }
  return piece;
}
