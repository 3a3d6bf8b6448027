
// Keeps track of the diff that is being read, and leads back to it.

/** How long the page must rest before the address follows it. */
const REST_MILLISECONDS = 150;

const rowOf = (key) => [...byId("rows").children].find((row) => row.change?.key === key);
const detailOf = (row) => (row?.ariaExpanded === "true" ? row.nextElementSibling : undefined);

function markAsRead(key, amends) {
  setView({ open: [...openKeys().filter((other) => other !== key), key].join(".") }, amends);
}

/** The pixels of a change and its diff that are on the screen. */
function visibleHeight(row) {
  const top = Math.max(row.getBoundingClientRect().top, byId("columns").getBoundingClientRect().bottom, 0);
  return Math.min(detailOf(row).getBoundingClientRect().bottom, innerHeight) - top;
}

let resting;
addEventListener("scroll", () => {
  clearTimeout(resting);
  resting = setTimeout(() => {
    const open = openKeys().map(rowOf).filter(detailOf);
    if (open.length < 2 || visibleHeight(open.at(-1)) > 0 || document.querySelector("[aria-busy=true]")) return;
    const [most] = open.toSorted((a, b) => visibleHeight(b) - visibleHeight(a));
    if (visibleHeight(most) > 0) markAsRead(most.change.key, true);
  }, REST_MILLISECONDS);
});

/** Draws the view with the change that is being read, wherever that now stands, and shows it. */
async function drawAndReveal() {
  const gone = openKeys().filter((key) => !byKey.has(key));
  const wanted = byKey.get(openKeys().at(-1));
  const place = () => sorted(listed(applyFilters()())).indexOf(wanted);
  if (wanted && view.q && !diffSearch) await new Promise(searchDiffsToo);
  if (wanted && place() < 0) setView({ ...FIRST_VIEW, test: wanted.unit.test.path, open: view.open }, true);
  if (wanted) {
    const page = Math.floor(place() / ROWS_PER_PAGE);
    setView({ page: page ? String(page + 1) : "" }, true);
  }
  draw();
  byId("gone").hidden = !gone.length;
  byId("gone").textContent = `This link names ${count(gone.length, "change")} that this report does not have: the checks are as before, or the function has another name or prefix.`;
  // The diffs above it move it as they come.
  await Promise.all([...byId("rows").children].map((row) => row.drawn));
  const row = wanted && rowOf(wanted.key);
  (row ?? (gone.length ? byId("gone") : null))?.scrollIntoView({ block: "start" });
  return row;
}

/** Whether going from one row to another would pass over some of a diff that is off the screen. */
function passesUnreadDiff(from, to, step) {
  const rows = [...byId("rows").children];
  const [first, last] = [from, to].map((row) => rows.indexOf(row)).sort((a, b) => a - b);
  const isUnread = (row) => {
    const box = row.getBoundingClientRect();
    return step > 0 ? box.bottom > innerHeight + 1 : box.top < byId("columns").getBoundingClientRect().bottom - 1;
  };
  // At an end of the table, the row's own diff is all that is left.
  const passed = rows.slice(first, from === to || step < 0 ? last + 2 : last);
  return first >= 0 && passed.some((row) => row.matches(".detail") && isUnread(row));
}
