
// What is shown lives in the address, so that a link shows the same and Back undoes a step.

const VIEW_KEYS = [...Object.keys(FILTERS), "sort", "page", "open"];
const FIRST_VIEW = Object.fromEntries(VIEW_KEYS.map((name) => [name, ""]));

/** A string for each of `VIEW_KEYS`, which is empty by default. */
let view = readAddress();

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(VIEW_KEYS.map((key) => [key, given.get(key) ?? ""]));
}

/** Changes the view as a new step or, with `amends`, as part of the last one. */
function setView(update, amends) {
  view = { ...view, ...update };
  const hash = `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
  try {
    history[amends ? "replaceState" : "pushState"](null, "", location.href.split("#")[0] + hash);
  } catch {
    // A viewer that shows the page in a sandbox may forbid this. Only links are lost.
  }
}

/** Shows other rows, from the first and with none open. */
function go(update, amends) {
  setView({ page: "", open: "", ...update }, amends);
  draw();
}

/** The open changes. The last is the one that is being read. */
const openKeys = () => view.open.split(".").filter(Boolean);

/** A button that sets these filters, or lifts them if they are set. */
function picker(filters, properties, ...children) {
  const entries = Object.entries(filters);
  const isPicked = entries.every(([name, value]) => view[name] === value);
  const onclick = () => go(isPicked ? Object.fromEntries(entries.map(([name]) => [name, ""])) : filters);
  const button = listItem(JSON.stringify(filters), make("button", { ...properties, onclick }, ...children));
  button.setAttribute("aria-pressed", isPicked);
  return button;
}
