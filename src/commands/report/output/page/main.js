
const ROWS_AT_ONCE = 100;
const OPCODES_EACH_WAY = 40;
/** The chart's bars: the least growth of each, and its label. */
const BARS = [
  [-Infinity, "≤−50"], [-49, "−20"], [-19, "−10"], [-9, "−5"], [-4, "−2"], [-1, "−1"], [0, "0"],
  [1, "+1"], [2, "+2"], [5, "+5"], [10, "+10"], [20, "+20"], [50, "≥+50"],
];

const data = JSON.parse(byId("data").textContent);
const classWords = new Map(data.classes);
const classOrder = new Map(data.classes.map(([name], index) => [name, index]));
const changes = data.tests.flatMap(readRows);
changes.sort((a, b) => b.isWorse - a.isWorse || b.regressionScore - a.regressionScore || classOrder.get(a.kind) - classOrder.get(b.kind));
changes.forEach((change, index) => (change.rank = index));

/** Names the fields of `Row` in `html.rs`. */
function readRows(test) {
  return test.rows.map((row, index) => {
    const [name, line, prefix, target, subtargets, kind, isWorse, regressionScore, sizes, remarks, opcodes] = row;
    const growth = sizes ? sizes[1] - sizes[0] : 0;
    const bar = sizes ? BARS.findLastIndex(([least]) => growth >= least) : -1;
    const share = sizes ? growth / Math.max(sizes[0], 1) : 0;
    return { test, index, name, line, prefix, target, subtargets, kind, isWorse, regressionScore, sizes, remarks, opcodes, growth, bar, share };
  });
}

const shortWords = (kind) => (kind === "other" ? "same size" : classWords.get(kind).replace(/^in /, ""));
const fileName = (c) => c.test.path.split("/").slice(-2).join("/");
function percent({ growth, share }) {
  if (share >= 9) return `×${Math.round(share + 1)}`;
  return growth ? `${signed(Number((share * 100).toFixed(Math.abs(share) < 0.1 ? 1 : 0)))}%` : "";
}

/** Each has the key that it sorts by, and the text and style of its cells. */
const COLUMNS = [
  { title: "Worst first", width: "128px", key: (c) => c.rank, text: (c) => shortWords(c.kind), tone: (c) => (c.isWorse ? "worse" : "") },
  { title: "Function", style: "code", key: (c) => c.name },
  { title: "Instructions", width: "130px", style: "number", descends: true, key: (c) => c.sizes?.[1] ?? 0, text: (c) => c.sizes?.map(plain).join(" → ") ?? "" },
  { title: "Δ", width: "68px", style: "number", descends: true, key: (c) => c.growth, text: (c) => (c.growth ? signed(c.growth) : ""), tone: (c) => tone(c.growth) },
  { title: "%", width: "72px", style: "number", descends: true, key: (c) => c.share, text: percent, tone: (c) => tone(c.growth) },
  { title: "Also", descends: true, key: (c) => c.remarks.join(", ") },
  { title: "Prefix", width: "11%", style: "code", key: (c) => c.prefix },
  { title: "Test", style: "faint", key: (c) => c.test.path, text: fileName },
];

const ALL = { label: "all", accepts: () => true };
const ofClass = ([name]) => ({ label: shortWords(name), accepts: (c) => c.kind === name });
const [LOST, ...OTHER_CLASSES] = data.classes.map(ofClass);
const KINDS = [
  { label: "worse code", style: "worse", accepts: (c) => c.isWorse && !LOST.accepts(c) },
  { ...LOST, style: "worse" },
  ALL,
  ...OTHER_CLASSES,
];

const view = {
  kind: KINDS.find((kind) => changes.some(kind.accepts)) ?? ALL,
  /** What was picked in each part of the overview: `{label, accepts}` by the part's name. */
  picks: new Map(),
  column: COLUMNS[0],
  descends: false,
  matches: [],
  drawn: 0,
};

function toggle(isPressed, properties, ...children) {
  const button = make("button", properties, ...children);
  button.setAttribute("aria-pressed", isPressed);
  return button;
}

