// The gallery, a page at a time.

import { follow, remember, remembered } from "./address.js";
import { get, on, repeat } from "./api.js";
import { $, h, show } from "./dom.js";
import { card, count, hint, number } from "./parts.js";

let page = 0;
let typing;

const filtered = () => $("query").value.trim() !== "" || $("named").checked;

// A search reads the whole gallery, and so is repeated less often.
export const refreshPeople = repeat(load, () => (filtered() ? 10000 : 2000));

async function load(current) {
  if ($("live").hidden) return;
  const query = new URLSearchParams({ query: $("query").value, named: $("named").checked, page });
  const found = await get(`people?${query}`).catch(() => null); // the status line reports an outage
  if (!found || !current()) return;
  page = found.page;
  show($("people-count"), filtered() ? count(found.total, "match", "matches") : number(found.total));
  const cards = found.people.map((person) => card(person, person.note && h("span.muted", {}, person.note)));
  show($("people"), cards.length ? cards : hint(filtered() ? "Nobody has that name or number." : "Nobody has been seen yet."));
  show($("page"), `${number(page + 1)} of ${number(found.last_page + 1)}`);
  $("pager").hidden = found.last_page === 0;
  $("newer").disabled = page === 0;
  $("older").disabled = page === found.last_page;
}

function turnTo(wanted, delay = 0) {
  page = Math.max(0, wanted);
  remember({ query: $("query").value, named: $("named").checked, page });
  clearTimeout(typing);
  typing = setTimeout(refreshPeople, delay);
}

$("newer").addEventListener("click", () => turnTo(page - 1));
$("older").addEventListener("click", () => turnTo(page + 1));
$("named").addEventListener("change", () => turnTo(0));
$("query").addEventListener("input", () => turnTo(0, 250));
on("change", refreshPeople);
on("restart", refreshPeople);

follow(() => {
  $("query").value = remembered("query");
  $("named").checked = Boolean(remembered("named"));
  page = /^\d{1,9}$/.test(remembered("page")) ? Number(remembered("page")) : 0;
});
