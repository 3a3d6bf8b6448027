
// Each `[data-list]` is one stop of the Tab key, and the arrows move among its `[data-key]` items.

const PAGE_KEY_STEP = 10;

/** Makes an element an item of its list. The key finds it again after a redraw. */
function listItem(key, element) {
  element.dataset.key = key;
  element.tabIndex = -1;
  return element;
}

const itemsOf = (list) => [...list.querySelectorAll("[data-key]")].filter((item) => item.offsetParent !== null);

function makeTabStop(list, item) {
  for (const other of list.querySelectorAll("[data-key][tabindex='0']")) other.tabIndex = -1;
  item.tabIndex = 0;
  list.lastKey = item.dataset.key;
}

/** Gives each list its stop, and puts the focus back where it was or else as near as can be. */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const focusedList = focused.closest("[data-list]");
  redraw();
  for (const list of document.querySelectorAll("[data-list]")) {
    const items = [...list.querySelectorAll("[data-key]")];
    const stop = items.find((item) => item.dataset.key === list.lastKey) ?? list.querySelector("[aria-pressed=true]") ?? items[0];
    if (stop) makeTabStop(list, stop);
  }
  if (focused !== document.body && focused.offsetParent === null) {
    (focusedList?.querySelector("[tabindex='0']") ?? byId("search")).focus({ preventScroll: true });
  }
}

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-key]")) makeTabStop(target.closest("[data-list]"), target);
});

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input[type=search]")) return;
  if (event.key === "/") {
    event.preventDefault();
    return byId("search").focus();
  }
  const list = event.target.closest("[data-list]");
  const step = {
    ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1,
    PageDown: PAGE_KEY_STEP, PageUp: -PAGE_KEY_STEP, End: Infinity, Home: -Infinity,
  }[event.key];
  if (!list || !step) return;
  const items = itemsOf(list);
  const at = items.findIndex((item) => item.tabIndex === 0);
  const next = items[Math.max(0, Math.min(items.length - 1, at + step))];
  // The browser scrolls then.
  if (/Up|Down/.test(event.key) && passesUnreadDiff(items[at], next, step)) return;
  event.preventDefault();
  next?.focus();
});