/** A button of the overview that narrows the table. */
function picker(part, pick, properties, ...children) {
  const isPicked = view.picks.get(part)?.label === pick.label;
  const onclick = () => {
    if (isPicked) view.picks.delete(part);
    else view.picks.set(part, pick);
    refresh();
  };
  return toggle(isPicked, { ...properties, title: pick.label, onclick }, ...children);
}

function drawChart(shown) {
  const counts = BARS.map(() => 0);
  for (const { bar } of shown) if (bar >= 0) counts[bar]++;
  // Changes of size are what matters, so they set the scale and the middle bar may be cut short.
  const tallest = Math.max(1, ...counts.filter((_, at) => BARS[at][0] !== 0));
  fill(byId("chart"), BARS.map(([least, tick], at) => {
    const most = (BARS[at + 1]?.[0] ?? Infinity) - 1;
    const range = Number.isFinite(least + most) && least !== most ? `${signed(least)} to ${signed(most)}` : tick;
    const bar = make("span", { className: counts[at] > tallest ? "bar cut" : "bar" });
    bar.style.height = `${Math.ceil(100 * Math.min(1, counts[at] / tallest))}px`;
    const pick = { label: `size ${range}`, accepts: (c) => c.bar === at };
    return picker("size", pick, { className: tone(least) }, counts[at] ? plain(counts[at]) : "", bar, make("span", { className: "tick" }, tick));
  }));
}

function drawTargets() {
  const worstFirst = (totals) => Object.entries(totals).sort(([, a], [, b]) => b.regressions - a.regressions || b.changed - a.changed);
  const growth = ({ before, after }) => make("td", { className: `number ${tone(after - before)}` }, signed(after - before));
  const row = (className, name, pick, totals) => make("tr", { className },
    make("td", {}, picker("target", pick, { className: "clip" }, name)),
    make("td", { className: "number" }, plain(totals.changed)),
    make("td", { className: `number ${tone(totals.regressions)}` }, plain(totals.regressions)),
    growth(totals.instructions), growth(totals.spills_and_reloads));
  const targets = worstFirst(data.targets);
  const target = view.picks.get("target")?.target ?? targets[0]?.[0];
  fill(byId("targets"), [
    ...targets.map(([name, totals]) => row("target", name, { target: name, label: name, accepts: (c) => c.target === name }, totals)),
    ...worstFirst(data.targets[target]?.subtargets ?? {}).map(([name, totals]) => {
      const label = `${target} ${name}`;
      const accepts = (c) => c.target === target && c.subtargets.includes(name);
      return row("subtarget", label, { target, label, accepts }, totals);
    }),
  ]);
}

function drawOpcodes(shown) {
  const sums = new Map();
  for (const change of shown) {
    if (change.remarks.includes("IR changed")) continue;
    for (const [opcode, growth] of change.opcodes) sums.set(opcode, (sums.get(opcode) ?? 0) + growth);
  }
  for (const [id, sign] of [["came", 1], ["went", -1]]) {
    const moved = [...sums].filter(([, n]) => n * sign > 0).sort((a, b) => (b[1] - a[1]) * sign);
    fill(byId(id), moved.slice(0, OPCODES_EACH_WAY).map(([opcode, n]) => {
      const pick = { label: `${opcode} ${id}`, accepts: (c) => c.opcodes.some(([own, m]) => own === opcode && m * sign > 0) };
      return picker("opcode", pick, { className: "code" }, make("span", { className: "clip" }, opcode), make("span", { className: tone(n) }, signed(n)));
    }));
  }
}

function drawControls(shown) {
  fill(byId("classes"), KINDS.flatMap((kind) => {
    const count = shown.filter(kind.accepts).length;
    const onclick = () => { view.kind = kind; refresh(); };
    return count || kind === view.kind ? [toggle(kind === view.kind, { onclick, className: kind.style ?? "" }, `${kind.label} ${plain(count)}`)] : [];
  }));
  fill(byId("narrowed"), [...view.picks].map(([part, pick]) => picker(part, pick, {}, `${pick.label} ×`)));
  fill(byId("columns"), COLUMNS.map((column) => {
    const onclick = () => {
      view.descends = column === view.column ? !view.descends : Boolean(column.descends);
      view.column = column;
      refresh();
    };
    const header = make("th", { className: column.style?.includes("number") ? "number" : "" }, make("button", { onclick }, column.title));
    header.style.width = column.width ?? "";
    if (column === view.column) header.setAttribute("aria-sort", view.descends ? "descending" : "ascending");
    return header;
  }));
}

