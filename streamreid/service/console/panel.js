// One person: their pictures and path, and naming, merging and forgetting them.

import { Refused, change, get, repeat } from "./api.js";
import { $, h, show } from "./dom.js";
import { count, duration, label, pictures, who } from "./parts.js";
import { refreshPeople } from "./people.js";

let chosen = null; // an identity
let shown = null; // that person, once they have loaded
let editing = false; // the name field holds what is not saved yet
let epoch = null;
let confirmed = null; // what the open dialog's button does

const refresh = repeat(load, () => 2000);

// After a restart a number may be someone else's.
export function setEpoch(latest) {
  if (epoch !== null && latest !== epoch) choose(null);
  epoch = latest;
}

export function choose(identity) {
  chosen = identity;
  shown = null;
  editing = false;
  $("confirm").close();
  $("panel").hidden = identity === null;
  $("target").value = "";
  report("");
  display(null);
  refresh();
}

async function load(current) {
  if (chosen === null) return;
  try {
    const person = await get(`people/${chosen}`);
    if (!current()) return;
    if (!editing) $("name").value = person.name ?? "";
    display((shown = person));
  } catch (error) {
    if (current() && error instanceof Refused) gone(`Person ${chosen} has been merged, forgotten or has expired.`);
  }
}

function display(person) {
  $("actions").hidden = !person;
  show($("portrait"), person && portrait(person));
  const stays = person?.path.map((stay) =>
    h("li", {}, label(stay.camera), h("span.muted", {}, `${stay.from} · for ${duration(stay.seconds)}`)));
  show($("path"), stays?.length > 0 && [h("h3", {}, "Path, latest first"), h("ol", {}, stays.reverse())]);
}

const portrait = (person) =>
  h("div.portrait", {}, h("h2", {}, who(person)), pictures(person), h("p.muted", {}, `${count(person.samples, "sample")} in the gallery`));

function gone(why) {
  choose(null);
  $("panel").hidden = false;
  report(why);
}

function report(text, failed = false) {
  show($("outcome"), text);
  $("outcome").hidden = !text;
  $("outcome").classList.toggle("problem", failed);
}

function reportFailure(error) {
  $("panel").hidden = false;
  report(error.message, true);
}

async function apply(fields, afterwards) {
  try {
    await change({ epoch, ...fields });
    if (chosen === fields.identity || chosen === null) afterwards();
  } catch (error) {
    reportFailure(error);
  }
  refreshPeople();
}

function ask(verb, title, people, consequence, action) {
  show($("question"), h("h2", {}, title), h("div.pair", {}, people.map(portrait)), h("p", {}, consequence));
  show($("yes"), verb);
  confirmed = action;
  $("confirm").showModal();
}

$("name").addEventListener("input", () => (editing = true));
$("name-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = $("name").value;
  const name = typed.trim() || null;
  apply({ action: "name", identity: chosen, name }, () => {
    editing = $("name").value !== typed;
    report(name === null ? "The name is removed." : "The name is saved.");
    refresh();
  });
});

$("merge-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const source = shown;
  const target = await get(`people/${$("target").value.replace(/\D/g, "").replace(/^0+\B/, "")}`).catch(reportFailure);
  if (!target || chosen !== source.identity) return;
  if (target.identity === source.identity) return report("Give the number of the other identity.", true);
  const dropped = source.name !== null && target.name !== null && source.name !== target.name;
  const consequence = [
    `They keep the number ${target.identity}`,
    ...(dropped ? [", and the name ", label(source.name), " is dropped"] : []),
    ". This cannot be undone.",
  ];
  ask("Merge", "Are these one person?", [source, target], consequence, () =>
    apply({ action: "merge", identity: source.identity, target: target.identity }, () => {
      choose(target.identity);
      report(`Person ${source.identity} is now part of person ${target.identity}.`);
    }));
});

$("forget").addEventListener("click", () => {
  const { identity } = shown;
  const consequence = "Their name, samples, pictures and path are erased for good. If seen again, they get a new number.";
  ask("Forget", "Forget this person?", [shown], consequence, () =>
    apply({ action: "forget", identity }, () => gone(`Person ${identity} is forgotten.`)));
});

$("yes").addEventListener("click", () => {
  $("confirm").close();
  confirmed();
});
$("no").addEventListener("click", () => $("confirm").close());
$("confirm").addEventListener("close", () => $("confirm").open || show($("question")));
$("close").addEventListener("click", () => choose(null));
