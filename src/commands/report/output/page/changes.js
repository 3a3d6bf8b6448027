
// The report's changes, and which of them a view shows.

/** The chart's bars: the least growth of each, and its label. */
const BARS = [
  [-Infinity, "≤−50"], [-49, "−20"], [-19, "−10"], [-9, "−5"], [-4, "−2"], [-1, "−1"], [0, "0"],
  [1, "+1"], [2, "+2"], [5, "+5"], [10, "+10"], [20, "+20"], [50, "≥50"],
];

const data = JSON.parse(byId("data").textContent);
const classOrder = new Map(data.classes.map(([name], index) => [name, index]));
const classWords = new Map([...data.classes, ["other", "different"], ["comments", "comments only"], ["worse", "worse code"]]);

/** Worst first. A change's `id` is its place here. */
const changes = data.tests.flatMap(readTest);
changes.sort((a, b) => b.isRegression - a.isRegression || b.score - a.score || classOrder.get(a.kind) - classOrder.get(b.kind));
changes.forEach((change, index) => (change.id = index));

function readTest(test) {
  let index = 0;
  return test.units.flatMap(([name, noun, rows]) => {
    const unit = { test, name, noun };
    return rows.map((row) => readChange(row, unit, index++));
  });
}

/** Names the fields of `Row` in `html.rs`. `index` is the place of its diff among its test's. */
function readChange(row, unit, index) {
  const [line, prefix, generator, target, subtargets, kind, reasons, score, hasOtherInput, size, remarks, opcodes] = row;
  const growth = size ? size[2] - size[1] : 0;
  const countsInstructions = size?.[0] === "instructions";
  return {
    unit, index, line, prefix, generator, target, subtargets, kind, reasons, score, hasOtherInput, size, remarks, opcodes, growth,
    bar: countsInstructions ? BARS.findLastIndex(([least]) => growth >= least) : -1,
    share: size ? growth / Math.max(size[1], 1) : 0,
    isRegression: reasons.length > 0 || kind === "coverage-lost",
    id: 0,
    text: "",
  };
}

/** What a search looks through. */
function searchText(c) {
  return (c.text ||= [c.unit.name, c.unit.test.path, c.prefix, c.target, ...c.subtargets, ...c.remarks, ...c.opcodes.map(([opcode]) => opcode)].join(" ").toLowerCase());
}

function barLabel(bar) {
  const [least, most] = [BARS[bar]?.[0], (BARS[bar + 1]?.[0] ?? Infinity) - 1];
  if (least === undefined) return "no such size";
  if (least === -Infinity) return `${signed(most)} instructions or fewer`;
  if (most === Infinity) return `${signed(least)} instructions or more`;
  return least === most ? `${signed(least)} instruction${Math.abs(least) === 1 ? "" : "s"}` : `${signed(least)} to ${signed(most)} instructions`;
}

/** By their names in the address. Each turns its value into a test of a change, and may have words for it. */
const FILTERS = {
  q: {
    test(text) {
      const words = text.toLowerCase().split(/\s+/).filter(Boolean);
      return (c) => words.every((word) => searchText(c).includes(word));
    },
  },
  class: { test: (kind) => (kind === "worse" ? (c) => c.reasons.length > 0 : (c) => c.kind === kind) },
  renames: { test: () => (c) => c.kind !== "renamed" },
  size: { test: (bar) => (c) => c.bar === Number(bar), label: (bar) => barLabel(Number(bar)) },
  generator: { test: (name) => (c) => c.generator === name, label: String },
  target: { test: (name) => (c) => c.target === name, label: String },
  subtarget: { test: (name) => (c) => c.subtargets.includes(name), label: String },
  came: { test: (name) => (c) => c.opcodes.some(([own, n]) => own === name && n > 0), label: (name) => `${name} came` },
  went: { test: (name) => (c) => c.opcodes.some(([own, n]) => own === name && n < 0), label: (name) => `${name} went` },
};

/**
 * Tries the view's filters once. The result gives the changes that pass all but the named ones,
 * since a list of choices must show what each choice would leave.
 */
function applyFilters(view) {
  const active = Object.keys(FILTERS).filter((name) => view[name]);
  const failed = new Uint16Array(changes.length);
  active.forEach((name, bit) => {
    const passes = FILTERS[name].test(view[name]);
    for (const change of changes) if (!passes(change)) failed[change.id] |= 1 << bit;
  });
  return (...ignored) => {
    const mask = active.reduce((mask, name, bit) => (ignored.includes(name) ? mask : mask | (1 << bit)), 0);
    return changes.filter((change) => !(failed[change.id] & mask));
  };
}
