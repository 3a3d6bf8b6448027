// What the browser tests use to look at a report's page.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const textOf = (selector) => texts(selector)[0];
const names = () => texts(".change .name");
const focused = () => (document.activeElement.querySelector(".name") ?? document.activeElement).textContent;
const charted = () => all("#chart button").reduce((sum, bar) => sum + Number(bar.title.match(/(\d+) changes?$/)[1]), 0);

/** Waits until the page is loaded and drawn, with its diffs. */
async function settled() {
  do await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  while (document.readyState !== "complete" || document.querySelector("[aria-busy=true]"));
}

const back = () => new Promise((resolve) => (addEventListener("popstate", () => resolve(), { once: true }), history.back()));

function middleOf(selector, start) {
  const element = all(selector).find((e) => e.textContent.startsWith(start) || e.title.startsWith(start));
  element.scrollIntoView({ block: "center" });
  const box = element.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

/** The lowest contrast between any text and its background, as WCAG defines it. */
function lowestContrast() {
  const luminance = (colour) => {
    const [r, g, b] = colour.match(/[\d.]+/g).map((n) => n / 255).map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const contrast = (element, part) => {
    const [text, background] = [getComputedStyle(element, part).color, behind(element)].map(luminance);
    return Math.max(text / background, background / text);
  };
  const withText = all("body *").filter((e) => e.checkVisibility() && [...e.childNodes].some((node) => node.nodeType === Node.TEXT_NODE));
  return Math.min(contrast(all("#search")[0], "::placeholder"), ...withText.map((element) => contrast(element)));
}

/** The start of one element's text and the end of another's. */
function corners(from, to) {
  from.scrollIntoView({ block: "center" });
  const [first, last] = [from, to].map((element) => element.getBoundingClientRect());
  return [[first.left + 2, first.top + 4], [last.right - 4, last.bottom - 4]];
}

/** The name of the change whose row or diff is in the middle of the screen. */
function inView() {
  const row = document.elementFromPoint(300, innerHeight / 2).closest("tr");
  return (row.matches(".detail") ? row.previousElementSibling : row).querySelector(".name").textContent;
}

/** Waits for a scroll, and for the address to follow it. */
const rest = () => new Promise((resolve) => setTimeout(resolve, 600));

function isOnScreen(element) {
  const box = element.getBoundingClientRect();
  return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight;
}
