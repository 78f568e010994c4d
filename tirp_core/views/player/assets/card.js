// The scorecard at the current time: its lines in the panel and on the lanes, and its points over time.

const LINE = "line ";
const CHIP = { width: 26, gap: 3 };

const signed = (points) => (points > 0 ? `+${points}` : String(points).replace("-", "−"));
const direction = (points) => (points > 0 ? "raises" : points < 0 ? "lowers" : "neutral");

/** The lines that hold at a step, most points first, each with the stretches of lanes that make it hold. */
function heldLines({ card }, step) {
  return (card?.held[step] ?? []).map(([line, outline]) => ({
    ...card.lines[line],
    line,
    key: LINE + line,
    stretches: card.outlines[outline],
  }));
}

/** The lines that came on or went off at a step. */
const changesAt = ({ card }, step) => card.changes.filter(([at]) => at === step);

function drawPoints(points) {
  return node("span", { class: `points ${direction(points)}` }, signed(points));
}

/** The measured values that make a line hold. */
function valuesBehind({ lanes }, stretches) {
  return stretches.flatMap(({ lane: name, start, measured }) => {
    const lane = measured && lanes.find((lane) => lane.name === name);
    return lane ? lane.values[countBelow(lane.times, start)] : [];
  });
}

function drawHeldLine({ data, step, chosen }, { line, key, text, points, stretches }) {
  const isNew = step > 0 && changesAt(data, step).some(([, changed]) => changed === line);
  return node(
    "button",
    { class: "held", "data-choose": key, "aria-pressed": String(key === chosen) },
    drawPoints(points),
    node("span", { class: "words" }, node("b", {}, text)),
    isNew && node("span", { class: "new" }, "new"),
    node("small", { title: "Measured" }, valuesBehind(data, stretches).map(briefly).join(", ")),
  );
}

function drawEndedLine({ text, points }) {
  return node(
    "div",
    { class: "held ended" },
    drawPoints(points),
    node("span", { class: "words" }, node("s", {}, text)),
    node("small", {}, "now off"),
  );
}

function drawCard(scene) {
  const { data, step, held } = scene;
  const { card } = data;
  const ended = changesAt(data, step).filter(([, , on]) => !on);
  const nothing = card.lines.length ? "No line of the card holds now." : "The card is empty: no line earned a place.";
  return [
    held.map((line) => drawHeldLine(scene, line)),
    !held.length && node("p", {}, nothing),
    ended.map(([, line]) => drawEndedLine(card.lines[line])),
  ];
}

/** The lines that have begun, and that one more start would complete. */
function drawAwaitedLines({ data: { card }, step }) {
  return (card?.awaited ?? [])
    .filter(({ steps }) => steps[countBelow(steps, step)] === step)
    .map(({ line, awaits }) =>
      node(
        "div",
        { class: "held pending" },
        drawPoints(card.lines[line].points),
        node("span", { class: "words" }, card.lines[line].text, node("small", {}, `if ${awaits} now`)),
      ),
    );
}

function drawClockPoints({ data: { card }, step }) {
  return (
    card.clock && node("div", { class: "held plain" }, drawPoints(card.clock[step]), node("span", {}, "Time so far"))
  );
}

/** A lane's share of the held lines: an outline around what makes each hold, and its points ahead of now. */
function drawOutlines({ data, held, chosen, tc, x, left, right, laneHeight }, lane) {
  const strongest = held.some(({ key }) => key === chosen) ? chosen : !chosen && held[0]?.key;
  const outlines = held.flatMap(({ key, points, stretches }) =>
    stretches
      .filter((stretch) => stretch.lane === lane.name)
      .map(({ start, end, absent, window }) => {
        const began = Math.max(data.axis.first, absent ? tc - (window ?? Infinity) : start);
        const [from, to] = [began, end ?? tc].map((time) => clamp(x(time), left, right));
        const spare = Math.max(0, 7 - (to - from)) / 2;
        const kind = `outline ${direction(points)}${absent ? " absent" : ""}${key === strongest ? " strongest" : ""}`;
        const shape = box(from - spare, 1.5, to - from + 2 * spare, laneHeight - 3.5);
        return x(end ?? tc) >= left && from < right && node("path", { class: kind, d: shape });
      }),
  );
  const own = held.filter(({ stretches }) => stretches.at(-1)?.lane === lane.name);
  const height = Math.min(16, laneHeight - 2);
  const chips = own.map(({ points }, at) => {
    const from = pixel(x(tc) + 12 + at * (CHIP.width + CHIP.gap));
    return (
      from > left &&
      node(
        "g",
        { class: `chip ${direction(points)}` },
        node("rect", { x: from, y: (laneHeight - height) / 2 - 0.5, width: CHIP.width, height, rx: 4 }),
        node("text", { x: from + CHIP.width / 2, y: laneHeight / 2 - 0.5 }, signed(points)),
      )
    );
  });
  return node("g", {}, outlines, chips);
}

