
/** Where the overview has room beside the table. `page.css` has the same width. */
const isWide = matchMedia("(min-width: 1280px)");

function drawFilters(passing, shown) {
  if (byId("search").value !== view.q) byId("search").value = view.q;
  byId("hide-renames").checked = Boolean(view.renames);
  const hidden = passing("renames").length - shown.length;
  byId("shown").textContent = `${plain(shown.length)} of ${count(changes.length, "change")}`
    + (view.renames ? `; ${count(hidden, "change")} hidden that only rename${hidden === 1 ? "s" : ""}` : "");
  const picked = Object.keys(FILTERS).filter((name) => view[name] && FILTERS[name].label);
  fill(byId("narrowed"), picked.map((name) => picker({ [name]: view[name] }, { className: "chip" }, `${FILTERS[name].label(view[name])} ×`)));
}

function draw() {
  const passing = applyFilters(view);
  const shown = passing();
  keepingFocus(() => {
    drawHeadline(shown);
    drawFilters(passing, shown);
    drawClasses(passing("class"));
    drawChart(passing("size"));
    drawTargets(passing("generator", "target", "subtarget"));
    drawOpcodes(passing("came", "went"));
    drawTable(shown);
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
byId("hide-renames").onchange = ({ target }) => go({ renames: target.checked ? "hide" : "", open: view.open, page: view.page });
byId("clear").onclick = () => go(NO_FILTERS);
addEventListener("popstate", () => {
  [view, isTyping] = [readAddress(), false];
  draw();
});
isWide.onchange = placeOverview;
hasOneColumn.onchange = draw;

document.title = `${data.verdict} · recheck report`;
byId("range").textContent = `from ${data.from} to ${data.to}`;
fill(byId("errors"), data.errors.map((error) => make("li", {}, error)));
byId("results").hidden = !changes.length;
placeOverview();
draw();
// A link to a diff leads to that diff.
const linked = byId("rows").querySelector(`.change[data-key="${openIds().at(-1)}"]`);
linked?.focus();
linked?.scrollIntoView({ block: "center" });
