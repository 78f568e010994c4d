// The time axis: which stretch of time is in view, its ticks, and the marks on it.

const AXIS_HEIGHT = 42;
const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const CLOCK_STEPS = [
  1,
  5,
  15,
  MINUTE,
  5 * MINUTE,
  15 * MINUTE,
  HOUR,
  3 * HOUR,
  6 * HOUR,
  12 * HOUR,
  DAY,
  2 * DAY,
  7 * DAY,
];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** The default view. It grows with the current time: an axis that ended with the record would foretell its end. */
function fittedView({ axis, steps, outcome, ahead }, tc, revealed) {
  const horizon = ahead?.times[ahead.horizon] ?? 0;
  // The view keeps room for the curve ahead, at least as far as the horizon.
  const needed = (time) => Math.max((time - axis.start) / (ahead ? 0.74 : 0.86), time - axis.start + 1.15 * horizon);
  let span = axis.span;
  if (revealed) span = needed(Math.max(steps.tc.at(-1), outcome.time ?? -Infinity));
  else while (span < needed(tc)) span *= 1.3;
  return { from: Math.max(axis.first, axis.start - span / 4), to: axis.start + span };
}

/** A view of this length, with the time at this share of its width as far as the record's beginning allows. */
function viewAround(axis, time, share, span) {
  const from = Math.max(axis.first, time - share * span);
  return { from, to: from + span };
}

/** The smallest of 1, 2 or 5 times a power of ten that reaches the value. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((digit) => digit * power >= value * (1 - 1e-9));
}

function timeLabel(axis, time) {
  if (!axis.dated) return String(+time.toPrecision(14));
  return `${clockLabel(time)} ${axis.zone}`.trim();
}

const clockLabel = (time) => new Date(time * 1000).toISOString().slice(0, 19).replace("T", " ").replace(/:00$/, "");

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.max(0, Math.floor(to / step) - first + 1) }, (_, at) => (first + at) * step);
}

/** [time, label] for round times that are at least `apart` from each other. */
function ticksOf(axis, { from, to }, apart) {
  if (!axis.dated) return multiples(roundUp(apart), from, to).map((time) => [time, timeLabel(axis, time)]);
  const date = (time) => new Date(time * 1000);
  const step = CLOCK_STEPS.find((size) => size >= apart);
  if (step) {
    return multiples(step, from, to).map((time) => [
      time,
      time % DAY ? clockLabel(time).slice(11) : `${date(time).getUTCDate()} ${MONTHS[date(time).getUTCMonth()]}`,
    ]);
  }
  const months = [1, 3, 6].find((count) => count * 30 * DAY >= apart) ?? 12 * roundUp(Math.max(1, apart / (365 * DAY)));
  const monthOf = (time) => date(time).getUTCFullYear() * 12 + date(time).getUTCMonth();
  return multiples(months, monthOf(from) + 1, monthOf(to)).map((month) => {
    const year = Math.floor(month / 12);
    return [Date.UTC(year, month % 12) / 1000, months < 12 ? `${MONTHS[month % 12]} ${year}` : String(year)];
  });
}

function gridLines({ ticks, x }, height) {
  return node("path", { class: "grid", d: ticks.map(([time]) => `M${pixel(x(time))} 0v${height}`).join("") });
}

function drawAxis(scene) {
  const { x, ticks, left, right } = scene;
  return node(
    "svg",
    { class: "axis", height: AXIS_HEIGHT, "aria-hidden": "true" },
    node("path", { class: "rule", d: `M${left} ${AXIS_HEIGHT - 0.5}H${right}` }),
    ticks
      .filter(([time]) => x(time) < right - 14)
      .map(([time, label]) => node("text", { x: pixel(x(time)), y: AXIS_HEIGHT - 4, class: "tick" }, label)),
    expectedBand(scene),
  );
}

/** When the event is expected, should it come. */
function expectedBand({ data: { forecast }, step, tc, x, left, right }) {
  if (!forecast || forecast.time[step] === null || x(tc) < left || x(tc) > right) return null;
  const [middle, low, high] = [forecast.time, forecast.low, forecast.high].map((times) =>
    Math.min(right, x(tc + (times[step] ?? forecast.time[step]))),
  );
  return node(
    "g",
    { class: "expected" },
    node("path", { class: "range", d: box(low, 19, high - low, 6) }),
    node("path", { d: middle < right ? `M${pixel(middle)} 17l5 5l-5 5l-5-5z` : `M${right} 17l7 5l-7 5z` }),
    node(
      "text",
      { x: pixel(clamp(middle, x(tc) + 72, right - 44)), y: 13 },
      x(tc) + 116 < right && "event, if it comes",
    ),
  );
}

/** What runs through lanes and curves alike: history, the hidden future, the event and the current time. */
function drawOverlay({ data, step, tc, x, left, right, revealed }) {
  const stretch = (kind, from, to, label) => {
    const [a, b] = [clamp(from, left, right), clamp(to, left, right)].map(pixel);
    return b > a && node("div", { class: kind, style: `left:${a}px;width:${pixel(b - a)}px` }, b - a > 60 && label);
  };
  const mark = (kind, time, ...children) =>
    x(time) >= left &&
    x(time) <= right + 0.5 &&
    node("div", { class: kind, style: `left:${pixel(x(time))}px` }, children);
  const handle = {
    class: "handle",
    role: "slider",
    tabindex: 0,
    "aria-label": "Current time",
    "aria-valuenow": step,
    "aria-valuemax": revealed ? data.steps.tc.length - 1 : step + 1,
    "aria-valuetext": timeLabel(data.axis, tc),
    style: `left:${pixel(clamp(x(tc), left, right))}px`,
  };
  return node(
    "div",
    { class: "overlay" },
    node("div", handle, "now"),
    mark("cursor", tc),
    stretch("history", left, x(data.axis.start), "history, not scored"),
    stretch("future", x(tc), right, !revealed && !data.ahead && "not seen yet"),
    revealed && data.outcome.time !== null && mark("event", data.outcome.time, node("span", {}, data.outcome.name)),
  );
}
