// The lanes: each variable's intervals and measured values. Nothing from the current time onwards is drawn,
// and nothing from it decides a scale, a label or which lanes there are.

const LETTER_WIDTH = 5.8;
const MARGIN = 2;

/** The lanes to list. Of many, only those with something to show, and the chosen reason's first. */
function listedLanes({ lanes, bars, symbols, many_lanes }, until, search, chosenLanes) {
  const first = new Set(many_lanes ? chosenLanes : []);
  const matches = (text) => text.toLowerCase().includes(search.trim().toLowerCase());
  const byState = new Set(search ? symbols.filter(({ label }) => matches(label)).map(({ lane }) => lanes[lane]) : []);
  return lanes
    .filter((lane) => lane.always || bars.start[lane.bars[0]] < until || lane.times[0] < until)
    .filter((lane) => matches(lane.name) || byState.has(lane))
    .sort((one, other) => first.has(other.name) - first.has(one.name));
}

function drawLanes(scene) {
  const { lanes, laneHeight, scrolled, lanesHeight } = scene;
  const first = Math.floor(scrolled / laneHeight);
  const inSight = lanes.slice(first, first + Math.ceil(lanesHeight / laneHeight) + 1);
  const height = lanes.length * laneHeight;
  return node(
    "svg",
    { height, role: "img", "aria-label": "Intervals, one lane a variable" },
    gridLines(scene, height),
    inSight.map((lane, at) => drawLane(scene, lane, (first + at) * laneHeight)),
  );
}

const isOpen = (bars, bar, until) => bars.end[bar] === null || bars.end[bar] >= until;

/** The symbols of those among these intervals that are going on at `tc`. */
function openSymbols({ bars, symbols }, among, tc) {
  return among.filter((bar) => bars.start[bar] < tc && isOpen(bars, bar, tc)).map((bar) => symbols[bars.symbol[bar]]);
}

/** The height left for a lane's states, above the strip that shows its trend. */
const statesHeight = (lane, laneHeight) => (laneHeight - 2 * MARGIN) * (lane.has_trend ? 0.76 : 1);

/** Where the lane's seen intervals lie on screen. */
function placedBars({ data: { bars, symbols }, until, view, x, left, right, laneHeight }, lane) {
  const seen = lane.bars.filter((bar) => bars.start[bar] < until);
  const room = statesHeight(lane, laneHeight);
  const height = room / (1 + seen.reduce((rows, bar) => Math.max(rows, bars.row[bar]), 0));
  const strip = { top: MARGIN + room + 1, height: laneHeight - 2 * MARGIN - room - 1, trend: true };
  return seen.flatMap((bar) => {
    const open = isOpen(bars, bar, until);
    const end = open ? until : bars.end[bar];
    if (end < view.from || bars.start[bar] > view.to) return [];
    const from = Math.max(left, x(bars.start[bar]));
    const width = Math.max(2, Math.min(right, x(end)) - from - (open ? 0 : 1));
    const row = symbols[bars.symbol[bar]].arrow ? strip : { top: MARGIN + bars.row[bar] * height, height };
    return { bar, open: open && end <= view.to, from, width, ...row };
  });
}

/** A state's colour, pale enough for text to read on it in either theme. */
const tint = ({ colour, depth }, percent) =>
  `color-mix(in srgb, ${colour} ${Math.round(percent * depth)}%, var(--paper))`;

/** An open interval ends in a point. */
function barShape({ open, from, width, top, height }) {
  if (!open) return box(from, top, width, height);
  const end = from + width;
  return `${polyline([
    [from, top],
    [end, top],
    [end + Math.min(7, height / 2), top + height / 2],
    [end, top + height],
    [from, top + height],
  ])}z`;
}

