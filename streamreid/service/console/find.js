// Search by a picture, within a span and cameras.

import { on, post } from "./api.js";
import { $, h, pointIn, show } from "./dom.js";
import { ZONE, card, failure, hint, label, lastSeen, likely } from "./parts.js";

const LONGEST = 2048; // pixels of the side of a picture that is sent
const LEAST = 0.02; // of the picture's side: a smaller box was a click, which chooses the whole picture again
const WHOLE = { left: 0, top: 0, width: 1, height: 1 };
let box = WHOLE;
let corner = null; // where the drag began
let asked = 0;
let reading = null; // resolves to whether the file is a picture

const ticked = () => [...$("find-cameras").querySelectorAll(":checked")].map(({ value }) => value);

export function offerCameras(cameras) {
  const choice = (camera) => h("label", { "data-key": camera }, h("input", { type: "checkbox", value: camera }), label(camera));
  show($("find-cameras"), [...new Set([...cameras, ...ticked()])].sort().map(choice));
}

async function read(file) {
  const image = await createImageBitmap(file).catch(() => null);
  $("upload").hidden = !image;
  choose(WHOLE);
  if (!image) return false;
  const scale = Math.min(1, LONGEST / Math.max(image.width, image.height));
  const canvas = Object.assign($("uploaded"), { width: Math.ceil(scale * image.width), height: Math.ceil(scale * image.height) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return true;
}

function choose(wanted) {
  box = wanted;
  const [x, y, width, height] = [box.left, box.top, box.width, box.height].map((share) => `${100 * share}%`);
  show($("choice"), box !== WHOLE && h("rect", { x, y, width, height }));
}

function cropped() {
  const { width, height } = $("uploaded");
  const canvas = h("canvas", { width: Math.ceil(box.width * width), height: Math.ceil(box.height * height) });
  canvas.getContext("2d").drawImage($("uploaded"), -Math.floor(box.left * width), -Math.floor(box.top * height));
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
}

async function matches() {
  if (!(await reading)) throw new Error("That file is not a picture that this browser can read.");
  const query = new URLSearchParams(ticked().map((camera) => ["camera", camera]));
  for (const [key, { value }] of [["start", $("find-from")], ["end", $("find-until")]]) {
    if (value) query.set(key, new Date(value) / 1000);
  }
  const found = await post(`search?${query}`, "application/octet-stream", await cropped());
  const cards = found.map((match) => card(match, lastSeen(match), likely(match.confidence)));
  return cards.length ? cards : hint(query.size ? "Nobody whose appearance is kept was there at that time." : "Nobody has been seen yet.");
}

async function search() {
  if (!reading) return;
  const turn = ++asked;
  const found = await matches().catch(failure);
  if (turn === asked) show($("matches"), found);
}

$("file").addEventListener("change", ({ target }) => {
  reading = target.files.length ? read(target.files[0]) : null;
  search();
});
$("find-form").addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});
on("change", search);

$("chooser").addEventListener("pointerdown", (event) => {
  corner = pointIn($("chooser"), event);
  $("chooser").setPointerCapture(event.pointerId);
  choose(WHOLE);
});
$("chooser").addEventListener("pointermove", (event) => {
  if (!corner) return;
  const [x, y] = pointIn($("chooser"), event);
  const [width, height] = [Math.abs(x - corner[0]), Math.abs(y - corner[1])];
  choose(Math.min(width, height) < LEAST ? WHOLE : { left: Math.min(x, corner[0]), top: Math.min(y, corner[1]), width, height });
});
$("chooser").addEventListener("lostpointercapture", () => {
  corner = null;
  search();
});

show($("find-zone"), `Times in ${ZONE}`);
