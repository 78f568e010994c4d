// What lies ahead of now: the risk that the event will have come by each later time, and the usual risk.

/** The seen steps' highest risk ahead, so that the scale holds still while the time moves. */
const highestAhead = ({ ahead }, shown) => (ahead ? highest(shown, ahead.highest) : 0);

function drawAhead({ data: { ahead }, step, tc, x, left, right }, y, top) {
  if (!ahead || x(tc) < left || x(tc) > right) return null;
  const curve = (risks) => {
    const points = [[x(tc), y(0)]];
    for (const [at, risk] of risks.entries()) {
      const [[fromX, fromY], toX] = [points.at(-1), x(tc + ahead.times[at])];
      const toY = y(0) + (risk / top) * (y(top) - y(0));
      const share = Math.min(1, (right - fromX) / (toX - fromX), toY < y(top) ? (fromY - y(top)) / (fromY - toY) : 1);
      points.push([fromX + share * (toX - fromX), fromY + share * (toY - fromY)]);
      if (share < 1) break;
    }
    return points;
  };
  const [own, usual] = [curve(ahead.risk[step]), curve(ahead.usual[step])];
  const [lastX, lastY] = own.at(-1);
  const horizon = ahead.horizon !== null && [x(tc + ahead.times[ahead.horizon]), y(ahead.risk[step][ahead.horizon])];
  const label = (kind, [endX, endY], text, lift) =>
    endX - x(tc) > 70 && node("text", { class: kind, x: pixel(endX - 3), y: pixel(Math.max(10, endY - lift)) }, text);
  return node(
    "g",
    { class: "ahead" },
    node("path", { class: "area", d: polyline([...own, [lastX, y(0)]]) }),
    node("path", { class: "usual", d: polyline(usual) }),
    node("path", { class: "rising", d: polyline(own) }),
    // The risk now is this curve's height at the horizon.
    horizon &&
      horizon[0] <= right && [
        node("path", { class: "link", d: `M${pixel(x(tc))} ${pixel(horizon[1])}H${pixel(horizon[0])}V${y(0)}` }),
        node("circle", { cx: pixel(horizon[0]), cy: pixel(horizon[1]), r: 3 }),
      ],
    label("own", own.at(-1), "risk by then", lastY > usual.at(-1)[1] - 12 ? lastY - usual.at(-1)[1] + 16 : 5),
    label("usual", usual.at(-1), "usual", 4),
  );
}

/** The curve in figures, like a weather forecast's row of hours. */
function drawOutlook({ data: { ahead }, step }) {
  if (!ahead) return null;
  const row = (name, cells) =>
    node(
      "tr",
      {},
      node("th", {}, name),
      cells.map((cell) => node("td", {}, cell)),
    );
  const [risks, usual] = [0, 1].map((which) => ahead.outlook[step].map((pair) => pair[which]));
  return node(
    "aside",
    { class: "outlook", "aria-label": "Risk ahead" },
    node("table", {}, row("Within", ahead.within), row("Risk", risks), row("Usual", usual)),
    node("small", {}, ahead.note),
  );
}
