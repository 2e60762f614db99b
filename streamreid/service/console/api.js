// Talks to the service.

const PATIENCE = 35000; // milliseconds: a little more than the service gives a report
const changes = new EventTarget();
let epoch = null; // the run of the service that the page is showing

// The service understood, and said no.
export class Refused extends Error {}

// `location` leaves out any password in the page's address, which fetch would refuse.
export const address = (path) => new URL(`api/${path}`, location.origin + location.pathname);

export async function ask(path, options = {}) {
  const response = await fetch(address(path), { signal: AbortSignal.timeout(PATIENCE), ...options }).catch(() => {
    throw new Error("The service does not answer.");
  });
  if (response.ok) return response;
  throw new (response.status === 400 ? Refused : Error)((await response.text()).trim());
}

export const get = async (path, options) => (await ask(path, options)).json();

export const post = (path, type, body) => get(path, { method: "POST", headers: { "Content-Type": type }, body });

export function change(fields) {
  const sent = post("change", "application/json", JSON.stringify({ epoch, ...fields }));
  return sent.finally(() => changes.dispatchEvent(new Event("change")));
}

export function setEpoch(latest) {
  const restarted = epoch !== null && latest !== epoch;
  epoch = latest;
  if (restarted) changes.dispatchEvent(new Event("restart"));
}

// "change" follows each change that this page asks for, and "restart" a restart of the service.
export const on = (kind, listener) => changes.addEventListener(kind, () => listener());

// Calls `work(current)` again and again while the page is visible, and returns a function that calls it at once.
// `current()` turns false once a later call has begun, whose answer then counts instead.
export function repeat(work, milliseconds) {
  let timer;
  let latest = 0;
  async function now() {
    clearTimeout(timer);
    const turn = ++latest;
    try {
      if (!document.hidden) await work(() => turn === latest);
    } finally {
      if (turn === latest) timer = setTimeout(now, milliseconds());
    }
  }
  document.addEventListener("visibilitychange", now);
  timer = setTimeout(now);
  return now;
}
