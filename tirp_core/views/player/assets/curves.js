// The probability and the time to the event, growing with the current time. Scales follow what is drawn so far.

const PERCENT_SCALES = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1];

/** The steps of a curve that are seen and in view. */
function stepsInView({ data: { steps }, view, lastStep }) {
  const first = countBelow(steps.tc, view.from);
  const stop = Math.min(lastStep + 1, countBelow(steps.tc, view.to + 1e-9));
  return Array.from({ length: Math.max(0, stop - first) }, (_, at) => first + at);
}

const highest = (shown, ...series) =>
  series.reduce((most, values) => shown.reduce((top, step) => Math.max(top, values?.[step] ?? 0), most), 0);

/** Points for each unbroken run of values. */
function runsOf({ data: { steps }, x }, shown, values, y) {
  const runs = [[]];
  for (const step of shown) {
    if (values[step] !== null) runs.at(-1).push([x(steps.tc[step]), y(values[step])]);
    else if (runs.at(-1).length) runs.push([]);
  }
  return runs.filter((run) => run.length);
}

/** A chart's frame and curves; `extras(y)` adds what is particular to it. */
function curveChart(scene, { kind, height, title, subtitle, top, topLabel, extras }) {
  const { data, step, tc, x, left, right } = scene;
  const shown = stepsInView(scene);
  const y = (value) => height - 5 - (height - 16) * Math.min(1, value / top);
  const line = (name, values) =>
    node("path", {
      class: name,
      d: runsOf(scene, shown, values, y)
        .map((run) => `${polyline(run)}h0`)
        .join(""),
    });
  const now = data.forecast[kind][step];
  return node(
    "svg",
    { class: `curve ${kind}`, height, role: "img", "aria-label": title || "Time to event" },
    gridLines(scene, height),
    node("path", { class: "rule", d: `M0 0.5H${right}` }),
    node("path", { class: "grid", d: `M${left} ${y(0)}H${right}M${left} ${y(top)}H${right}` }),
    node("text", { class: "name", y: height / 2 - 11 }, title),
    node("text", { class: "subtitle", y: height / 2 + 9 }, subtitle),
    node("text", { class: "value", x: left - 10, y: y(top) }, topLabel),
    node("text", { class: "value", x: left - 10, y: y(0) - 2 }, "0"),
    extras(y, shown),
    data.before && line("before", data.before[kind]),
    line("line", data.forecast[kind]),
    now !== null && shown.includes(step) && node("circle", { class: "dot", cx: pixel(x(tc)), cy: pixel(y(now)), r: 4 }),
  );
}

function drawProbability(scene, height) {
  const { data, lastStep, x, left, right } = scene;
  const { forecast, before, steps } = data;
  const needed = Math.max(
    highest(stepsInView(scene), forecast.probability, before?.probability),
    highestAhead(data, stepsInView(scene)),
    forecast.threshold < 1 ? 1.4 * forecast.threshold : 0,
  );
  const top = PERCENT_SCALES.find((scale) => scale >= needed) ?? 1;
  const extras = (y, shown) => {
    const alarm = forecast.first_alarm;
    const alarmX = alarm !== null && alarm <= lastStep && shown.includes(alarm) && pixel(x(steps.tc[alarm]));
    const thresholdEnd = data.ahead ? pixel(clamp(x(scene.until), left, right)) : right;
    const early = alarmX < left + 160;
    return [
      runsOf(scene, shown, forecast.probability, y).map((run) =>
        node("path", { class: "area", d: polyline([[run[0][0], y(0)], ...run, [run.at(-1)[0], y(0)]]) }),
      ),
      drawAhead(scene, y, top),
      // The threshold is for the risk within the horizon, so it does not run on through the curve ahead.
      forecast.threshold < 1 &&
        node("path", { class: "threshold", d: `M${left} ${pixel(y(forecast.threshold))}H${thresholdEnd}` }),
      node("text", { class: "note", y: height / 2 + 25 }, forecast.threshold_text),
      alarmX &&
        node(
          "g",
          { class: "first-alarm" },
          node("path", { d: `M${alarmX} ${y(0)}V8m-4 -4h8l-4 7z` }),
          node("text", { x: alarmX + (early ? 8 : -8), y: 13, "text-anchor": early ? "start" : "end" }, "first alarm"),
        ),
    ];
  };
  const [title, topLabel] = forecast.calibrated ? ["Risk", `${Math.round(top * 100)}%`] : ["Score", String(top)];
  return curveChart(scene, { kind: "probability", height, title, subtitle: forecast.subtitle, top, topLabel, extras });
}

function drawTime(scene, height) {
  const { forecast, before, axis } = scene.data;
  const units = roundUp(Math.max(highest(stepsInView(scene), forecast.time, before?.time), axis.step) / axis.unit_size);
  const extras = (y, shown) => {
    const lows = runsOf(scene, shown, forecast.low, y);
    return runsOf(scene, shown, forecast.high, y).map((highs, at) =>
      node("path", { class: "area", d: polyline([...highs, ...lows[at].reverse()]) }),
    );
  };
  const chart = { kind: "time", height, title: !scene.data.card && "Time to event", subtitle: axis.unit, extras };
  return curveChart(scene, { ...chart, top: units * axis.unit_size, topLabel: timeLabel({}, units) });
}

/** With a card, the lower chart is either its points or the time to the event. */
function drawChartChoice(lower, height) {
  const choice = (action, label) =>
    node("button", { "data-action": action, "aria-pressed": String(action === lower) }, label);
  return node(
    "div",
    { class: "charts", style: `bottom:${height - 26}px` },
    choice("points", "Points"),
    choice("time", "Time"),
  );
}
