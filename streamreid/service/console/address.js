// What the page is showing is kept in its address, so that a reload, a link and the Back button all work.

const followers = [];
const current = () => new URLSearchParams(location.hash.slice(1));

export const remembered = (key) => current().get(key) ?? "";

// Empty values are left out. With `step`, the Back button undoes the change.
export function remember(values, step = false) {
  const all = current();
  for (const [key, value] of Object.entries(values)) {
    if (value) all.set(key, value);
    else all.delete(key);
  }
  if (`${all}` !== `${current()}`) history[step ? "pushState" : "replaceState"](null, "", `#${all}`);
}

// Calls `restore` now, and whenever the browser changes the address.
export function follow(restore) {
  followers.push(restore);
  restore();
}

addEventListener("hashchange", () => followers.forEach((restore) => restore()));
