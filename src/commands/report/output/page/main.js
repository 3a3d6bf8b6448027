
/** Where the overview has room beside the table. `page.css` has the same width. */
const isWide = matchMedia("(min-width: 1280px)");

function drawFilters(passing, shown) {
  if (byId("search").value !== view.q) byId("search").value = view.q;
  byId("hide-renames").checked = Boolean(view.renames);
  byId("reset").hidden = VIEW_KEYS.every((name) => !view[name] || name === "open" || name === "page");
  const hidden = passing("renames").length - shown.length;
  byId("shown").textContent = `${plain(shown.length)} of ${count(changes.length, "change")}`
    + (view.renames ? `; ${count(hidden, "change")} hidden that only rename${hidden === 1 ? "s" : ""}` : "");
  const picked = Object.keys(FILTERS).filter((name) => view[name] && FILTERS[name].label);
  fill(byId("narrowed"), picked.map((name) => picker({ [name]: view[name] }, { className: "chip" }, `${FILTERS[name].label(view[name])} ×`)));
}

function draw() {
  if (view.q) searchDiffsToo(draw);
  const passing = applyFilters();
  const shown = passing();
  byId("gone").hidden = true;
  keepingFocus(() => {
    drawHeadline(shown);
    drawFilters(passing, shown);
    drawClasses(passing("class"));
    drawChart(passing("size"));
    drawTargets(passing("generator", "target", "subtarget"));
    drawOpcodes(passing("came", "went"));
    drawLostCoverage(folded(shown));
    drawTable(listed(shown));
  });
}

/** The overview stands beside the table or, folded, above it. Tab meets it where the eye does. */
function placeOverview() {
  const overview = byId("overview");
  overview.open = isWide.matches;
  overview.hidden = !changes.length;
  byId("results")[isWide.matches ? "after" : "before"](overview);
}

// All that is typed into the search at one go is one step.
let isTyping = false;
byId("search").oninput = ({ target }) => {
  go({ q: target.value }, isTyping);
  isTyping = true;
};
// The time before the first letter is not noticed.
byId("search").onfocus = () => setTimeout(() => changes.forEach(searchText));
byId("search").onblur = () => (isTyping = false);
byId("hide-renames").onchange = ({ target }) => {
  setView({ renames: target.checked ? "hide" : "" });
  drawAndReveal();
};
byId("reset").onclick = byId("clear").onclick = () => go(FIRST_VIEW);
history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  [view, isTyping] = [readAddress(), false];
  drawAndReveal();
});
isWide.onchange = placeOverview;
hasOneColumn.onchange = draw;

document.title = `${data.verdict} · recheck report`;
byId("range").textContent = `from ${data.from} to ${data.to}`;
fill(byId("errors"), data.errors.map((error) => make("li", {}, error)));
// A long list would push the worst code off the first screen.
Object.assign(byId("uncompared"), { hidden: !data.errors.length, open: data.errors.length <= 3 });
byId("results").hidden = !changes.length;
placeOverview();
drawAndReveal().then((row) => row?.focus({ preventScroll: true }));
