// Asks before a change that cannot be undone.

import { change, on } from "./api.js";
import { $, h, show } from "./dom.js";
import { label, portrait } from "./parts.js";

const DOUBLE = { milliseconds: 600, pixels: 12 }; // within which two presses are one double click or double tap
let answer = () => {};
let pressed = null; // the latest click on a button

// Resolves to whether the user agreed.
export function confirm(verb, title, exhibits, consequence) {
  answer(false);
  show($("question"), h("h2", {}, title), h("div.pair", {}, exhibits), h("p", {}, consequence));
  show($("yes"), verb);
  $("confirm").showModal();
  return new Promise((resolve) => (answer = resolve));
}

export const dismiss = () => $("confirm").close();

// Resolves to the one whose number stays, or to null if the user thought better of it.
export async function merge(source, target) {
  if (target.expired && !source.expired) return merge(target, source);
  const dropped = source.name !== null && target.name !== null && source.name !== target.name;
  const consequence = [
    `They keep the number ${target.identity}`,
    ...(dropped ? [", and the name ", label(source.name), " is dropped"] : []),
    ". This cannot be undone.",
  ];
  if (!(await confirm("Merge", "Are these one person?", [source, target].map(portrait), consequence))) return null;
  await change({ action: "merge", identity: source.identity, target: target.identity });
  return { identity: target.identity, told: `Person ${source.identity} is now part of person ${target.identity}.` };
}

$("yes").addEventListener("click", () => {
  answer(true);
  dismiss();
});
$("no").addEventListener("click", dismiss);
$("confirm").addEventListener("close", () => {
  if ($("confirm").open) return;
  answer(false);
  show($("question"));
});
on("restart", dismiss); // a number may be someone else's now

// The second half of a double click must not reach whatever the first half uncovered.
for (const kind of ["mousedown", "click"]) {
  addEventListener(kind, (event) => {
    if (!event.detail) return; // by keyboard
    const again = pressed && event.timeStamp - pressed.timeStamp < DOUBLE.milliseconds
      && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < DOUBLE.pixels;
    if (again && event.target.closest("button") !== pressed.target.closest("button")) {
      event.preventDefault();
      event.stopPropagation();
    } else if (kind === "click") pressed = event.target.closest("button") && event;
  }, true);
}
