import { Problem } from "./problems.js";

// Each of these would reshape the loudness and timbre that the model listens to.
const UNPROCESSED = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
const WORKLET = new URL("capture-worklet.js", import.meta.url);
const FAILURES = { NotAllowedError: "denied", NotFoundError: "noMicrophone" };

/**
 * Lend the microphone to `use`, and release it whatever happens. `use` gets its `sampleRate` and
 * `record(onPacket)`, which delivers Int16Arrays until `stop` aborts or the device goes away.
 */
export async function withMicrophone(stop, use) {
  const media = await askForMicrophone(stop);
  const [track] = media.getAudioTracks();
  const context = new AudioContext(); // at the device's own rate: the service resamples
  const ended = new Promise((resolve) => {
    track.onended = () => resolve(new Problem("unplugged"));
    stop.addEventListener("abort", () => resolve(null));
  });
  try {
    await context.audioWorklet.addModule(WORKLET).catch(() => {
      throw new Problem("unreachable");
    });
    const mono = { channelCount: 1, channelCountMode: "explicit" };
    const capture = new AudioWorkletNode(context, "capture", mono);
    context.createMediaStreamSource(media).connect(capture).connect(context.destination);
    const record = async (onPacket) => {
      capture.port.onmessage = ({ data }) => onPacket(data); // earlier packets have queued
      const problem = await ended;
      capture.port.close();
      track.stop();
      if (problem) throw problem;
    };
    return await use({ sampleRate: context.sampleRate, record });
  } finally {
    track.stop();
    context.close();
  }
}

/** The browser's question may never be answered, so `stop` gives up waiting for it. */
function askForMicrophone(stop) {
  if (!isSecureContext) throw new Problem("insecure");
  return new Promise((resolve, reject) => {
    stop.addEventListener("abort", () => reject(stop.reason));
    navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).then(
      (media) => (stop.aborted ? media.getTracks().forEach((late) => late.stop()) : resolve(media)),
      (error) => reject(new Problem(FAILURES[error.name] ?? "busyMicrophone")),
    );
  });
}

/** How loud a packet's peak is, from 0 at −60 dB to 1 at full scale. */
export function levelOf(samples, fullScale = 32768) {
  let peak = 0;
  for (const sample of samples) peak = Math.max(peak, Math.abs(sample));
  return Math.max(0, Math.min(1, 1 + Math.log10(peak / fullScale) / 3));
}
