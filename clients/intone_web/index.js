// The page at /: joins the microphone and files to the dashboard.

import { Controls } from "./controls.js";
import { Dashboard } from "./dashboard.js";
import { byId, onFilesChosen } from "./dom.js";
import { Enrolment } from "./enrolment.js";
import { counted } from "./format.js";
import { listen } from "./listen.js";
import { levelOf } from "./microphone.js";
import { decodeIfShort, playableLength, streamDecoded, uploadWhole } from "./recording.js";
import { Tape } from "./tape.js";

const UNPLAYABLE = "This browser cannot play this format, so there is no pitch trace or playback.";
const UNTRACED = "There is a pitch trace only for up to 10 minutes that the browser can decode.";

const dashboard = new Dashboard();
const enrolment = new Enrolment(() => controls.stop());
const controls = new Controls({
  onListen: hearMicrophone,
  onModel(model) {
    enrolment.show(model);
    if (!dashboard.history.duration) dashboard.reset(model.labels);
  },
});
const onEvent = (event) => dashboard.addEvent(event);
const onLevel = (level, seconds) => dashboard.addLevel(level, seconds);

async function hearMicrophone(model, stop) {
  let tape;
  controls.status = "Waiting for the microphone…";
  try {
    await listen("v1/stream", model, stop, {
      onEvent,
      onStart(sampleRate) {
        tape = new Tape(sampleRate);
        dashboard.reset(model.labels, tape);
        controls.status = "Listening. Say something.";
      },
      onPacket(packet) {
        if (dashboard.player.playing) packet.fill(0); // or the playback would be heard as speech
        const level = (controls.level = levelOf(packet));
        tape.add(packet);
        onLevel(level, packet.length / tape.sampleRate);
      },
    });
  } finally {
    dashboard.history.dropInterim();
    dashboard.refresh();
  }
  return overall(dashboard.history);
}

function hearFile(file) {
  controls.run(async (model, stop) => {
    controls.status = `Analysing ${file.name}…`;
    const length = await playableLength(file);
    const audio = await decodeIfShort(file, length);
    if (audio) {
      dashboard.reset(model.labels, file);
      await streamDecoded(model, audio, stop, { onEvent, onLevel });
    } else {
      const events = await uploadWhole(model, file, stop); // if refused, the old results stay
      if (length === null) dashboard.reset(model.labels, null, UNPLAYABLE);
      else dashboard.reset(model.labels, file, UNTRACED);
      events.forEach(onEvent);
    }
    return `${file.name}${stop.aborted ? ", in part" : ""}: ${overall(dashboard.history)}`;
  });
}

function overall({ summary, utteranceCount, anyCertain }) {
  if (summary.label === null) return "No speech was heard.";
  const speech = `${summary.speech_duration.toFixed(1)} s of speech`;
  const label = anyCertain ? summary.label : "uncertain";
  return `${counted(utteranceCount, "utterance")}, ${speech}. Overall: ${label}.`;
}

onFilesChosen(byId("choose"), byId("file"), ([file]) => hearFile(file));

const showDropZone = (shown) => (byId("drop-zone").hidden = !shown);
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  showDropZone(!enrolment.isOpen);
};
byId("drop-zone").ondragleave = () => showDropZone(false);
document.ondrop = (event) => {
  const files = [...event.dataTransfer.files];
  showDropZone(false);
  if (!files.length) return;
  event.preventDefault();
  if (enrolment.isOpen) enrolment.useFiles(files);
  else hearFile(files[0]);
};
