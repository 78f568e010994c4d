// The player's state, and one frame drawn from it.

const STEPS_PER_SECOND = 5;
const LANE_HEIGHT = { least: 15, scrolling: 21, most: 52 };

class Player {
  /** `hooks` may have `rest()` (paused or released), `pick(bar)` and `list()`. */
  constructor(parent, hooks = {}) {
    this.root = parent.appendChild(document.createElement("div"));
    Object.assign(this.root, { className: "player", tabIndex: 0, ariaLabel: "Timeline player", role: "group" });
    Object.assign(this, { hooks, speed: SPEEDS.indexOf(1), playing: false, size: [0, 0, 0] });
    Object.assign(this, { detailed: false, lower: "points" });
    this.resizing = new ResizeObserver(() => requestAnimationFrame(() => this.measure()));
    listen(this);
  }

  /** Show a timeline. The place and the zoom are kept for as long as `options.visit` stays the same. */
  load(data, options) {
    const arriving = !this.data || options.visit !== this.options.visit;
    Object.assign(this, { data, options, revealed: Boolean(options.revealed) });
    this.root.style.setProperty("--height", options.height);
    if (arriving)
      Object.assign(this, {
        step: options.step ?? 0,
        zoomed: null,
        chosen: data.marked ? MARKED : null,
        search: "",
        tip: null,
        playing: false,
      });
    this.draw();
    this.measure();
    for (const part of this.root.querySelectorAll(".stage, .lanes")) this.resizing.observe(part);
    this.scrollToMarked();
    if (!arriving) return;
    this.told = this.step;
    this.root.querySelector(".search").value = "";
    if (options.autoplay) this.play();
  }

  /** Bring the first outlined lane into sight. */
  scrollToMarked() {
    const { lanes, laneHeight, lanesHeight, scrolled, highlighted } = this.scene;
    const top = laneHeight * lanes.findIndex((lane) => lane.bars.some((bar) => highlighted.has(bar)));
    const hidden = top < scrolled || top + laneHeight > scrolled + lanesHeight;
    if (top >= 0 && hidden) this.root.querySelector(".lanes").scrollTop = top - lanesHeight / 2;
  }

  close() {
    this.playing = false;
    this.resizing.disconnect();
  }

  measure() {
    const [stage, lanes] = this.root.querySelectorAll(".stage, .lanes");
    this.size = [stage.clientWidth, stage.clientHeight, lanes.clientHeight];
    this.draw();
  }

  get last() {
    return this.data.steps.tc.length - 1;
  }

  seek(step) {
    this.step = clamp(step, 0, this.last);
    const tc = this.data.steps.tc[this.step];
    const { from, to } = this.zoomed ?? {};
    if (this.zoomed && !this.heldView && (tc < from || tc > to - 0.1 * (to - from))) {
      this.zoomed = viewAround(this.data.axis, tc, 0.5, to - from);
    }
    this.tip = null;
    this.draw();
  }

