import { get, repeat } from "./api.js";
import { choose, setEpoch } from "./panel.js";
import { showOutage, showStatus } from "./status.js";

repeat(async (current) => {
  const status = await get("status").catch((error) => error);
  if (!current()) return;
  if (status instanceof Error) return showOutage(status);
  setEpoch(status.epoch);
  showStatus(status);
}, () => 1000);

document.querySelector("main").addEventListener("click", (event) => {
  const identity = event.target.closest("[data-identity]")?.dataset.identity;
  if (identity) choose(Number(identity));
});
