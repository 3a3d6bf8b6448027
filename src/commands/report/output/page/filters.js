
// Which changes a view shows.

const CLASS_TESTS = new Map([["worse", (c) => c.reasons.length > 0], ["edits", (c) => c.edits.length > 0]]);

/** By their names in the address. Each turns its value into a test of a change, and may have words for it. */
const FILTERS = {
  q: { test: searchTest },
  class: { test: (kind) => CLASS_TESTS.get(kind) ?? ((c) => c.kind === kind) },
  // A change that is being read stays.
  renames: { test: (_, open) => (c) => c.kind !== "renamed" || open.includes(c.key) },
  test: { test: (path) => (c) => c.unit.test.path === path, label: (path) => path.split("/").at(-1) },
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
function applyFilters() {
  const active = Object.keys(FILTERS).filter((name) => view[name]);
  const failed = new Uint16Array(changes.length);
  active.forEach((name, bit) => {
    const passes = FILTERS[name].test(view[name], openKeys());
    for (const change of changes) if (!passes(change)) failed[change.rank] |= 1 << bit;
  });
  return (...ignored) => {
    const mask = active.reduce((mask, name, bit) => (ignored.includes(name) ? mask : mask | (1 << bit)), 0);
    return changes.filter((change) => !(failed[change.rank] & mask));
  };
}
