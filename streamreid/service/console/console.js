// Starts the page, and turns between its tabs.

import { follow, remember, remembered } from "./address.js";
import { get, repeat, setEpoch } from "./api.js";
import { $ } from "./dom.js";
import { refreshDuplicates } from "./duplicates.js";
import { offerCameras } from "./find.js";
import { open } from "./panel.js";
import { refreshPeople } from "./people.js";
import "./places.js";
import { refreshReport } from "./report.js";
import { showOutage, showStatus } from "./status.js";

const LATE = 2500; // milliseconds without an answer, after which the page no longer vouches for the service
const TABS = { live: refreshPeople, report: refreshReport, duplicates: refreshDuplicates, find: () => {} };

repeat(async (current) => {
  const late = setTimeout(() => current() && showOutage("Not answering", "The service is slow or stuck."), LATE);
  const status = await get("status").catch((error) => error);
  clearTimeout(late);
  if (!current()) return;
  if (status instanceof Error) return showOutage("Offline", status.message);
  setEpoch(status.epoch);
  showStatus(status);
  offerCameras(status.cameras.map(({ camera }) => camera));
}, () => 1000);

function showTab() {
  const wanted = Object.hasOwn(TABS, remembered("tab")) ? remembered("tab") : "live";
  for (const button of $("tabs").children) {
    $(button.dataset.tab).hidden = button.dataset.tab !== wanted;
    button.ariaCurrent = button.dataset.tab === wanted ? "page" : null;
  }
  TABS[wanted]();
}

follow(showTab);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.identity) open(Number(button.dataset.identity), button);
  if (button?.dataset.tab) {
    remember({ tab: button.dataset.tab }, true);
    showTab();
  }
});
