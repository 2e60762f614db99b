// The gallery, a page at a time.

import { get, repeat } from "./api.js";
import { $, h, show } from "./dom.js";
import { count, label, number, pictures, who } from "./parts.js";

const STOPS = 3; // of a person's path, on their card
let page = 0;
let typing;

const filtered = () => $("query").value.trim() !== "" || $("named").checked;

// A search reads the whole gallery, and so is repeated less often.
export const refreshPeople = repeat(load, () => (filtered() ? 10000 : 2000));

async function load(current) {
  const query = new URLSearchParams({ query: $("query").value, named: $("named").checked, page });
  const found = await get(`people?${query}`).catch(() => null); // the status line reports an outage
  if (!found || !current()) return;
  page = found.page;
  show($("people-count"), filtered() ? count(found.total, "match", "matches") : number(found.total));
  const hint = h("p.empty", {}, filtered() ? "Nobody has that name or number." : "Nobody has been seen yet.");
  show($("people"), found.people.length ? found.people.map(card) : hint);
  show($("page"), `${number(page + 1)} of ${number(found.last_page + 1)}`);
  $("pager").hidden = found.last_page === 0;
  $("newer").disabled = page === 0;
  $("older").disabled = page === found.last_page;
}

function card(person) {
  const stops = person.path.slice(-STOPS).flatMap((stay) => [h("span", {}, "→"), label(stay.camera)]);
  return h("button.card.person", { "data-key": person.identity, "data-identity": person.identity },
    who(person),
    pictures(person),
    h("span.route.muted", {}, stops.length ? stops.slice(person.path.length > STOPS ? 0 : 1) : "Not seen by a camera"),
  );
}

function turnTo(wanted) {
  page = Math.max(0, wanted);
  refreshPeople();
}

$("newer").addEventListener("click", () => turnTo(page - 1));
$("older").addEventListener("click", () => turnTo(page + 1));
$("named").addEventListener("change", () => turnTo(0));
$("query").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(turnTo, 250, 0);
});
