// The figures of any day or run of days. The service draws them, as it does for `streamreid report --html`.

import { follow, remember, remembered } from "./address.js";
import { address, get, on, repeat } from "./api.js";
import { $, h, show } from "./dom.js";
import { ZONE, failure } from "./parts.js";

const DAY = 86400000; // milliseconds
const iso = (milliseconds) => new Date(milliseconds).toISOString().slice(0, 10);
const today = () => iso(Date.now() - 60000 * new Date().getTimezoneOffset());
const valid = (date) => /^\d{4}-\d\d-\d\d$/.test(date) && Date.parse(date) >= 0 && date;

export const refreshReport = repeat(load, () => 15000);

// With no day in the address it is today, and moves on at midnight.
function span() {
  const first = valid(remembered("from")) || today();
  return [first, valid(remembered("to")) || first];
}

async function load(current) {
  if ($("report").hidden) return;
  const [first, last] = span();
  const query = new URLSearchParams({ first, last, zone: ZONE, without_named: $("without-named").checked });
  $("download").href = address(`report.html?${query}`);
  $("download").download = `visitors-${first}${last === first ? "" : `-to-${last}`}.html`;
  const tree = await get(`report?${query}`).catch((error) => error);
  if (!current()) return;
  $("download").hidden = tree instanceof Error;
  show($("report-body"), tree instanceof Error ? failure(tree) : build(tree));
}

const build = (node) => (typeof node === "string" ? node : h(node[0], node[1], node[2].map(build)));

function restore() {
  // Setting a date field, even to what it holds, disturbs whoever is typing in it.
  span().forEach((date, place) => {
    const field = $(place ? "last-day" : "first-day");
    if (field.value !== date) field.value = date;
  });
  $("without-named").checked = Boolean(remembered("unnamed"));
}

function turnTo(first, last) {
  remember({ from: first, to: last > first && last });
  restore();
  refreshReport();
}

function shift(direction) {
  const [first, last] = span().map(Date.parse);
  const step = direction * (last - first + DAY);
  turnTo(iso(first + step), iso(last + step));
}

$("before").addEventListener("click", () => shift(-1));
$("after").addEventListener("click", () => shift(1));
$("today").addEventListener("click", () => turnTo(null, null));
$("first-day").addEventListener("change", ({ target }) => valid(target.value) && turnTo(target.value, remembered("to")));
$("last-day").addEventListener("change", ({ target }) => target.value >= span()[0] && turnTo(span()[0], target.value));
$("last-day").addEventListener("blur", restore);
$("without-named").addEventListener("change", ({ target }) => {
  remember({ unnamed: target.checked });
  refreshReport();
});
on("change", refreshReport);
follow(restore);
