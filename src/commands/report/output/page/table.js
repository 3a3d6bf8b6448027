
// The table of changes, a page at a time.

const ROWS_PER_PAGE = 50;
/** More rows of lost coverage than this would push the worst code off the first screen. */
const MAX_LOST_ROWS = 5;

/** The changes that are counted by test instead of listed, unless the view asks for them. */
function folded(shown) {
  const lost = shown.filter((c) => c.kind === "coverage-lost");
  return lost.length > MAX_LOST_ROWS && !view.q && !view.test && !["coverage-lost", "edits"].includes(view.class) ? lost : [];
}

function listed(shown) {
  const hidden = new Set(folded(shown));
  return shown.filter((c) => !hidden.has(c));
}

function drawLostCoverage(lost) {
  const tests = [...tally(lost, (c) => c.unit.test.path)].sort((a, b) => b[1] - a[1]);
  byId("lost").hidden = !lost.length;
  byId("lost-count").textContent = `${count(lost.length, "change")} lost coverage, in ${count(tests.length, "test")}`;
  fill(byId("lost-tests"), tests.map(([test, n]) => picker({ class: "coverage-lost", test }, { className: "chip" }, `${shortPath(test)} · ${plain(n)}`)));
}

function sizeText({ size }) {
  if (!size) return "";
  const [name, before, after] = size;
  const numbers = before === after ? plain(after) : `${plain(before)} → ${plain(after)}`;
  return `${numbers} ${name === "instructions" ? "instr." : name}`;
}

const placeOf = ({ unit, line }) => (line ? `${unit.test.path}:${line}` : unit.test.path);

function percent({ growth, share }) {
  if (share >= 9) return `×${Math.round(share + 1)}`;
  return growth ? `${signed(Number((share * 100).toFixed(Math.abs(share) < 0.1 ? 1 : 0)))}%` : "";
}

/** Each has its name in the address, the key that it sorts by, and the text and style of its cells. */
const COLUMNS = [
  { name: "rank", title: "Worst first", key: (c) => c.rank, text: (c) => classWords.get(c.kind), tone: (c) => (c.isRegression ? "worse" : "") },
  { name: "name", title: "Name", style: "code", key: (c) => c.unit.name },
  { name: "size", title: "Size", style: "number", descends: true, key: (c) => c.size?.[2] ?? 0, text: sizeText },
  { name: "growth", title: "Δ", style: "number", descends: true, key: (c) => c.growth, text: (c) => (c.growth ? signed(c.growth) : ""), tone: (c) => tone(c.growth) },
  { name: "share", title: "%", style: "number", descends: true, key: (c) => c.share, text: percent, tone: (c) => tone(c.growth) },
  { name: "prefix", title: "Prefix", style: "code faint", key: (c) => c.prefix },
  { name: "test", title: "Test", style: "faint", key: (c) => c.unit.test.path, text: (c) => shortPath(placeOf(c)) },
  { name: "also", title: "Also", style: "clip", descends: true, key: (c) => c.remarks.join(", ") },
];

/** In the address, `-size` is the column `size` from the top down. */
function sortOrder() {
  const column = COLUMNS.find(({ name }) => name === view.sort.replace(/^-/, "")) ?? COLUMNS[0];
  return { column, descends: view.sort.startsWith("-") };
}

function sorted(shown) {
  const { column, descends } = sortOrder();
  const keys = (column.keys ??= changes.map(column.key));
  const sign = descends ? -1 : 1;
  return shown.toSorted((a, b) => (keys[a.rank] < keys[b.rank] ? -sign : keys[a.rank] > keys[b.rank] ? sign : 0));
}

function drawColumns() {
  const order = sortOrder();
  fill(byId("columns"), COLUMNS.map((column) => {
    const descends = column === order.column ? !order.descends : column.descends;
    const onclick = () => go({ sort: (descends ? "-" : "") + column.name });
    const className = `${column.name} ${column.style === "number" ? "number" : ""}`;
    const header = make("th", { className }, listItem(column.name, make("button", { onclick }, column.title)));
    if (column === order.column) header.ariaSort = order.descends ? "descending" : "ascending";
    return header;
  }));
}

