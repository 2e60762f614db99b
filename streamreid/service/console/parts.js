// Pieces that several parts of the page show.

import { h } from "./dom.js";

export const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export function duration(seconds) {
  const [unit, size] = [["d", 86400], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${number(seconds / size)} ${unit}`;
}

// A user's text, kept from changing the direction of what stands around it.
export const label = (text) => h("bdi", { title: text }, text);

export const badge = (identity) => h(`span.badge.hue-${identity % 8}`, {}, String(identity));

export const who = (person) =>
  h("span.who", {}, badge(person.identity), person.name === null ? h("span.muted", {}, "No name") : label(person.name));

export const picture = (thumbnail) =>
  thumbnail
    ? h("img.picture", { "data-key": thumbnail.url, loading: "lazy", src: thumbnail.url, alt: "", title: thumbnail.camera || "enrolled" })
    : h("span.picture.missing", { title: "No picture in memory" });

export const pictures = (person) =>
  h("span.pictures", {}, person.thumbnails.length ? person.thumbnails.map(picture) : picture(null));