/** The card's total as a staircase, over a mark wherever a line came on (solid) or went off (hollow). */
function drawPointsChart(scene, height) {
  const { data, step, tc, chosen, x, left, right } = scene;
  const { card, steps, before } = data;
  const shown = stepsInView(scene);
  const totals = [card.total, before?.points].filter(Boolean);
  const top = 5 * Math.ceil(Math.max(5, highest(shown, ...totals)) / 5);
  const bottom = totals.reduce((least, values) => shown.reduce((low, at) => Math.min(low, values[at]), least), 0);
  const y = (points) => 8 + ((height - 26) * (top - points)) / (top - bottom);
  const stairs = (values) =>
    shown.map(
      (at, index) => `${index ? "H" : "M"}${pixel(x(steps.tc[at]))}${index ? "V" : " "}${pixel(y(values[at]))}`,
    );
  const only = chosen?.startsWith(LINE) ? +chosen.slice(LINE.length) : null;
  const changes = card.changes.filter(([at, line]) => at >= shown[0] && at <= shown.at(-1) && (only ?? line) === line);
  const marks = Map.groupBy(changes, ([, line, on]) => `${on ? "on" : "off"} ${direction(card.lines[line].points)}`);
  return node(
    "svg",
    { class: "curve total", height, role: "img", "aria-label": "Points" },
    gridLines(scene, height),
    node("path", { class: "rule", d: `M0 0.5H${right}` }),
    node("path", { class: "grid", d: `M${left} ${pixel(y(0))}H${right}` }),
    node("text", { class: "value", x: left - 10, y: y(top) }, String(top)),
    y(0) - y(top) > 12 && node("text", { class: "value", x: left - 10, y: pixel(y(0)) }, "0"),
    node("text", { class: "subtitle", y: height - 5 }, "● on  ○ off"),
    before?.points && node("path", { class: "before", d: stairs(before.points).join("") }),
    node("path", { class: "line", d: `${stairs(card.total).join("")}h0` }),
    [...marks.keys()].sort().map((kind) => {
      const row = height - (kind.startsWith("on") ? 11 : 4);
      const rings = marks.get(kind).map(([at]) => `M${pixel(x(steps.tc[at]) - 2.6)} ${row}a2.6 2.6 0 1 0 0 -.01z`);
      return node("path", { class: `mark ${kind}`, d: rings.join("") });
    }),
    shown.includes(step) && node("circle", { class: "dot", cx: pixel(x(tc)), cy: pixel(y(card.total[step])), r: 4 }),
  );
}

/** The lines of the tooltip for the seen marks nearest to a point of the points chart. */
function pointedAtChanges({ data, lastStep, x }, pointX) {
  const away = (step) => Math.abs(x(data.steps.tc[step]) - pointX);
  const near = data.card.changes.map(([step]) => step).filter((step) => step <= lastStep && away(step) < 8);
  if (!near.length) return { lines: [] };
  const step = near.reduce((best, other) => (away(other) < away(best) ? other : best));
  const told = changesAt(data, step).map(([, line, on]) => {
    const { text, points } = data.card.lines[line];
    return `${on ? "On" : "Off"}: ${text} (${signed(points)})`;
  });
  return { lines: [`At ${timeLabel(data.axis, data.steps.tc[step])}`, ...told] };
}
