
// What a search looks through, and how it is read.

const foldCase = (words) => words.join(" ").toLowerCase();

function searchText(c) {
  const directives = c.edits.flatMap(([, texts]) => texts);
  return (c.text ||= foldCase([c.unit.name, c.unit.test.path, c.prefix, c.target, ...c.subtargets, ...c.remarks, ...c.opcodes.map(([opcode]) => opcode), ...directives]));
}

let diffSearch;

/** Adds the lines that came or went to what is searched, once. They are packed, so that takes a while. */
function searchDiffsToo(whenDone) {
  diffSearch ??= (async () => {
    byId("results").ariaBusy = true;
    for (const test of data.tests) {
      const diffs = await unpack(test.diffs).catch(() => []);
      for (const c of test.changes) c.text = foldCase([searchText(c), ...(diffs[c.index]?.match(/^[-+<>].*/gm) ?? [])]);
    }
    byId("results").ariaBusy = false;
    whenDone();
  })();
}

/** A change must have each word. A line may be pasted whole, and `file.ll:419` is a place. */
function searchTest(query) {
  const words = query.toLowerCase().split(/\s+/).filter((word) => !/^(|;|#|\/\/)$/.test(word));
  const tests = words.map((word) => {
    const [, path, line] = word.match(/^(.+\.\w+):(\d+)(:\d*)?:?$/) ?? [];
    const bare = word.replace(/(-(next|same|dag|not|label|empty))?:$/, "");
    const isThere = (c) => (c.unit.test.path.toLowerCase().endsWith(path) || path.endsWith(c.unit.test.path.toLowerCase())) && c.isAt(Number(line));
    return (c) => searchText(c).includes(bare) || (path && isThere(c));
  });
  return (c) => tests.every((passes) => passes(c));
}
