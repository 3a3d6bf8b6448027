
// The report's changes.

/** The least growth of each of the chart's bars. */
const BARS = [-Infinity, -49, -19, -9, -4, -1, 0, 1, 2, 5, 10, 20, 50];

const data = JSON.parse(byId("data").textContent);
const classOrder = new Map(data.classes.map(([name], index) => [name, index]));
const classWords = new Map([
  ...data.classes, ["other", "different"], ["comments", "comments only"], ["worse", "worse code"], ["edits", "hand-written edits"],
]);

const byKey = new Map();
/** Worst first. A change's `rank` is its place here. */
const changes = data.tests.flatMap(readTest);
changes.sort((a, b) => b.isRegression - a.isRegression || b.score - a.score || classOrder.get(a.kind) - classOrder.get(b.kind));
changes.forEach((change, index) => (change.rank = index));

/** How long the folder is that all paths start with. Their last folder stays. */
const sharedFolder = data.tests.map(({ path }) => path.replace(/[^/]*\/?[^/]*$/, "")).reduce((shared, folder) => {
  while (!folder.startsWith(shared)) shared = shared.replace(/[^/]*\/$/, "");
  return shared;
}, data.tests[0]?.path.replace(/[^/]*$/, "") ?? "").length;
const shortPath = (path) => path.slice(sharedFolder);

function readTest(test) {
  test.changes = [];
  for (const [name, noun, rows] of test.units) {
    const unit = { test, name, noun };
    for (const row of rows) test.changes.push(readChange(row, unit, test.changes.length));
  }
  return test.changes;
}

/** Names the fields of `Row` in `html.rs`. `index` is the place of its diff among its test's. */
function readChange(row, unit, index) {
  const [[firstLine, lastLine], prefix, generator, target, subtargets, kind, reasons, score, hasOtherInput, size, remarks, opcodes, edits] = row;
  const growth = size ? size[2] - size[1] : 0;
  const countsInstructions = size?.[0] === "instructions";
  // A directive that is gone has only its old line.
  const editedLines = edits.map(([[before, after]]) => after ?? before);
  const change = {
    unit, index, prefix, generator, target, subtargets, kind, reasons, score, hasOtherInput, size, remarks, opcodes, edits, growth,
    line: editedLines[0] ?? firstLine,
    isAt: (line) => (edits.length ? editedLines.includes(line) : line >= firstLine && line <= (lastLine ?? firstLine)),
    bar: countsInstructions ? BARS.findLastIndex((least) => growth >= least) : -1,
    share: size ? growth / Math.max(size[1], 1) : 0,
    isRegression: reasons.length > 0 || kind === "coverage-lost",
    key: keyFor([unit.test.path, unit.noun, unit.name, prefix, ...subtargets].join("\n")),
    rank: 0,
    text: "",
  };
  byKey.set(change.key, change);
  return change;
}

/** What names a change in a link. It depends on where the change is, so it outlasts the page. */
function keyFor(place) {
  let [high, low] = [0x811c9dc5, 0x1b873593];
  for (let at = 0; at < place.length; at++) {
    high = Math.imul(high ^ place.charCodeAt(at), 0x01000193);
    low = Math.imul(low ^ (high >>> 13), 0x5bd1e995);
  }
  const key = (high >>> 0).toString(36) + (low >>> 12).toString(36);
  let repeat = 0;
  while (byKey.has(repeat ? `${key}-${repeat}` : key)) repeat++;
  return repeat ? `${key}-${repeat}` : key;
}

/** The growth that a bar stands for, such as "+5 to +9". */
function barRange(bar) {
  const [least, most] = [BARS[bar], (BARS[bar + 1] ?? Infinity) - 1];
  if (least === undefined) return "no such number of";
  if (least === -Infinity) return `≤ ${signed(most)}`;
  if (most === Infinity) return `≥ ${signed(least)}`;
  return least === most ? signed(least) : `${signed(least)} to ${signed(most)}`;
}

const barLabel = (bar) => `${barRange(bar)} instruction${Math.abs(BARS[bar]) === 1 ? "" : "s"}`;