function drawDetail(change) {
  const { unit: { test, name }, index, generator, subtargets, remarks, opcodes } = change;
  const about = [placeOf(change), name, generator, subtargets.join(", "), ...remarks].filter(Boolean);
  const moved = opcodes.toSorted((a, b) => b[1] - a[1]).map(([opcode, n]) => make("span", { className: tone(n) }, `${opcode} ${signed(n)}`));
  const cell = make("td", { colSpan: COLUMNS.length, ariaBusy: true },
    make("p", { className: "faint" }, about.join(" · ")),
    fill(make("p", { className: "moved code" }), moved));
  const drawn = (test.unpacked ??= unpack(test.diffs))
    .then((diffs) => drawDiff(diffs[index], Boolean(view.renames)))
    .catch(() => make("p", { className: "worse" }, "This browser cannot unpack the diff. It takes one of 2023 or later."))
    .then((diff) => {
      cell.append(diff);
      cell.ariaBusy = false;
    });
  return make("tr", { className: "detail", drawn }, cell);
}

function setOpen(row, opens) {
  if (opens === (row.ariaExpanded === "true")) return;
  const { change } = row;
  if (opens) markAsRead(change.key);
  else setView({ open: openKeys().filter((key) => key !== change.key).join(".") });
  row.ariaExpanded = opens;
  if (opens) row.after(drawDetail(change));
  else row.nextElementSibling.remove();
}

function drawRow(change, isOpen) {
  const cells = COLUMNS.map((column) => {
    const text = (column.text ?? column.key)(change);
    return make("td", { className: `${column.name} ${column.style ?? ""} ${column.tone?.(change) ?? ""}`, title: text }, text);
  });
  const onclick = () => setOpen(row, row.ariaExpanded !== "true");
  const row = listItem(change.key, make("tr", { className: "change", ariaExpanded: isOpen, change, onclick }, ...cells));
  return isOpen ? [row, drawDetail(change)] : [row];
}

function drawPages(page, pages, total) {
  const turn = (label, to) => {
    const isPossible = to >= 1 && to <= pages;
    const onclick = () => {
      if (!isPossible) return;
      go({ page: to > 1 ? String(to) : "" });
      byId("rows").querySelector(".change").focus();
    };
    return listItem(label, make("button", { className: "chip", ariaDisabled: !isPossible, onclick }, label));
  };
  const range = `Changes ${plain((page - 1) * ROWS_PER_PAGE + 1)} to ${plain(Math.min(total, page * ROWS_PER_PAGE))} of ${plain(total)}`;
  fill(byId("pages"), pages > 1 ? [turn("Previous", page - 1), make("span", {}, range), turn("Next", page + 1)] : []);
}

function drawTable(shown) {
  const pages = Math.ceil(shown.length / ROWS_PER_PAGE);
  const page = Math.max(1, Math.min(pages, Number.parseInt(view.page) || 1));
  const open = openKeys();
  drawColumns();
  const rows = sorted(shown).slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE);
  fill(byId("rows"), rows.flatMap((change) => drawRow(change, open.includes(change.key))));
  drawPages(page, pages, shown.length);
  byId("changes").hidden = byId("keys").hidden = byId("legend").hidden = !shown.length;
  byId("empty").hidden = shown.length > 0 || !changes.length || !byId("lost").hidden;
}

byId("rows").addEventListener("keydown", (event) => {
  const row = event.target.closest(".change") ?? event.target.closest(".detail")?.previousElementSibling;
  if (event.key === "Escape") {
    // From a closed row, it closes the diff that was opened last.
    const open = row.ariaExpanded === "true" ? row : rowOf(openKeys().at(-1));
    open?.focus();
    if (open) setOpen(open, false);
  } else if (event.target === row && (event.key === "Enter" || event.key === " ")) {
    event.preventDefault();
    row.click();
  }
});
