
// Draws lines of [step, value], each in the colour of its place in the list.
function chart(name, measure, lines, steps, ...below) {
  const [left, top, width, height] = [44, 10, 286, 120];
  const values = lines.flat().map(([, value]) => value);
  const [low, high] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const x = (step) => left + (width * step) / steps;
  const y = (value) => top + height * (high > low ? (high - value) / (high - low) : 0.5);
  const rule = (value) => [
    svg("line", { x1: left, x2: left + width, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 7, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(2)),
  ];
  const draw = (points, index) =>
    svg("g", { class: `series${index % 6}` },
      svg("polyline", { points: points.map(([step, value]) => `${x(step)},${y(value)}`).join(" ") }),
      points.slice(points.length > 24 ? -1 : 0).map(([step, value]) => svg("circle", { cx: x(step), cy: y(value), r: 2.8 }, svg("title", {}, `${value.toFixed(2)} at step ${step}`))));
  return h("figure", {},
    h("figcaption", {}, name, " ", h("small", {}, measure)),
    svg("svg", { class: "chart", viewBox: "0 0 340 152", role: "img", "aria-label": `${name}: ${measure}` },
      [...new Set([low, (low + high) / 2, high])].map(rule),
      svg("text", { x: left, y: 148 }, "0"),
      svg("text", { x: left + width, y: 148, "text-anchor": "end" }, `${steps.toLocaleString("en")} steps`),
      lines.map(draw)),
    below);
}

const losses = (events) => events.filter((event) => event.loss).map((event) => [event.step, Object.values(event.loss).reduce((a, b) => a + b)]);
const validations = (events) => events.filter((event) => event.score !== undefined).map((event) => [event.step, event.score]);
