// Draws zones and lines over a picture. A shape is {kind, name, points}, with points as fractions of the picture.

import { h } from "./dom.js";

const at = ([x, y]) => ({ x: `${100 * x}%`, y: `${100 * y}%` });
const mean = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

// `aspect` is the picture's width over its height.
export function drawn({ kind, name, points }, aspect) {
  const outline = h(kind === "zone" ? "polygon" : "polyline", { points: points.join(" ") });
  return h(`g.${kind}`, {},
    h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, outline),
    kind === "line" && points.length === 2 && arrow(points, aspect),
    name && h("text", { ...at(kind === "zone" ? mean(points) : mean([...points, points[0], points[0]])), dy: 4 }, name),
  );
}

// Seen from a line's first point towards its second, inwards is to the right.
function arrow([from, to], aspect) {
  const angle = Math.atan2(to[1] - from[1], aspect * (to[0] - from[0]));
  return h("svg.inwards", at(mean([from, to])),
    h("polyline", { points: "0,0 0,20 -6,13 0,20 6,13", transform: `rotate(${(180 * angle) / Math.PI})` }),
    h("text", { x: -31 * Math.sin(angle), y: 31 * Math.cos(angle), dy: 4 }, "in"),
  );
}

export const handle = (point) => h("circle", { cx: at(point).x, cy: at(point).y, r: 6 });
