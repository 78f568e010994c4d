// The panel of reasons: the scorecard's lines, the patterns under way, and the finer detail.

const DIAGRAM = { width: 68, row: 7 };
const VARIABLE = "variable ";
const MARKED = "marked";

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

/** Without a card there are no points, so an effect is told in words. */
function drawEffect({ card }, effect) {
  if (!effect) return null;
  const size = Math.abs(effect) < 0.15 ? " a little" : Math.abs(effect) < 0.7 ? "" : " a lot";
  return node("span", { class: `effect ${direction(effect)}` }, card ? signed(effect) : direction(effect) + size);
}

function drawReason({ data, chosen }, reason, prefix = data.prefixes[reason.prefix]) {
  return node(
    "button",
    { class: "reason", "data-choose": reason.key, "aria-pressed": String(reason.key === chosen), title: prefix.whole },
    drawDiagram(data, prefix),
    node(
      "span",
      { class: "words" },
      node("b", {}, prefix.words),
      node("small", {}, `next: ${prefix.awaits}`),
      node("small", { class: "figures" }, node("span", {}, reason.figures), drawEffect(data, reason.effect)),
    ),
  );
}

/** A variable with its latest measured value, or else its state. */
function drawVariable({ data, chosen, tc }, [name, effect]) {
  const lane = data.lanes.find((lane) => lane.name === name);
  const seen = seenBarsOf(data, name, tc);
  const states = openSymbols(data, seen, tc).map(({ state }) => state || "going on");
  const now = lane && (latestValue(lane, tc) || states.join(", ") || (seen.length ? "earlier" : "none so far"));
  return node(
    "button",
    { class: "variable", "data-choose": VARIABLE + name, "aria-pressed": String(chosen === VARIABLE + name) },
    node("span", {}, name, now && node("small", {}, ` ${now}`)),
    drawEffect(data, effect),
  );
}

function seenBarsOf({ bars, symbols, lanes }, variable, tc) {
  const lane = lanes[symbols.find((symbol) => symbol.variable === variable)?.lane];
  return lane?.bars.filter((bar) => bars.start[bar] < tc && symbols[bars.symbol[bar]].variable === variable) ?? [];
}

/** The pattern that another page asked to have marked, once it has been seen. */
const markedAt = ({ marked }, step) => (marked && marked.step <= step ? [{ ...marked, key: MARKED }] : []);

/** The intervals of the chosen reason; none if it is not among this step's. */
function chosenBars(data, step, chosen) {
  if (chosen?.startsWith(VARIABLE)) return seenBarsOf(data, chosen.slice(VARIABLE.length), data.steps.tc[step]);
  return [...markedAt(data, step), ...data.reasons[step]].find(({ key }) => key === chosen)?.bars ?? [];
}

function drawFinerDetail(scene) {
  const { data, step, detailed } = scene;
  if (!data.finer) return null;
  const variables = data.finer.variables[step];
  const rest = data.card && +variables.reduce((left, [, own]) => left - own, data.finer.points[step]).toFixed(1);
  return [
    node(
      "button",
      { class: "held plain finer", "data-action": "detail", "aria-expanded": String(detailed) },
      data.card && drawPoints(data.finer.points[step]),
      node("span", { class: "words" }, "Finer detail"),
      node("small", {}, detailed ? "hide" : "show"),
    ),
    detailed && [
      variables.map((variable) => drawVariable(scene, variable)),
      rest && node("div", { class: "variable" }, node("span", {}, "All the rest"), drawEffect(data, rest)),
    ],
  ];
}

function drawUnderWay(scene) {
  const { data, step } = scene;
  const [lines, patterns] = [drawAwaitedLines(scene), data.reasons[step].map((reason) => drawReason(scene, reason))];
  if (!data.card) return patterns.length ? patterns : node("p", {}, "No pattern is under way.");
  return [
    lines.length + patterns.length > 0 && node("h4", {}, "Under way", node("small", {}, "not in the total")),
    lines,
    patterns,
  ];
}

function drawPanelHeading({ data: { card, live }, step }) {
  if (card) {
    const total = plural(card.total[step], "point").replace("-", "−");
    return node("h3", {}, "Scorecard", node("span", { class: "count" }, total));
  }
  return node("h3", {}, "Under way", node("small", { class: "count" }, plural(live[step], "live instance")));
}

function drawReasons(scene) {
  const { data, step, canListAll } = scene;
  const marked = markedAt(data, step);
  return node(
    "aside",
    { class: "reasons", "aria-label": "Reasons" },
    drawPanelHeading(scene),
    node(
      "div",
      { class: "list" },
      node(
        "div",
        {},
        marked.length > 0 && [node("h4", {}, "Marked pattern"), drawReason(scene, marked[0], marked[0].prefix)],
      ),
      data.card && node("div", {}, drawCard(scene)),
      node("div", {}, drawUnderWay(scene)),
    ),
    node("div", { class: "rest" }, data.card && drawClockPoints(scene), drawFinerDetail(scene)),
    canListAll && node("button", { class: "more", "data-action": "list" }, "Explain in full"),
  );
}