function drawLane(scene, lane, top) {
  const { data, laneHeight, right, outlined, highlighted } = scene;
  const placed = placedBars(scene, lane);
  const symbolOf = ({ bar }) => data.symbols[data.bars.symbol[bar]];
  const shapes = (kept) => kept.map(barShape).join("");
  const marked = placed.filter(({ bar }) => highlighted.has(bar));
  const labelled = placed.filter(
    (at) => !at.trend && at.height >= 10 && at.width > 8 + LETTER_WIDTH * symbolOf(at).state.length,
  );
  // Beside a card the states are only the background, so they are paler.
  const depth = data.card ? 36 : 52;
  const measured = lane.times.length && lane.times[0] < scene.until;
  return node(
    "g",
    {
      class: `lane${marked.length || scene.chosenLanes.includes(lane.name) ? " marked" : ""}`,
      transform: `translate(0 ${top})`,
    },
    node("path", { class: "grid", d: `M0 ${laneHeight - 0.5}H${right}` }),
    gutter(scene, lane),
    node(
      "g",
      { class: "bars" },
      [...Map.groupBy(placed, symbolOf)].map(([symbol, own]) =>
        node("path", { style: `fill:${tint(symbol, depth)}`, d: shapes(own) }),
      ),
    ),
    node("path", { class: "live", d: shapes(placed.filter(({ bar }) => outlined.has(bar))) }),
    node("path", { class: "chosen", d: shapes(marked) }),
    measured ? valueLine(scene, lane) : null,
    data.card && drawOutlines(scene, lane),
    labelled.map((at) =>
      node(
        "text",
        {
          class: "state",
          style: `stroke:${tint(symbolOf(at), depth)}`,
          x: pixel(at.from + 4),
          y: pixel(at.top + at.height / 2),
        },
        symbolOf(at).state,
      ),
    ),
  );
}

const briefly = (value) => String(+value.toPrecision(4));

function latestValue({ times, values }, tc) {
  const latest = values[countBelow(times, tc) - 1];
  return latest === undefined ? "" : briefly(latest);
}

/** The lane's name, its latest value and its trend. */
function gutter({ data, tc, left, laneHeight }, lane) {
  const latest = latestValue(lane, tc);
  const states = openSymbols(data, lane.bars, tc);
  const arrow = states.map((symbol) => symbol.arrow).join("");
  const value = latest && `${latest} ${arrow}`.trim();
  const letters = Math.floor((left - 14) / 6.6) - (value && value.length + 1);
  const name = lane.name.length > letters ? `${lane.name.slice(0, letters - 1)}…` : lane.name;
  return node(
    "g",
    {},
    node("text", { class: "name", x: 0, y: laneHeight / 2 }, name),
    node("text", { class: states.length ? "value" : "value stale", x: left - 10, y: laneHeight / 2 }, value),
  );
}

/** The scale takes in the cut points, so that noise within one state looks small. */
function valueLine({ until, view, x, laneHeight }, lane) {
  const { times, values, cuts } = lane;
  const [first, stop] = [countBelow(times, view.from), countBelow(times, Math.min(until, view.to))];
  const shown = values.slice(first, stop);
  const [low, high] = [Math.min, Math.max].map((pick) => shown.reduce((a, b) => pick(a, b), pick(...cuts)));
  const room = statesHeight(lane, laneHeight) - 3;
  const y = (value) => MARGIN + 1.5 + room * (high > low ? (high - value) / (high - low) : 0.5);
  const points = shown.map((value, at) => [x(times[first + at]), y(value)]);
  return node(
    "g",
    { class: "values" },
    node("path", { d: polyline(points) }),
    points.length < 150 && node("path", { class: "dots", d: points.map((point) => `${polyline([point])}h0`).join("") }),
  );
}

/** The seen interval under a point of the lanes, and the lines of its tooltip. */
function pointedAt(scene, pointX, pointY) {
  const { data, lanes, laneHeight, until, left, x } = scene;
  const lane = lanes[Math.floor(pointY / laneHeight)];
  if (!lane) return { lines: [] };
  if (pointX < left) return { lines: [lane.name] };
  const within = pointY % laneHeight;
  const { bar } =
    placedBars(scene, lane).findLast(
      ({ from, width, top, height }) =>
        pointX >= from - 2 && pointX <= from + width + 2 && within >= top && within <= top + height,
    ) ?? {};
  const lines = [];
  if (bar !== undefined) {
    const { label, detail } = data.symbols[data.bars.symbol[bar]];
    const end = isOpen(data.bars, bar, until) ? ", still going on" : ` to ${timeLabel(data.axis, data.bars.end[bar])}`;
    lines.push(detail ? `${label} (${detail})` : label, `from ${timeLabel(data.axis, data.bars.start[bar])}${end}`);
  }
  const latest = countBelow(lane.times, Math.min(until, scene.timeAt(pointX + 4))) - 1;
  if (latest < 0 || (bar === undefined && pointX - x(lane.times[latest]) >= 6)) return { bar, lines };
  lines.push(`measured ${lane.values[latest]} at ${timeLabel(data.axis, lane.times[latest])}`);
  return { bar, lines, variable: lane.name, time: lane.times[latest] };
}
