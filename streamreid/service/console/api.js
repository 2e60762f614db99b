// Talks to the service.

const PATIENCE = 15000; // milliseconds

// The service understood, and said no.
export class Refused extends Error {}

export async function get(path, options = {}) {
  // `location` leaves out any password in the page's address, which fetch would refuse.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE), ...options }).catch(() => {
    throw new Error("the service does not answer");
  });
  if (response.ok) return response.json();
  throw new (response.status === 400 ? Refused : Error)((await response.text()).trim());
}

export function change(fields) {
  return get("change", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) });
}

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
