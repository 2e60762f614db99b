// Draws, names, changes and deletes a camera's zones and lines, by mouse or by touch.

import { change } from "./api.js";
import { confirm } from "./dialog.js";
import { $, h, pointIn, show } from "./dom.js";
import { aspectOf, frame, paint, refreshPlaces, shapesOf } from "./live.js";
import { label, tell } from "./parts.js";
import { drawn, handle } from "./shapes.js";

const REACH = { mouse: 10, pen: 14, touch: 22 }; // pixels from a corner, within which a press takes hold of it
const LEAST = { zone: 3, line: 2 }; // points
const MOST = { zone: 200, line: 2 };
const ADVICE = {
  zone: "Press each corner in turn, on the floor: a person is in a zone when their feet are. Drag a corner to move it.",
  line: "Press each end of the line, on the floor. The arrow shows which way counts as in.",
};
let camera = null;
let draft = null; // {kind, points, replaces}: the shape that is being drawn
let held = null; // which of its points is being dragged

const picture = () => $("canvas").firstChild;

function display() {
  $("drawing").hidden = !draft;
  $("shape-tools").hidden = $("shape-list").hidden = Boolean(draft);
  $("canvas").classList.toggle("drawing", Boolean(draft));
  show($("draft"), draft && [drawn(draft, aspectOf(picture())), ...draft.points.map(handle)]);
  show($("shape-list"), shapesOf(camera).map(row));
  if (!draft) return;
  show($("advice"), ADVICE[draft.kind]);
  $("undo").disabled = !draft.points.length;
  $("reverse").hidden = draft.kind !== "line";
  $("keep").disabled = $("reverse").disabled = draft.points.length < LEAST[draft.kind];
}

const row = ({ kind, name, fixed }, place) =>
  h(`li.${kind}`, { "data-key": `${kind} ${name}`, "data-place": place },
    label(name),
    h("span.muted", {}, kind, fixed && ", from the settings file"),
    !fixed && [h("button", { "data-do": "edit" }, "Change"), h("button.danger", { "data-do": "delete" }, "Delete…")],
  );

function begin(shape) {
  draft = shape && { kind: shape.kind, points: [...shape.points], replaces: shape.name ?? null };
  $("shape-name").value = shape?.name ?? "";
  tell($("shape-outcome"), "");
  display();
  $(draft ? "discard" : "new-zone").focus({ preventScroll: true });
}

async function save(fields, told) {
  try {
    await change({ camera, ...fields });
    await refreshPlaces();
    begin(null);
    tell($("shape-outcome"), [label(fields.name), told]);
  } catch (error) {
    tell($("shape-outcome"), error.message, true);
  }
}

$("cameras").addEventListener("click", async ({ target }) => {
  if (!target.matches(".draw")) return;
  const card = target.closest(".camera");
  camera = card.dataset.key;
  $("canvas").replaceChildren(frame(camera), $("draft"));
  paint(picture(), card.querySelector("canvas"));
  picture().classList.toggle("blank", card.querySelector(".video").classList.contains("blank"));
  show($("places-camera"), label(camera));
  $("places").showModal();
  begin(null);
  await refreshPlaces();
  display();
});

$("new-zone").addEventListener("click", () => begin({ kind: "zone", points: [] }));
$("new-line").addEventListener("click", () => begin({ kind: "line", points: [] }));
$("discard").addEventListener("click", () => begin(null));
$("places-close").addEventListener("click", () => $("places").close());
$("undo").addEventListener("click", () => {
  draft.points.pop();
  display();
});
$("reverse").addEventListener("click", () => {
  draft.points.reverse();
  display();
});
$("places").addEventListener("cancel", (event) => {
  if (!draft) return;
  event.preventDefault(); // Escape gives up the drawing first
  begin(null);
});

$("drawing").addEventListener("submit", (event) => {
  event.preventDefault();
  const points = draft.points.map((point) => point.map((share) => Number(share.toFixed(4))));
  save({ action: "draw", ...draft, points, name: $("shape-name").value.trim() }, " is saved, and counts from now on.");
});

$("shape-list").addEventListener("click", async ({ target }) => {
  const shape = target.dataset.do && shapesOf(camera)[target.closest("li").dataset.place];
  if (target.dataset.do === "edit") begin(shape);
  if (target.dataset.do !== "delete") return;
  const consequence = [label(shape.name), " counts no more. What it has counted stays in the reports."];
  if (await confirm("Delete", `Delete this ${shape.kind}?`, [], consequence)) {
    save({ action: "erase", kind: shape.kind, name: shape.name }, " is deleted.");
  }
});

$("canvas").addEventListener("pointerdown", (event) => {
  if (!draft || !event.isPrimary || event.button) return;
  const point = pointIn(picture(), event);
  const { width, height } = picture().getBoundingClientRect();
  const distances = draft.points.map(([x, y]) => Math.hypot(width * (x - point[0]), height * (y - point[1])));
  const nearest = Math.min(...distances);
  if (nearest < (REACH[event.pointerType] ?? REACH.touch)) held = distances.indexOf(nearest);
  else if (draft.points.length < MOST[draft.kind]) held = draft.points.push(point) - 1;
  $("canvas").setPointerCapture(event.pointerId);
  display();
});
$("canvas").addEventListener("pointermove", (event) => {
  if (held === null || !draft || !event.isPrimary) return;
  draft.points[held] = pointIn(picture(), event);
  display();
});
$("canvas").addEventListener("lostpointercapture", () => (held = null));
