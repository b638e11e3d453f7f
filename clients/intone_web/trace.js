// The pitch of each voiced segment, over the sound's loudness.

import { GREY, appearance, clock, colourOf } from "./format.js";

const [LOWEST_HZ, HIGHEST_HZ] = [55, 650];
const GRID_HZ = [75, 100, 150, 200, 300, 400, 600];
const PITCH_STEP_S = 0.01;
const PIXELS_PER_S = 70;
const MARGIN = { left: 34, top: 30, bottom: 22 };
const LEVEL_HEIGHT = 44;

export class Trace {
  #canvas;
  #pen;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = canvas.getContext("2d");
  }

  /** The seconds that fit side by side. */
  get span() {
    return Math.max(5, (this.#canvas.clientWidth - MARGIN.left) / PIXELS_PER_S);
  }

  draw(history, from, to, playhead) {
    const pen = this.#pen;
    const view = this.#clear(from, to);
    const visible = ({ start, end }) => end > from && start < to;
    drawGrid(pen, view);
    pen.save();
    pen.beginPath();
    pen.rect(MARGIN.left, 0, view.width, view.height);
    pen.clip();
    drawLevels(pen, view, history.levels);
    for (const segment of history.segments.filter(visible)) {
      drawSegment(pen, view, segment, segmentColour(segment, history));
    }
    for (const utterance of history.utterances.filter(visible)) {
      drawUtterance(pen, view, utterance, appearance(utterance, history.labels));
    }
    if (playhead !== null) {
      pen.fillStyle = "#fff";
      pen.fillRect(view.x(playhead) - 1, MARGIN.top, 2, view.bottom - MARGIN.top);
    }
    pen.restore();
  }

  #clear(from, to) {
    const canvas = this.#canvas;
    const { clientWidth: width, clientHeight: height } = canvas;
    const size = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#pen.clearRect(0, 0, width, height);
    const bottom = height - MARGIN.bottom;
    const floor = bottom - LEVEL_HEIGHT;
    const octaves = Math.log2(HIGHEST_HZ / LOWEST_HZ);
    return {
      ...{ from, to, width, height, bottom, floor },
      font: getComputedStyle(canvas).fontFamily,
      x: (time) => MARGIN.left + ((time - from) / (to - from)) * (width - MARGIN.left),
      y: (hz) => floor - (Math.log2(hz / LOWEST_HZ) / octaves) * (floor - MARGIN.top),
    };
  }
}

/** Its own verdict while that is all there is, then its utterance's. Grey if it was no speech. */
function segmentColour(segment, { open, labels }) {
  if (segment.utterance) return appearance(segment.utterance, labels).colour;
  return open.includes(segment) ? colourOf(segment.label, labels) : GREY;
}

function drawGrid(pen, { from, to, width, height, font, x, y }) {
  pen.font = `11px ${font}`;
  pen.textBaseline = "middle";
  pen.textAlign = "right";
  for (const hz of GRID_HZ) {
    pen.fillStyle = "#ffffff0f";
    pen.fillRect(MARGIN.left, Math.round(y(hz)), width, 1);
    pen.fillStyle = "#8f99ad";
    pen.fillText(hz, MARGIN.left - 8, y(hz));
  }
  pen.fillText("Hz", MARGIN.left - 8, 12);
  pen.textAlign = "center";
  for (let second = Math.ceil(from); second <= to; second++) {
    if (x(second) < width - 14) pen.fillText(clock(second), x(second), height - 7);
  }
}

function drawLevels(pen, { from, to, floor, x }, levels) {
  const shown = levels.filter(({ time }) => time >= from && time <= to);
  const middle = floor + LEVEL_HEIGHT / 2;
  const reach = (level) => 0.5 + level ** 3 * (LEVEL_HEIGHT / 2 - 2);
  pen.beginPath();
  for (const { time, level } of shown) pen.lineTo(x(time), middle - reach(level));
  for (const { time, level } of shown.reverse()) pen.lineTo(x(time), middle + reach(level));
  pen.fillStyle = "#66718a";
  pen.fill();
}

function drawSegment(pen, { bottom, x, y }, { start, end, pitch }, colour) {
  pen.fillStyle = pen.strokeStyle = colour;
  pen.globalAlpha = 0.1;
  pen.fillRect(x(start), MARGIN.top, x(end) - x(start), bottom - MARGIN.top);
  pen.globalAlpha = 1;
  pen.lineWidth = 2.5;
  pen.lineCap = pen.lineJoin = "round";
  pen.beginPath();
  pitch.forEach((hz, index) => hz && pen.lineTo(x(start + (index + 0.5) * PITCH_STEP_S), y(hz)));
  pen.stroke();
}

function drawUtterance(pen, { font, x }, { start, end }, { name, colour }) {
  const left = Math.max(x(start), MARGIN.left);
  pen.fillStyle = colour;
  pen.globalAlpha = 0.18;
  pen.beginPath();
  pen.roundRect(left, 1, x(end) - left, 22, 6);
  pen.fill();
  pen.globalAlpha = 1;
  pen.font = `600 12px ${font}`;
  pen.textAlign = "left";
  if (pen.measureText(name).width + 12 < x(end) - left) pen.fillText(name, left + 6, 12.5);
}
