// Cameras' live pictures. Asking is what makes a camera send them, so only those on the screen are asked for.

import { ask, get, on, repeat } from "./api.js";
import { h, show } from "./dom.js";
import { drawn } from "./shapes.js";

const PAUSE = 100; // milliseconds between rounds
const AT_ONCE = 3; // requests, which leaves the browser connections for the rest of the page
const asked = new WeakMap(); // when each frame last was
const waiting = new Set();
let places = new Map();

export const shapesOf = (camera) => places.get(camera) ?? [];

// This module draws its inside. A picture is asked for while the frame's parent has the class `live`.
export const frame = (camera) =>
  h("div.frame.video.blank", { "data-key": camera, "data-kept": "" },
    h("canvas", { width: 640, height: 360, role: "img", "aria-label": "The camera's live picture" }),
    h("svg.shapes", { "aria-hidden": "true" }),
  );

export function aspectOf(frame) {
  const { width, height } = frame.firstChild;
  return width / height;
}

const frames = () => [...document.querySelectorAll(".video")];

const outline = (frame) => show(frame.lastChild, shapesOf(frame.dataset.key).map((shape) => drawn(shape, aspectOf(frame))));

export const refreshPlaces = repeat(async (current) => {
  const found = frames().length > 0 && (await get("places").catch(() => null));
  if (!found || !current()) return;
  places = new Map(found);
  frames().forEach(outline);
}, () => (frames().length ? 5000 : 300));
on("restart", refreshPlaces);

function watched(frame) {
  const { top, bottom, width } = frame.getBoundingClientRect();
  const covered = document.querySelector("#places[open]")?.contains(frame) === false;
  return width > 0 && bottom > 0 && top < innerHeight && !covered && frame.parentElement.classList.contains("live");
}

async function update(frame) {
  waiting.add(frame);
  asked.set(frame, performance.now());
  const image = await ask(`picture?${new URLSearchParams({ camera: frame.dataset.key })}`)
    .then(async (response) => createImageBitmap(await response.blob()))
    .catch(() => null); // there is none just now, and the camera's state says why
  waiting.delete(frame);
  frame.classList.toggle("blank", !image);
  if (image) paint(frame, image);
  image?.close();
}

export function paint(frame, image) {
  Object.assign(frame.firstChild, { width: image.width, height: image.height }).getContext("2d").drawImage(image, 0, 0);
  frame.style.setProperty("--aspect", aspectOf(frame));
  outline(frame);
}

repeat(() => {
  const due = frames().filter((frame) => watched(frame) && !waiting.has(frame));
  due.sort((one, other) => (asked.get(one) ?? 0) - (asked.get(other) ?? 0));
  due.slice(0, AT_ONCE - waiting.size).forEach(update);
}, () => PAUSE);
