// The panels below the map: loss, frequencies, settings and scores.
{
  const WIDTH = 420, HEIGHT = 250, LEFT = 52, RIGHT = 24, TOP = 10, BOTTOM = 40;

  function shape(tag, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  // Where a value lies between two ends, and round values to mark.
  function axis(values, from, to, logarithmic, leastStep) {
    const measure = logarithmic ? Math.log10 : Number, measures = values.map(measure);
    let [low, high] = [Math.min, Math.max].map((pick) => measures.reduce((a, b) => pick(a, b)));
    if (high - low < 1e-9) [low, high] = [low - 0.5, high + 0.5];
    const rough = Math.max((high - low) / 6, leastStep), power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough), ticks = [];
    for (let n = Math.ceil(low / step); n * step <= high; n++) {
      ticks.push(Number((logarithmic ? 10 ** (n * step) : n * step).toPrecision(logarithmic ? 1 : 6)));
    }
    return { ticks, at: (value) => from + ((measure(value) - low) / (high - low)) * (to - from) };
  }

  function chart(lines, label, logarithmic) {
    const points = lines.flat();
    const x = axis(points.map((point) => point[0]), LEFT, WIDTH - RIGHT, logarithmic, 1);
    const y = axis(points.map((point) => point[1]), HEIGHT - BOTTOM, TOP, logarithmic, logarithmic ? 0.5 : 0);
    const written = (value) => (value && value < 0.001 ? value.toExponential() : String(value));
    return shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
      ...y.ticks.flatMap((tick) => [
        shape("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y.at(tick), y2: y.at(tick) }),
        shape("text", { x: LEFT - 8, y: y.at(tick) + 4, "text-anchor": "end" }, written(tick)),
      ]),
      ...x.ticks.map((tick) => shape("text", { x: x.at(tick), y: HEIGHT - 22, "text-anchor": "middle" }, count(tick))),
      shape("text", { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, label),
      ...lines.map((line, number) => shape("polyline", {
        points: [line[0], ...line].map((point) => [x.at(point[0]), y.at(point[1])]).join(" "),
        fill: "none", stroke: colorOf(number), "stroke-linecap": "round", "stroke-width": line.length > 1 ? 2 : 8,
      })));
  }

  const panel = (title, ...parts) => byId("panels").append(element("section", {}, element("h2", {}, title), ...parts));

  if (data.losses?.length) {
    const curve = data.losses.length > 1 ? [chart([data.losses], "Epoch", false)] : [];
    panel("Loss for a pair", ...curve, note(`${data.losses.at(-1)[1].toFixed(4)} in the last epoch`));
  }
  if (data.frequencies) {
    panel("Shares of the words and the noise",
      chart(Object.values(data.frequencies), "Rank by count", true),
      element("ul", { className: "legend" }, ...legendItems(Object.keys(data.frequencies))));
  }
  if (data.scores.length) {
    panel("Scores", table([["", "score", "covered"], ...data.scores.map(([name, value, coverage]) =>
      [name, value?.toFixed(3) ?? "unknown", `${Math.round(100 * coverage)}%`])]),
    note("Accuracy on analogies; Spearman's correlation on word pairs."));
  }
  if (data.settings) {
    const entries = Object.entries(data.settings).map((entry) => table([entry.map(String)]));
    panel("Settings", element("div", { id: "settings" }, ...entries));
  }
}
