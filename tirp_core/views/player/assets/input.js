// Keys, buttons, dragging and the wheel.

const ZOOM = 1.6;
const ACTIONS = {
  play: (player) => (player.playing ? player.rest() : player.play()),
  first: (player) => player.rest(0),
  last: (player) => player.rest(player.last),
  back: (player, event) => player.rest(player.step - (event.shiftKey ? 10 : 1)),
  forward: (player, event) => player.rest(player.step + (event.shiftKey ? 10 : 1)),
  speed: (player) => (player.speed = (player.speed + 1) % SPEEDS.length),
  faster: (player) => (player.speed = Math.min(player.speed + 1, SPEEDS.length - 1)),
  slower: (player) => (player.speed = Math.max(player.speed - 1, 0)),
  in: (player) => player.zoom(ZOOM),
  out: (player) => player.zoom(1 / ZOOM),
  fit: (player) => (player.zoomed = null),
  unchoose: (player) => (player.chosen = null),
  detail: (player) => (player.detailed = !player.detailed),
  points: (player) => (player.lower = "points"),
  time: (player) => (player.lower = "time"),
  reveal: (player) => (player.revealed = !player.revealed),
  list: (player) => {
    player.playing = false;
    player.hooks.list();
  },
};
const KEYS = {
  " ": "play",
  Home: "first",
  End: "last",
  ArrowLeft: "back",
  ArrowRight: "forward",
  ArrowUp: "faster",
  ArrowDown: "slower",
  "+": "in",
  "=": "in",
  "-": "out",
  0: "fit",
  Escape: "unchoose",
};

function act(player, action, event) {
  ACTIONS[action](player, event);
  player.draw();
}

/** Handle a key, unless it belongs to the element that has the focus. */
function press(player, event) {
  const [target] = event.composedPath();
  const scrolls = target.matches(".lanes, .list") && ["ArrowUp", "ArrowDown"].includes(event.key);
  const owned = scrolls || target.matches(event.key === " " ? "input, button" : "input");
  if (!KEYS[event.key] || owned || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A held key would otherwise run the host's page at every step.
  player.quiet = event.repeat;
  act(player, KEYS[event.key], event);
  player.quiet = false;
}

function choose(player, key) {
  player.chosen = player.chosen === key ? null : key;
  player.root.querySelector(".lanes").scrollTop = 0;
  player.rest();
}

/** Where the pointer is on the stage, and what it points at in the lanes. */
function locate(player, event) {
  const stage = player.root.querySelector(".stage").getBoundingClientRect();
  const [x, y] = [event.clientX - stage.left, event.clientY - stage.top];
  const drawing = event.target.closest(".lanes svg");
  const pointed = drawing && pointedAt(player.scene, x, event.clientY - drawing.getBoundingClientRect().top);
  const changes = event.target.closest(".total") && pointedAtChanges(player.scene, x);
  return { x, y, width: stage.width, height: stage.height, lines: [], ...pointed, ...changes };
}

/** Move the current time with the pointer. The view holds still, until the pointer pushes past an edge. */
function drag(player, down) {
  const { root, data } = player;
  let { x } = locate(player, down);
  const follow = () => {
    if (!player.heldView) return;
    const { left, right, timeAt, view } = player.scene;
    const beyond = x - clamp(x, left, right);
    const room = beyond > 0 ? view.to < data.steps.tc[player.last] : view.from > data.steps.tc[0];
    if (beyond && room) {
      const shift = (clamp(beyond, -30, 30) / 2000) * (view.to - view.from);
      player.heldView = viewAround(data.axis, view.from + shift, 0, view.to - view.from);
    }
    const step = Math.min(player.last, countBelow(data.steps.tc, timeAt(clamp(x, left, right)) - data.axis.step / 2));
    if (step !== player.step || player.heldView !== view) player.seek(step);
  };
  const everyFrame = () => {
    follow();
    if (player.heldView) requestAnimationFrame(everyFrame);
  };
  const dragging = new AbortController();
  const release = () => {
    follow();
    dragging.abort();
    player.zoomed &&= player.heldView;
    player.heldView = null;
    player.rest();
  };
  root.setPointerCapture(down.pointerId);
  root.addEventListener("pointermove", (move) => (x = locate(player, move).x), { signal: dragging.signal });
  root.addEventListener("lostpointercapture", release, { signal: dragging.signal });
  Object.assign(player, { playing: false, heldView: player.scene.view });
  player.draw();
  everyFrame();
}

function hover(player, event) {
  const { x, y, width, height, lines } = locate(player, event);
  if (player.heldView || (!lines.length && !player.tip)) return;
  const side = x < width / 2 ? `left:${x + 12}px` : `right:${width - x + 12}px`;
  const level = y < height * 0.7 ? `top:${y + 14}px` : `bottom:${height - y + 14}px`;
  player.tip = lines.length ? { lines, place: `${side};${level}` } : null;
  player.draw();
}

function wheel(player, event) {
  const { left, right, timeAt } = player.scene;
  const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (!event.target.closest(".stage") || !(event.ctrlKey || sideways)) return;
  event.preventDefault();
  if (event.ctrlKey) player.zoom(Math.exp(-event.deltaY / 300), timeAt(locate(player, event).x));
  else player.pan((event.deltaX || event.deltaY) / (right - left));
}

function listen(player) {
  const on = (type, handler, options) => player.root.addEventListener(type, handler, options);
  on("keydown", (event) => press(player, event));
  on("pointermove", (event) => hover(player, event));
  on("pointerleave", (event) => hover(player, event));
  on("wheel", (event) => wheel(player, event), { passive: false });
  on("scroll", () => player.draw(), { capture: true });
  on("input", (event) => {
    player.search = event.target.value;
    player.draw();
  });
  on("click", (event) => {
    const { action, choose: key } = event.target.closest("button")?.dataset ?? {};
    if (action) act(player, action, event);
    if (key) choose(player, key);
  });
  on("pointerdown", (event) => {
    const { x, bar = null, variable, time = null } = locate(player, event);
    const onPlot = event.target.closest(".handle") || (event.target.closest(".stage svg") && x >= player.scene.left);
    if (event.button || !onPlot) return;
    if (player.options.marked && (bar ?? time) !== null) player.hooks.pick({ bar, variable, time });
    else drag(player, event);
  });
}
