// The dialog that turns a few calm sentences into a voice profile, which the browser keeps.

import { byId, onFilesChosen, styled } from "./dom.js";
import { levelOf, withMicrophone } from "./microphone.js";
import { showProblem } from "./notice.js";
import { makeProfile } from "./rest.js";
import { profiles } from "./storage.js";
import { Tape } from "./tape.js";

const LONGEST_S = 60;

export class Enrolment {
  #dialog = byId("enrolment");
  #record = byId("record");
  #model = null;
  #recording = null; // aborted when the speaker has finished
  #attempt = null; // aborted when the dialog closes

  constructor(onOpen) {
    byId("enrol").onclick = () => {
      onOpen();
      byId("enrolment-notice").replaceChildren();
      this.#dialog.showModal();
    };
    byId("close-enrolment").onclick = () => this.#dialog.close();
    this.#dialog.onclose = () => this.#cancel();
    this.#record.onclick = () => {
      if (this.#recording) this.#recording.abort();
      else this.#enrol(async () => [await this.#recordSentences()]);
    };
    onFilesChosen(byId("choose-calm"), byId("calm-files"), (files) => this.useFiles(files));
    byId("forget").onclick = () => {
      profiles.set(this.#model, null);
      this.show(this.#model);
      this.#record.focus();
    };
  }

  show(model) {
    this.#model = model;
    const profile = profiles.get(model);
    byId("enrol").disabled = false;
    byId("enrol").classList.toggle("enrolled", profile !== null);
    byId("enrol-name").textContent = profile ? "Voice enrolled" : "Enrol your voice";
    byId("enrolment-steps").hidden = !model.takes_profiles;
    byId("kept-profile").hidden = !profile;
    const json = encodeURIComponent(JSON.stringify(profile));
    byId("save-profile").href = `data:application/json,${json}`;
    byId("enrolment-status").textContent = describe(model, profile);
  }

  get isOpen() {
    return this.#dialog.open;
  }

  useFiles(files) {
    this.#enrol(() => files);
  }

  #cancel() {
    this.#attempt?.abort();
    this.#recording?.abort();
  }

  async #enrol(getFiles) {
    this.#cancel();
    const model = this.#model;
    const { signal } = (this.#attempt = new AbortController());
    byId("enrolment-notice").replaceChildren();
    try {
      const files = await getFiles();
      byId("enrolment-status").textContent = "Measuring your voice…";
      profiles.set(model, await makeProfile(model, files, signal));
    } catch (problem) {
      const cancelled = signal.aborted || problem.name === "AbortError";
      if (!cancelled) showProblem(byId("enrolment-notice"), problem);
    }
    this.show(this.#model);
  }

  async #recordSentences() {
    const recording = new AbortController();
    this.#setRecording(recording);
    try {
      return await withMicrophone(recording.signal, async ({ sampleRate, record }) => {
        const tape = new Tape(sampleRate);
        byId("enrolment-status").textContent = "Recording. Press Done after the last sentence.";
        await record((packet) => {
          tape.add(packet);
          styled(this.#record, { level: levelOf(packet) });
          if (tape.duration >= LONGEST_S) recording.abort();
        });
        return tape.wav();
      });
    } finally {
      this.#setRecording(null);
    }
  }

  #setRecording(recording) {
    this.#recording = recording;
    styled(this.#record, { level: 0 }).classList.toggle("running", recording !== null);
    byId("record-name").textContent = recording ? "Done" : "Record";
  }
}

function describe(model, profile) {
  if (!model.takes_profiles) return `The model “${model.name}” takes no voice profiles.`;
  if (!profile) return "";
  const source = `${Math.round(profile.speech_duration)} s of speech`;
  return `Enrolled for “${model.name}” from ${source}. Used for the microphone, not for files.`;
}
