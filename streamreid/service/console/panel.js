// One person: their pictures and path, and correcting, naming, merging and forgetting them.

import { follow, remember, remembered } from "./address.js";
import { Refused, change, get, on, repeat } from "./api.js";
import { confirm, dismiss, merge } from "./dialog.js";
import { $, h, show } from "./dom.js";
import { label, portrait, tell } from "./parts.js";
import { path, visitExhibit } from "./path.js";

let chosen = null; // an identity
let shown = null; // that person, once they have loaded
let editing = false; // the name field holds what is not saved yet
let pages = []; // when each page of the path ends, from the second to the one that is shown
let opener = null; // what gets the focus back

const refresh = repeat(load, () => 2000);
const report = (...text) => tell($("outcome"), text);
const reportFailure = (error) => tell($("outcome"), error.message, true);
const unsaved = () => editing && $("name").value.trim();

export function open(identity, from) {
  if (!$("panel").contains(from)) opener = from;
  if (identity !== chosen) {
    remember({ person: identity }, true);
    choose(identity);
  }
  $("panel").focus({ preventScroll: true });
}

function close() {
  remember({ person: null });
  choose(null);
  (opener?.isConnected ? opener : $("tabs").querySelector("[aria-current]")).focus({ preventScroll: true });
}

function choose(identity) {
  chosen = identity;
  editing = false;
  $("panel").hidden = identity === null;
  $("panel").scrollTop = 0;
  $("target").value = "";
  pages = [];
  dismiss();
  report();
  display(null);
  refresh();
}

// Stay with the person under the number that they have now, and keep what was being typed.
function renumber(identity, told) {
  chosen = identity;
  shown &&= { ...shown, identity };
  pages = [];
  remember({ person: identity });
  dismiss();
  report(told, unsaved() && " The name that you typed is not saved yet.");
}

function gone(...why) {
  const focused = $("panel").contains(document.activeElement);
  remember({ person: null });
  choose(null);
  $("panel").hidden = false;
  if (focused) $("panel").focus({ preventScroll: true });
  report(...why);
}

async function load(current) {
  if (chosen === null) return;
  try {
    const person = await get(`people/${chosen}${pages.length ? `?before=${pages.at(-1)}` : ""}`);
    if (!current()) return;
    if (person.identity !== chosen) renumber(person.identity, `Person ${chosen} is now part of person ${person.identity}.`);
    if (!editing) $("name").value = person.name ?? "";
    display(person);
  } catch (error) {
    if (!current()) return;
    if (error instanceof Refused) gone(error.message, ...(unsaved() ? [" The name ", label(unsaved()), " was not saved."] : []));
    else if (!shown) reportFailure(error);
  }
}

function display(person) {
  if (person && !shown && $("outcome").matches(".problem")) report(); // it loaded after all
  shown = person;
  $("actions").hidden = !person;
  $("name-form").hidden = Boolean(person?.expired) && !editing;
  show($("portrait"), person && portrait(person));
  show($("path"), person && path(person, pages.length > 0));
}

// Runs one of the user's corrections on the person who is shown. It may report only while they still are.
const correction = (work) => async (event) => {
  event.preventDefault();
  const person = shown;
  try {
    await work(person, () => chosen === person.identity || (chosen === null && !$("panel").hidden), event);
  } catch (error) {
    $("panel").hidden = false;
    reportFailure(error);
  }
  refresh();
};

$("name").addEventListener("input", () => (editing = true));
$("name-form").addEventListener("submit", correction(async ({ identity }, still) => {
  const typed = $("name").value;
  const name = typed.trim() || null;
  await change({ action: "name", identity, name });
  if (!still()) return;
  editing = $("name").value !== typed;
  report(name === null ? "The name is removed." : "The name is saved.");
}));

$("merge-form").addEventListener("submit", correction(async (source, still) => {
  const target = await get(`people/${$("target").value.replace(/\D/g, "").replace(/^0+\B/, "")}`);
  if (!still()) return;
  if (target.identity === source.identity) throw new Error("That number is this person's. Give the other one.");
  const kept = await merge(source, target);
  if (!kept || !still()) return;
  $("target").value = "";
  renumber(kept.identity, kept.told);
}));

$("forget").addEventListener("click", correction(async (person, still) => {
  const consequence = "Their name, appearance, pictures and visits are erased for good. If seen again, they get a new number.";
  if (!(await confirm("Forget", "Forget this person?", portrait(person), consequence))) return;
  await change({ action: "forget", identity: person.identity });
  if (still()) gone(`Person ${person.identity} is forgotten.`);
}));

const detach = correction(async (person, still, { target }) => {
  const visit = person.visits.find(({ id }) => id === Number(target.dataset.visit));
  const consequence = `The visit gets a new number, and is never taken for person ${person.identity} again.`;
  if (!(await confirm("Move it out", "Is this visit someone else's?", [portrait(person), visitExhibit(visit)], consequence))) return;
  const { identity } = await change({ action: "detach", identity: person.identity, visit: visit.id, time: visit.first });
  if (!still()) return;
  report("The visit now belongs to ", h("button.link", { "data-identity": identity }, `person ${identity}`), ".");
  $("panel").focus({ preventScroll: true });
  $("outcome").scrollIntoView({ block: "nearest" });
});

$("path").addEventListener("click", (event) => {
  const { visit, turn } = event.target.dataset;
  if (visit) detach(event);
  if (!turn) return;
  pages = turn === "later" ? pages.slice(0, -1) : [...new Set([...pages, shown.earlier])];
  refresh().then(() => $("path").scrollIntoView({ block: "nearest" }));
});

$("close").addEventListener("click", close);
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || $("panel").hidden || document.querySelector("dialog[open]")) return;
  event.preventDefault(); // or it would also empty the search
  close();
});

// A service that saves no gallery gives its numbers again, so the user must look before changing anything.
on("restart", () => {
  if (chosen === null) return;
  report("The service has restarted. Check that this is still the same person.", unsaved() && " The name that you typed is not saved yet.");
  refresh();
});

follow(() => {
  const identity = /^\d{1,15}$/.test(remembered("person")) ? Number(remembered("person")) : null;
  if (identity !== chosen) choose(identity);
});
