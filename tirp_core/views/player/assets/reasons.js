// The panel of reasons: live patterns, strongest first, and then single variables.

const DIAGRAM = { width: 68, row: 7 };
const VARIABLE = "variable ";

/** A pattern's intervals by stage: solid as far as they are seen, hollow where they are awaited. */
function drawDiagram({ symbols }, { spans, seen, event }) {
  const x = (stage) => 1 + (stage * (DIAGRAM.width - 8)) / event;
  const now = x(seen - 0.5);
  const height = Math.max(2, spans.length) * (DIAGRAM.row + 2) + 4;
  return node(
    "svg",
    { class: "diagram", width: DIAGRAM.width, height, "aria-hidden": "true" },
    spans.map(([symbol, start, end], row) => {
      const top = 3 + row * (DIAGRAM.row + 2);
      const split = clamp(now, x(start), x(end));
      return [
        split > x(start) &&
          node("path", {
            style: `fill:${tint(symbols[symbol], 85)}`,
            d: box(x(start), top, split - x(start), DIAGRAM.row),
          }),
        split < x(end) && node("path", { class: "awaited", d: box(split, top + 0.5, x(end) - split, DIAGRAM.row - 1) }),
      ];
    }),
    node("path", { class: "now", d: `M${pixel(now)} 0v${height}` }),
    node("path", { class: "goal", d: `M${x(event) + 2} ${height / 2 - 4}l4 4l-4 4l-4-4z` }),
  );
}

function contribution(value) {
  if (value === null) return null;
  if (Math.abs(value) < 0.005) return node("span", { title: "This barely changes the risk" }, "0.00");
  const [kind, arrow] = value > 0 ? ["raises", "▲"] : ["lowers", "▼"];
  const title = `This ${kind} the log-odds of the event by ${Math.abs(value).toFixed(2)}`;
  return node("span", { class: `effect ${kind}`, title }, `${arrow} ${Math.abs(value).toFixed(2)}`);
}

function drawReason({ data, chosen }, reason) {
  const prefix = data.prefixes[reason.prefix];
  return node(
    "button",
    { class: "reason", "data-choose": reason.key, "aria-pressed": String(reason.key === chosen), title: prefix.whole },
    drawDiagram(data, prefix),
    node(
      "span",
      { class: "words" },
      node("b", {}, prefix.words),
      node("small", {}, `next: ${prefix.awaits}`),
      node("small", { class: "figures" }, node("span", {}, reason.figures), contribution(reason.contribution)),
    ),
  );
}

function drawVariable({ data, chosen, tc }, [name, value]) {
  const states = openSymbols(data, seenBarsOf(data, name, tc), tc).map(({ state }) => state);
  return node(
    "button",
    { class: "variable", "data-choose": VARIABLE + name, "aria-pressed": String(chosen === VARIABLE + name) },
    node("span", {}, name, states.some(Boolean) && node("small", {}, ` now ${states.join(", ")}`)),
    contribution(value),
  );
}

function seenBarsOf({ bars, symbols, lanes }, variable, tc) {
  const lane = lanes[symbols.find((symbol) => symbol.variable === variable)?.lane];
  return lane?.bars.filter((bar) => bars.start[bar] < tc && symbols[bars.symbol[bar]].variable === variable) ?? [];
}

/** The intervals of the chosen reason; none if it is not among this step's. */
function chosenBars(data, step, chosen) {
  if (chosen?.startsWith(VARIABLE)) return seenBarsOf(data, chosen.slice(VARIABLE.length), data.steps.tc[step]);
  return data.reasons[step].find(({ key }) => key === chosen)?.bars ?? [];
}

function drawReasons(scene) {
  const { data, step, canListAll } = scene;
  const reasons = data.reasons[step];
  const [patterns, instances] = data.live[step];
  const more = patterns - reasons.length;
  const variables = data.variables?.[step] ?? [];
  return node(
    "aside",
    { class: "reasons", "aria-label": "Strongest reasons" },
    node(
      "h3",
      {},
      data.forecast ? "Strongest patterns" : "Live now",
      node("small", { class: "count" }, plural(instances, "live instance")),
    ),
    data.forecast &&
      node(
        "small",
        { class: "key" },
        "Chance of reaching the event, and when",
        data.forecast.calibrated && node("span", {}, "effect"),
      ),
    node(
      "div",
      { class: "list" },
      reasons.map((reason) => drawReason(scene, reason)),
      !reasons.length && node("p", {}, "No pattern is under way."),
    ),
    node(
      "div",
      { class: "more" },
      node("span", {}, more > 0 && `and ${plural(more, "more live pattern")}`),
      canListAll && node("button", { "data-action": "list" }, "Explain in full"),
    ),
    variables.length > 0 && node("h3", {}, "Single variables"),
    variables.map((variable) => drawVariable(scene, variable)),
  );
}
