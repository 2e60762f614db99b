// Pairs of numbers that may be one person. The list holds still until the user acts, so no button moves under them.

import { change, get, on } from "./api.js";
import { merge } from "./dialog.js";
import { $, h, show } from "./dom.js";
import { card, failure, hint, lastSeen, likely, tell } from "./parts.js";

let pairs = [];
let asked = 0;

export async function refreshDuplicates() {
  if ($("duplicates").hidden) return;
  const turn = ++asked;
  const found = await get("duplicates").catch((error) => error);
  if (turn !== asked) return;
  if (found instanceof Error) return show($("pairs"), failure(found));
  pairs = found;
  show($("pairs"), pairs.length ? pairs.map(pair) : hint("No two people look enough alike."));
}

const pair = ({ one, other, confidence }, place) =>
  h("article.card.duplicate", { "data-key": `${one.identity} ${other.identity}`, "data-place": place },
    h("div.pair", {}, [one, other].map((person) => card(person, lastSeen(person)))),
    h("footer", {},
      likely(confidence),
      h("button", { "data-verdict": "apart" }, "Different"),
      h("button.primary", { "data-verdict": "same" }, "Same…"),
    ),
  );

async function judge(verdict, { one, other }) {
  if (verdict === "apart") {
    await change({ action: "apart", identity: one.identity, other: other.identity });
    return `Person ${one.identity} and person ${other.identity} are kept apart.`;
  }
  // The number that people already know stays: a named person's, or else the older.
  const [kept, dropped] = [one, other].sort((a, b) => (a.name === null) - (b.name === null) || a.identity - b.identity);
  return (await merge(dropped, kept))?.told;
}

$("pairs").addEventListener("click", async ({ target }) => {
  if (!target.dataset.verdict) return;
  try {
    tell($("pair-outcome"), await judge(target.dataset.verdict, pairs[target.closest("article").dataset.place]));
  } catch (error) {
    tell($("pair-outcome"), error.message, true);
  }
});
$("look-again").addEventListener("click", refreshDuplicates);
on("change", refreshDuplicates);
on("restart", refreshDuplicates);
