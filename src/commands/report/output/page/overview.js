
// The headline, the classes and the three panels. All of them follow the filters.

const OPCODES_EACH_WAY = 40;
const MAX_SUBTARGETS = 60;

/** "3 functions and 1 statement in 2 tests", for the units that have one of these changes. */
function describeUnits(some) {
  const units = new Set(some.map((c) => c.unit));
  const counts = tally(units, (unit) => unit.noun);
  const parts = data.nouns.filter(([noun]) => counts.has(noun)).map(([noun, word]) => count(counts.get(noun), word));
  const nouns = [parts.slice(0, -1).join(", "), parts.at(-1)].filter(Boolean).join(" and ");
  return `${nouns} in ${count(tally(units, (unit) => unit.test).size, "test")}`;
}

function drawHeadline(shown) {
  const worse = shown.filter((c) => c.reasons.length > 0);
  const findings = [[worse, "got worse"], [shown.filter((c) => c.kind === "coverage-lost"), "lost coverage"]]
    .filter(([some]) => some.length > 0)
    .map(([some, what]) => `${describeUnits(some)} ${what}`);
  const isAll = shown.length === changes.length;
  const allClear = isAll ? data.verdict : shown.length ? "Nothing that is shown got worse" : "Nothing matches the filters";
  byId("verdict").textContent = findings.join(", and ") || allClear;
  byId("verdict").className = findings.length || (isAll && data.errors.length) ? "worse" : isAll ? "better" : "";

  const unitsWith = (reason) => new Set(worse.filter((c) => c.reasons.includes(reason)).map((c) => c.unit)).size;
  const reasons = data.reasons.map(([reason, words]) => [unitsWith(reason), words]).filter(([n]) => n > 0);
  byId("facts").textContent = [
    reasons.length && `Of those that got worse: ${reasons.map(([n, words]) => `${plain(n)} ${words}`).join(", ")}.`,
    shown.length && `${isAll ? "In all," : "The filters leave"} ${count(shown.length, "change")} to ${describeUnits(shown)}.`,
    ...data.remarks,
  ].filter(Boolean).join(" ");
}

function drawClasses(candidates) {
  const counts = tally(candidates, (c) => c.kind).set("", candidates.length);
  CLASS_TESTS.forEach((passes, kind) => counts.set(kind, candidates.filter(passes).length));
  const kinds = new Set(["", ...CLASS_TESTS.keys(), ...classOrder.keys(), view.class]);
  fill(byId("classes"), [...kinds].filter((kind) => !kind || counts.get(kind) || kind === view.class).map((kind) => {
    const className = kind === "worse" || kind === "coverage-lost" ? "chip worse" : "chip";
    const words = kind ? classWords.get(kind) ?? kind : "all changes";
    return picker({ class: kind }, { className }, `${words} ${plain(counts.get(kind) ?? 0)}`);
  }));
}

function drawChart(candidates) {
  const counts = tally(candidates, (c) => c.bar);
  // Changes of size are what matters, so they set the scale and the middle bar may be cut short.
  const longest = Math.max(1, ...BARS.map((least, at) => (least === 0 ? 0 : counts.get(at) ?? 0)));
  fill(byId("chart"), BARS.map((least, at) => {
    const n = counts.get(at) ?? 0;
    const bar = make("span", { className: n > longest ? "bar cut" : "bar" });
    bar.style.width = `${Math.ceil(100 * Math.min(1, n / longest))}%`;
    const title = `${barLabel(at)}: ${count(n, "change")}`;
    return picker({ size: String(at) }, { className: tone(least), title, ariaLabel: title },
      make("span", { className: "tick" }, barRange(at)), bar, make("span", { className: "number" }, n ? plain(n) : ""));
  }));
  const others = counts.get(-1);
  byId("uncharted").textContent = others ? `and ${count(others, "change")} without a count of instructions` : "";
}

/** For each name that `namesOf` gives some change, `[name, totals]`, with the most regressions first. */
function totalsBy(some, namesOf) {
  const all = new Map();
  for (const change of some) {
    for (const name of namesOf(change)) {
      if (!all.has(name)) all.set(name, { changes: 0, worse: 0, growth: undefined });
      const totals = all.get(name);
      totals.changes++;
      totals.worse += change.isRegression;
      if (change.bar >= 0 && !change.hasOtherInput) totals.growth = (totals.growth ?? 0) + change.growth;
    }
  }
  return [...all].sort(([, a], [, b]) => b.worse - a.worse || b.changes - a.changes);
}

function drawTargets(candidates) {
  const row = (className, filters) => ([name, totals]) => make("tr", { className },
    make("td", {}, picker({ generator: "", target: "", subtarget: "", ...filters(name) }, {}, name)),
    make("td", { className: "number" }, plain(totals.changes)),
    make("td", { className: `number ${tone(totals.worse)}` }, plain(totals.worse)),
    make("td", { className: `number ${tone(totals.growth)}` }, totals.growth === undefined ? "" : signed(totals.growth)));
  const targets = totalsBy(candidates, (c) => (c.target ? [c.target] : []));
  const unfolded = view.target || (targets.length === 1 && targets[0][0]);
  const subtargets = (target) => totalsBy(candidates, (c) => (c.target === target ? c.subtargets : []))
    .slice(0, MAX_SUBTARGETS).map(row("subtarget", (subtarget) => ({ target, subtarget })));
  fill(byId("targets"), [
    ...totalsBy(candidates, (c) => [c.generator]).map(row("generator", (generator) => ({ generator }))),
    ...targets.flatMap((entry) => [row("target", (target) => ({ target }))(entry), ...(entry[0] === unfolded ? subtargets(unfolded) : [])]),
  ]);
}

function drawOpcodes(candidates) {
  const sums = new Map();
  for (const change of candidates) {
    if (change.hasOtherInput) continue;
    for (const [opcode, growth] of change.opcodes) sums.set(opcode, (sums.get(opcode) ?? 0) + growth);
  }
  for (const [way, sign] of [["came", 1], ["went", -1]]) {
    const moved = [...sums].filter(([, n]) => n * sign > 0).sort((a, b) => (b[1] - a[1]) * sign);
    fill(byId(way), moved.slice(0, OPCODES_EACH_WAY).map(([opcode, n]) => picker({ came: "", went: "", [way]: opcode },
      { className: "code", title: opcode }, make("span", { className: "clip" }, opcode), make("span", { className: tone(n) }, signed(n)))));
  }
}
