// The player's mount in Streamlit, which calls this again whenever the data or the theme changes.

const mounted = new WeakMap();

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  if (!mounted.has(parentElement)) mounted.set(parentElement, mount(parentElement));
  const { player, unmount } = mounted.get(parentElement);
  // A trigger is lost if the next click stops its run, so the step is a state, which every later run receives.
  const rest = () => setStateValue("place", { visit: player.options.visit, step: player.step });
  const ask = (asked) => {
    rest();
    setTriggerValue("asked", asked);
  };
  player.hooks = data.options.reports ? { rest, list: () => ask({ explain: true }), pick: ask } : {};
  player.load(data.timeline, data.options);
  return unmount;
}

/** A player that knows how much of the page lies above it, and takes the keys that nothing else has. */
function mount(parentElement) {
  const player = new Player(parentElement);
  const main = document.querySelector("[data-testid=stMain]");
  const above = () => player.root.getBoundingClientRect().top + main.scrollTop;
  const layout = new ResizeObserver(() =>
    requestAnimationFrame(() => player.root.style.setProperty("--above", `${above()}px`)),
  );
  layout.observe(main.firstElementChild);

  const pressAnywhere = (event) => event.target.matches("body, [data-testid=stMain]") && press(player, event);
  const tell = () => player.tell();
  document.addEventListener("keydown", pressAnywhere);
  document.addEventListener("keyup", tell);
  const unmount = () => {
    document.removeEventListener("keydown", pressAnywhere);
    document.removeEventListener("keyup", tell);
    layout.disconnect();
    player.close();
  };
  return { player, unmount };
}
