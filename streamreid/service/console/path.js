// A person's visits, latest first and grouped by day.

import { h } from "./dom.js";
import { ZONE, clock, day, duration, label, percent, picture } from "./parts.js";

// `turned` says that this is not the path's first page.
export function path(person, turned) {
  if (!person.visits.length && !turned) return null;
  const days = Map.groupBy(nested(person.visits).reverse(), (visit) => day(visit.first));
  return [
    h("header", {}, h("h3", {}, "Path, latest first"), h("span.muted", {}, `Times in ${ZONE}`)),
    person.note && h("p.muted", {}, person.note),
    ...[...days].flatMap(([name, visits]) => [h("h4.muted", {}, name), h("ol", { "data-key": name }, visits.map(row))]),
    (turned || person.earlier !== null) && h("div.pager", {},
      h("button", { "data-turn": "later", disabled: !turned && "" }, "Later"),
      h("button", { "data-turn": "earlier", disabled: person.earlier === null && "" }, "Earlier"),
    ),
  ];
}

export const visitExhibit = (visit) =>
  h("div.portrait", {},
    h("h2.who", {}, label(visit.camera)),
    h("span.pictures", {}, picture(visit.thumbnail)),
    h("p.muted", {}, `${day(visit.first)}, ${when(visit)}`),
  );

// Visits to cameras, each with the `zones` that were visited during it.
function nested(visits) {
  const outer = visits.filter((visit) => visit.zone === null).map((visit) => ({ ...visit, zones: [] }));
  for (const visit of visits.filter(({ zone }) => zone !== null)) {
    const during = outer.findLast(({ camera, first, last }) => camera === visit.camera && first <= visit.first && visit.first <= last);
    if (during) during.zones.push(visit);
    else outer.push({ ...visit, id: null, current: false, zones: [visit] }); // its camera's visit is on the next page
  }
  return outer.sort((one, other) => one.first - other.first);
}

const when = (visit) => `${clock(visit.first)} · ${duration(Math.max(0, visit.last - visit.first))}`;

function row(visit) {
  const doubtful = visit.status === "tentative";
  return h(`li${visit.current ? ".current" : ""}${doubtful ? ".doubtful" : ""}`, { "data-key": visit.id },
    visit.thumbnail ? picture(visit.thumbnail) : h("span.picture.none", {}),
    h("div.facts", {},
      h("p.who", {},
        label(visit.camera),
        visit.current && h("span.pill.good", {}, "Now"),
        doubtful && h("span.pill.warn", { title: "The chance that this visit is theirs" }, `Doubtful, ${percent(visit.confidence)}`),
      ),
      h("p.when", {},
        h("span.muted", {}, when(visit)),
        visit.id !== null && h("button.link", { "data-visit": visit.id }, "Not this person"),
      ),
      visit.zones.map((zone) => h("p.zone-visit.muted", {}, label(zone.zone), h("span", {}, when(zone)))),
    ),
  );
}
