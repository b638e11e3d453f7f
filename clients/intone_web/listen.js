import { withMicrophone } from "./microphone.js";
import { Stream } from "./socket.js";
import { profiles } from "./storage.js";

const PACKETS_A_CHECKPOINT = 100;

/**
 * Stream the microphone to the socket at `path` until `stop` aborts, with the voice profile kept
 * for `model`. `onPacket` sees each packet before it is sent, and may silence it.
 */
export function listen(path, model, stop, { onStart, onPacket, onEvent }) {
  return withMicrophone(stop, async ({ sampleRate, record }) => {
    const parameters = { model: model.name, encoding: "linear16", sample_rate: sampleRate };
    const stream = await Stream.open(path, parameters, profiles.get(model), onEvent);
    onStart(sampleRate);
    let sent = 0;
    const recording = record((packet) => {
      onPacket(packet);
      stream.send(packet);
      if (++sent % PACKETS_A_CHECKPOINT === 0) stream.checkpoint().catch(() => {}); // `done` tells
    });
    try {
      await Promise.race([recording, stream.done]);
    } finally {
      await stream.finish(); // even an unplugged microphone's last words get their verdict
    }
  });
}
