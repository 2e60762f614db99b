// The service's health and figures, and each camera with its people in view.

import { $, h, show } from "./dom.js";
import { frame } from "./live.js";
import { badge, count, duration, hint, label, number, percent, picture } from "./parts.js";

const HISTORY = 60; // samples in a trend line, one a second
const RECENT = 10; // samples over which a camera counts as shedding, or as being refused
let history = [];

export function showStatus(status) {
  history = [...history.filter((old) => old.epoch === status.epoch).slice(1 - HISTORY), status];
  const broken = status.links.filter((link) => link.problem);
  if (status.problem) showHealth("bad", "Not saving", `Changes are not being saved: ${status.problem}`);
  else if (status.down) showHealth("bad", `${count(status.down, "camera")} down`);
  else if (broken.length) showHealth("bad", `${count(broken.length, "link")} down`, broken.map(fault).join(" "));
  else if (status.states.stalled) showHealth("warn", `${count(status.states.stalled, "camera")} silent`);
  else if (status.states.connecting) showHealth("warn", `${count(status.states.connecting, "camera")} connecting`);
  else showHealth("good", "Healthy");
  const cpu = change("cpu_seconds") / (change("uptime") || 1);
  show($("process"), `Up ${duration(status.uptime)} · ${number(100 * cpu)}% of a core · ${number(status.memory / 1e6)} MB`);
  show($("figures"), figures(status));
  const hidden = status.camera_count - status.cameras.length;
  show($("camera-count"), number(status.camera_count), hidden > 0 && `, of which ${number(hidden)} are only in the metrics`);
  const none = hint("No camera has sent a frame. Attach one with ", h("code", {}, "streamreid feed"), ".");
  show($("cameras"), status.cameras.length ? status.cameras.map((one) => camera(one)) : none);
  document.body.classList.remove("stale");
}

export function showOutage(state, cause) {
  showHealth("bad", state, `This page is out of date. ${cause} Trying again.`);
  const cameras = history.at(-1)?.cameras ?? [];
  show($("cameras"), cameras.map((one) => camera(one, true)));
  document.body.classList.add("stale");
}

function showHealth(level, text, problem = "") {
  show($("health"), h(`span.pill.${level}`, {}, text));
  show($("problem"), problem);
  $("problem").hidden = !problem;
}

const fault = (link) => `${link.name}: ${link.problem}. ${number(link.dropped)} dropped.`;
const recent = () => history.at(-RECENT) ?? history[0];
const change = (field) => history.at(-1)[field] - recent()[field];
const milliseconds = (seconds) => number(1000 * seconds, seconds < 0.1 ? 1 : 0);

function figures(status) {
  const trend = (field) => history.map((sample) => sample[field]);
  const shed = trend("shed_frames").map((total, place, totals) => total - totals[Math.max(0, place - 1)]);
  const spread = `median ${milliseconds(status.latency_p50)} · longest ${milliseconds(status.latency_max)}`;
  const others = `${count(status.shed_crops, "crop")} · ${number(status.refused)} refused`;
  return [
    figure("In view", number(status.in_view), "", `${count(status.identities, "person", "people")} in the gallery`, trend("in_view")),
    figure("Frames", number(status.fps), "a second", `${count(status.crops, "crop")} described`, trend("fps")),
    figure("Latency, p99", milliseconds(status.latency_p99), "ms", spread, trend("latency_p99")),
    figure("Work shed", number(status.shed_frames), status.shed_frames === 1 ? "frame" : "frames", others, shed),
  ];
}

function figure(name, value, unit, detail, trend) {
  const top = Math.max(...trend) || 1;
  const points = trend.map((sample, place) => `${(100 * place) / (trend.length - 1 || 1)},${28 - (26 * sample) / top}`);
  return h("div.card.figure", {},
    h("h3", {}, name),
    h("p.value", {}, value, " ", h("small", {}, unit)),
    h("svg", { viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" }, h("polyline", { points: points.join(" ") })),
    h("p.muted", {}, detail),
  );
}

// A camera's colour, its state and, if it sees nothing, why.
function condition(now) {
  const cause = now.cause ? `${now.cause} ` : "";
  if (now.state === "connecting") return ["warn", "Connecting", `${cause}Waiting for its first frame.`];
  if (now.state === "ended") return ["quiet", "Ended", `${cause}It has finished sending.`];
  if (now.state !== "live") {
    const since = now.frames ? `Its last frame was ${duration(now.silent)} ago, so who` : "Who";
    return [now.healthy ? "warn" : "bad", now.state === "stalled" ? "Stalled" : "Failing", `${cause}${since} is there is not known.`];
  }
  const before = recent().cameras.find((old) => old.camera === now.camera) ?? now;
  if (now.shed_frames + now.shed_crops > before.shed_frames + before.shed_crops) return ["warn", "Shedding"];
  return now.refused > before.refused ? ["warn", "Frames refused"] : ["good", "Live"];
}

function camera(now, outage = false) {
  const [level, state, blind] = outage ? ["quiet", "Unknown", "Not known while the service does not answer."] : condition(now);
  const facts = `${number(now.fps, 1)} fps · ${number(now.shed_frames)} shed · ${number(now.refused)} refused`;
  const more = now.in_view - now.tracks.length;
  const there = [...now.tracks.map(track), more > 0 && hint(`and ${number(more)} more`), !now.in_view && hint("Nobody in view")];
  return h("article.card.camera", { "data-key": now.camera },
    h("header", {}, h("h3", {}, label(now.camera)), h(`span.pill.${level}`, {}, state), h("span.muted", {}, !outage && facts)),
    history.at(-1).has_pictures && h(blind ? "div.screen" : "div.screen.live", {},
      frame(now.camera),
      h("button.draw", {}, "Zones and lines"),
    ),
    h("div.tracks", {}, blind ? hint(blind) : there),
  );
}

function track(decision) {
  const decided = decision.identity !== null;
  const attributes = {
    "data-key": decision.thumbnail.key,
    "data-identity": decision.identity,
    disabled: !decided && "",
    title: `Track ${decision.track_id}: ${decision.status}${decided ? `, ${percent(decision.confidence)}` : ""}`,
  };
  const tentative = decision.status !== "confirmed";
  return h(`button.track.${decision.status}`, attributes,
    picture(decision.thumbnail),
    decided && badge(decision.identity),
    decision.name !== null && label(decision.name),
    h("span.muted", {}, !decided ? "…" : decision.known ? percent(decision.confidence) : "new", decided && tentative && "?"),
  );
}
