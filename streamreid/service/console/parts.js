// Pieces that several parts of the page show.

import { h, show } from "./dom.js";

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";

export const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const percent = (share) => `${number(100 * share)}%`;

export const likely = (share) => h("span", {}, h("strong", {}, share < 0.01 ? "Under 1%" : percent(share)), " likely");

export function duration(seconds) {
  const [unit, size] = [["d", 86400], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${number(seconds / size)} ${unit}`;
}

// A small timestamp counts from the start of a recording, and not from 1970.
const dated = (seconds) => 1e9 < seconds && seconds < 1e10;
const DAY = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", year: "numeric" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
export const day = (seconds) => (dated(seconds) ? DAY.format(1000 * seconds) : "By the camera's own clock");
export const clock = (seconds) => (dated(seconds) ? CLOCK.format(1000 * seconds) : `at ${number(seconds, 1)} s`);

// A user's text, kept from changing the direction of what stands around it.
export const label = (text) => h("bdi", { title: text }, text);

export const badge = (identity) => h(`span.badge.hue-${identity % 8}`, {}, String(identity));

export const who = (person) =>
  h("span.who", {}, badge(person.identity), person.name === null ? h("span.muted", {}, "No name") : label(person.name));

export const picture = (thumbnail) =>
  thumbnail
    ? h("img.picture", { "data-key": thumbnail.key ?? thumbnail.url, loading: "lazy", src: thumbnail.url, alt: "", title: thumbnail.camera || "enrolled" })
    : h("span.picture.missing", { title: "No picture is kept" });

// Up to `most`, spread from their first to their latest.
function pictures({ thumbnails }, most = Infinity) {
  const length = Math.min(most, thumbnails.length);
  const some = Array.from({ length }, (_, place) => thumbnails[Math.round((place * (thumbnails.length - 1)) / (length - 1 || 1))]);
  return h(length > 8 ? "span.pictures.many" : "span.pictures", {}, length ? some.map(picture) : picture(null));
}

export const portrait = (person) =>
  h("div.portrait", {},
    h("h2", {}, who(person)),
    pictures(person),
    person.expired && h("p.muted", {}, "Their appearance has expired, and only their visits are kept."),
  );

const STOPS = innerWidth < 800 ? 2 : 3; // of a person's path, on their card

// It opens the person. `notes` are further lines.
export function card(person, ...notes) {
  const stops = person.route.slice(-STOPS).flatMap((camera) => [h("span", {}, "→"), label(camera)]);
  return h("button.card.person", { "data-key": person.identity, "data-identity": person.identity },
    who(person),
    pictures(person, 4),
    h("span.route.muted", {}, stops.length ? stops.slice(person.route.length > STOPS ? 0 : 1) : "Not seen by a camera"),
    ...notes,
  );
}

export const lastSeen = ({ seen }) => seen !== null && h("span.muted", {}, `Seen ${dated(seen) ? MOMENT.format(1000 * seen) : clock(seen)}`);

export const hint = (...text) => h("p.empty", {}, ...text);

export const failure = (error) => h("p.outcome.problem", { role: "alert" }, error.message);

// Says how something went, in an `.outcome` element. No text hides it.
export function tell(element, text, failed = false) {
  show(element, [text].flat().filter(Boolean));
  element.hidden = !element.textContent;
  element.classList.toggle("problem", failed);
}