  play() {
    if (this.step === this.last) this.step = 0;
    const run = (this.playing = {});
    let [previous, due] = [performance.now(), 0];
    const frame = (now) => {
      if (this.playing !== run) return;
      // A tab that was hidden resumes where it was.
      due += (clamp(now - previous, 0, 250) / 1000) * STEPS_PER_SECOND * SPEEDS[this.speed];
      previous = now;
      if (due >= 1) this.seek(this.step + Math.floor(due));
      due %= 1;
      this.step === this.last ? this.rest() : requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
    this.draw();
  }

  /** Stop, and tell the host where. */
  rest(step = this.step) {
    this.playing = false;
    this.seek(step);
    if (!this.quiet) this.tell();
  }

  tell() {
    if (this.playing || this.told === this.step) return;
    this.told = this.step;
    this.hooks.rest?.();
  }

  zoom(factor, time = this.scene.tc) {
    const { axis } = this.data;
    const { from, to } = this.scene.view;
    const widest = 3 * Math.max(axis.span, this.scene.until - axis.first);
    const span = clamp((to - from) / factor, 6 * axis.step, widest);
    this.zoomed = viewAround(axis, time, clamp((time - from) / (to - from), 0, 0.85), span);
    this.draw();
  }

  pan(share) {
    const { from, to } = this.scene.view;
    this.zoomed = viewAround(this.data.axis, Math.min(from + share * (to - from), this.scene.until), 0, to - from);
    this.draw();
  }

  /** Everything that the drawing functions need to know about this frame. */
  compose() {
    const { data, step, revealed, chosen, options } = this;
    const [width, , lanesHeight] = this.size;
    const tc = data.steps.tc[step];
    const view = this.heldView ?? this.zoomed ?? fittedView(data, tc, revealed);
    const longest = data.lanes.reduce((most, { name, cuts }) => Math.max(most, name.length + (cuts.length ? 8 : 0)), 0);
    const left = Math.round(clamp(longest * 6.6 + 22, data.forecast ? 124 : 0, Math.max(124, width * 0.22)));
    const right = Math.max(left + 50, width - 18);
    const perPixel = (view.to - view.from) / (right - left);
    const lastStep = revealed ? this.last : step;
    const until = data.steps.tc[lastStep];
    const picked = chosenBars(data, step, chosen);
    const held = heldLines(data, step);
    const chosenLanes = [
      ...picked.map((bar) => data.lanes[data.symbols[data.bars.symbol[bar]].lane].name),
      ...held.flatMap(({ key, stretches }) => (key === chosen ? stretches.map(({ lane }) => lane) : [])),
    ];
    const lanes = listedLanes(data, until, this.search, chosenLanes);
    // With a card, its lines are what is outlined.
    const reasons = options.reasons === false || data.card ? [] : data.reasons[step];
    return {
      ...{
        data,
        step,
        tc,
        lastStep,
        until,
        revealed,
        chosen,
        view,
        left,
        right,
        lanes,
        lanesHeight,
        held,
        chosenLanes,
      },
      ...{
        playing: this.playing,
        speed: this.speed,
        detailed: this.detailed,
        canReveal: options.canReveal,
        canListAll: Boolean(this.hooks.list),
      },
      x: (time) => left + (time - view.from) / perPixel,
      timeAt: (x) => view.from + (x - left) * perPixel,
      ticks: ticksOf(data.axis, view, 64 * perPixel),
      laneHeight: clamp(
        Math.floor(lanesHeight / (lanes.length || 1)),
        LANE_HEIGHT[data.many_lanes ? "scrolling" : "least"],
        LANE_HEIGHT.most,
      ),
      scrolled: this.root.querySelector(".lanes")?.scrollTop ?? 0,
      outlined: new Set(picked.length ? [] : reasons.flatMap(({ bars }) => bars)),
      highlighted: new Set(options.marked ?? (picked.length ? picked : reasons[0]?.bars)),
    };
  }

  /** The curves take what few lanes leave over, and give way before the lanes must scroll. */
  curvesHeight(lanes) {
    const usual = clamp(this.size[1] * 0.35, 160, 300);
    if (this.data.many_lanes) return Math.round(usual);
    const leftBy = (laneHeight) => this.size[1] - AXIS_HEIGHT - lanes * laneHeight - 4;
    return Math.round(Math.max(130, clamp(usual, leftBy(LANE_HEIGHT.most), leftBy(LANE_HEIGHT.least))));
  }

  draw() {
    const scene = (this.scene = this.compose());
    const curvesHeight = this.curvesHeight(scene.lanes.length);
    const lowerHeight = Math.round(clamp(curvesHeight * 0.36, 54, 110));
    const lower = this.data.card ? this.lower : "time";
    const search = {
      class: "search",
      type: "search",
      placeholder: "Find a lane",
      "aria-label": "Find a lane",
    };
    const stage = node(
      "div",
      { class: "stage" },
      drawAxis(scene),
      node("input", { ...search, hidden: !this.data.many_lanes, style: `width:${scene.left - 20}px` }),
      node("div", { class: "lanes" }, drawLanes(scene)),
      drawOverlay(scene),
      this.data.forecast && [
        drawProbability(scene, curvesHeight - lowerHeight),
        lower === "time" ? drawTime(scene, lowerHeight) : drawPointsChart(scene, lowerHeight),
      ],
      this.data.card && drawChartChoice(lower, lowerHeight),
      this.tip &&
        node(
          "div",
          { class: "tip", role: "tooltip", style: this.tip.place },
          this.tip.lines.map((line) => node("div", {}, line)),
        ),
    );
    const side =
      this.options.reasons !== false && node("div", { class: "side" }, drawReasons(scene), drawOutlook(scene));
    const body = node("div", { class: "body" }, stage, side);
    patch(this.root, [node("div", { class: "frame" }, drawCautions(scene), drawHead(scene), body)]);
  }
}