async function drawDetail(detail) {
  const { test, index, line, subtargets, remarks, opcodes } = detail.change;
  const diff = (await (test.unpacked ??= unpack(test.diffs)))[index];
  const about = [line ? `${test.path}:${line}` : test.path, subtargets.join(", "), ...remarks];
  const moved = opcodes.toSorted((a, b) => b[1] - a[1]).map(([opcode, n]) => make("span", { className: tone(n) }, `${opcode} ${signed(n)}`));
  detail.replaceChildren(make("td", { colSpan: COLUMNS.length },
    make("p", { className: "faint" }, about.join(" · ")),
    fill(make("p", { className: "moved code" }), moved.flatMap((span) => [span, " "])),
    drawDiff(diff, byId("hide-renames").checked)));
}

function drawChange(change) {
  const row = make("tr", { className: "change", tabIndex: 0 }, ...COLUMNS.map((column) => {
    const text = (column.text ?? column.key)(change);
    return make("td", { className: `clip ${column.style ?? ""} ${column.tone?.(change) ?? ""}`, title: text }, text);
  }));
  const detail = make("tr", { className: "detail", change });
  row.setAttribute("aria-expanded", false);
  row.onclick = () => {
    row.setAttribute("aria-expanded", !detail.isConnected);
    if (detail.isConnected) return detail.remove();
    row.after(detail);
    return drawDetail(detail);
  };
  row.onkeydown = (event) => { if (event.key === "Enter") row.click(); };
  return row;
}

function drawMore() {
  byId("rows").append(...view.matches.slice(view.drawn, (view.drawn += ROWS_AT_ONCE)).map(drawChange));
  byId("more").hidden = view.drawn >= view.matches.length;
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const haystack = (c) => (c.text ??= [c.name, c.test.path, c.prefix, ...c.subtargets, ...c.remarks].join(" ").toLowerCase());
  const found = changes.filter((c) => words.every((word) => haystack(c).includes(word)));
  // Each part of the overview shows what is left by the picks in the others.
  const leftBy = (ignored) => {
    const picks = [...view.picks].filter(([part]) => part !== ignored);
    return found.filter((c) => picks.every(([, pick]) => pick.accepts(c)));
  };
  const shown = leftBy();
  drawChart(leftBy("size"));
  drawTargets();
  drawOpcodes(leftBy("opcode"));
  drawControls(shown);

  // A pick such as "10 instructions fewer" would otherwise show an empty table.
  const matches = shown.filter(view.kind.accepts);
  if (!matches.length && shown.length && view.kind !== ALL) {
    view.kind = ALL;
    return refresh();
  }
  const keyed = matches.map((change) => [view.column.key(change), change]);
  keyed.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0) * (view.descends ? -1 : 1));
  view.matches = keyed.map(([, change]) => change);
  view.drawn = 0;
  byId("shown").textContent = `${plain(matches.length)} of ${plain(changes.length)} changes, by function and RUN line`;
  byId("rows").replaceChildren();
  drawMore();
}

document.title = `${data.verdict} · recheck report`;
byId("verdict").textContent = data.verdict;
byId("verdict").className = changes.some((c) => c.isWorse) || data.errors.length ? "worse" : "better";
byId("range").textContent = `from ${data.from} to ${data.to}`;
byId("facts").textContent = data.facts.join(" ");
fill(byId("errors"), data.errors.map((error) => make("li", {}, error)));
byId("search").oninput = refresh;
byId("more").onclick = drawMore;
byId("hide-renames").onchange = () => Promise.all([...document.querySelectorAll(".detail")].map(drawDetail));
refresh();
