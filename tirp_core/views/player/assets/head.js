// Above the lanes: the forecast in a sentence, and the controls.

const SPEEDS = [0.5, 1, 2, 4, 12];
const CAUTIONS_SHOWN = 3;
const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 3L5.5 8l5 5l1.2-1.2L7.9 8l3.8-3.8z",
  play: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  forward: "M5.5 3l5 5l-5 5l-1.2-1.2L8.1 8L4.3 4.2z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
  out: "M3 7.2h10v1.6H3z",
  in: "M3 7.2h4.2V3h1.6v4.2H13v1.6H8.8V13H7.2V8.8H3z",
  fit: "M2 3h1.5v10H2zM12.5 3H14v10h-1.5zM4 8l3-3v2.2h2V5l3 3l-3 3V8.8H7V11z",
};

function control(action, label, key, icon = action) {
  return node(
    "button",
    { "data-action": action, "aria-label": label, title: `${label} (${key})` },
    node("svg", { width: 16, height: 16, "aria-hidden": "true" }, node("path", { d: ICONS[icon] })),
  );
}

function drawControls({ playing, speed, revealed, canReveal }) {
  const group = (...buttons) => node("div", { class: "group" }, buttons);
  const speedButton = { "data-action": "speed", title: "Speed (↑ and ↓)", "aria-label": `Speed ${SPEEDS[speed]}` };
  return node(
    "div",
    { class: "controls" },
    group(
      control("first", "First step", "Home"),
      control("back", "Step back", "←"),
      playing ? control("play", "Pause", "Space", "pause") : control("play", "Play", "Space"),
      control("forward", "Step forward", "→"),
      control("last", "Latest step", "End"),
    ),
    group(node("button", speedButton, `${SPEEDS[speed]}×`)),
    group(control("out", "Zoom out", "−"), control("fit", "Fit", "0"), control("in", "Zoom in", "+")),
    canReveal && group(node("button", { "data-action": "reveal", "aria-pressed": String(revealed) }, "Reveal outcome")),
  );
}

function drawClock({ data, tc, revealed }) {
  return node(
    "p",
    { class: "clock" },
    !data.axis.dated && "Time ",
    node("b", { class: "tc" }, timeLabel(data.axis, tc)),
    !data.axis.dated && data.axis.unit !== "time units" && ` ${tc === 1 ? data.axis.unit.slice(0, -1) : data.axis.unit}`,
    revealed && node("span", { class: "outcome" }, data.outcome.text),
  );
}

function drawRisk({ data: { forecast, before }, step, playing }) {
  const alarm = forecast.alarm[step];
  return node(
    "p",
    { class: "risk", "aria-live": playing ? "off" : "polite" },
    node("strong", {}, forecast.headline[step]),
    forecast.context,
    node("span", { class: `badge${alarm ? " alarm" : ""}` }, alarm ? "▲ Alarm" : "No alarm"),
    before && node("span", { class: "was" }, `unedited ${before.headline[step]}`),
  );
}

function drawHead(scene) {
  const { data, step } = scene;
  const ended = step === data.steps.tc.length - 1;
  const note = [data.steps.note[step], ended && "the record ends here"].filter(Boolean).join(" · ");
  return node(
    "div",
    {},
    node("div", { class: "head" }, data.forecast && drawRisk(scene), drawClock(scene), drawControls(scene)),
    node("div", { class: "under" }, node("p", { class: "when" }, data.forecast?.when[step]), node("small", {}, note)),
    data.forecast?.doubt && node("p", { class: "doubt" }, data.forecast.doubt),
  );
}

/** What a reader must know before trusting the forecast at this step. */
function drawCautions({ data, step }) {
  const cautions = (data.cautions ?? []).filter(([first, stop]) => first <= step && step < stop);
  const told = cautions.slice(0, CAUTIONS_SHOWN).map(([, , text]) => text);
  if (cautions.length > told.length) told.push(`And ${plural(cautions.length - told.length, "more such value")}.`);
  return node(
    "div",
    { class: "cautions", role: "note" },
    told.map((text) => node("p", {}, text)),
  );
}
