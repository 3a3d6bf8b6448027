
const CONTEXT_LINES = 3;
/** A longer diff is drawn in pieces, so that opening it stays quick. */
const LINES_AT_ONCE = 1000;
/** Where two bodies do not fit side by side. `page.css` has the same width. */
const hasOneColumn = matchMedia("(max-width: 960px)");

/** The diffs of a test, as `diff.rs` packs them. */
async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\f");
}

/** Lines of `{kind, left, right, numbers}`. A side that has no line there is undefined. */
function readDiff(text) {
  const lines = [];
  // The first line that went and has nothing beside it yet.
  let free = 0;
  let numbers = [];
  for (const line of text.split("\n").slice(0, -1)) {
    const [mark, code] = [line[0], line.slice(1)];
    if (mark === "@") numbers = code.split(",");
    else if (mark === "-") lines.push({ kind: "changed", left: code, numbers });
    else if (mark === "+") {
      const row = (lines[free++] ??= { kind: "changed", numbers });
      Object.assign(row, { right: code, numbers: [row.numbers[0], numbers[1]] });
    } else if (mark === ">") lines.at(-1).right = code;
    else free = lines.push({ kind: mark === "=" ? "same" : "renamed", left: code, right: code, numbers });
  }
  return lines;
}

/** `text` with the words marked that `other` does not have: in the same place, or else at all. */
function markWords(text, other) {
  const [own, others] = [text, other].map((line) => line.match(/[\w$%.-]+|\s+|./g) ?? []);
  const known = new Set(others);
  const isShared = (word, at) => (own.length === others.length ? word === others[at] : known.has(word));
  return own.map((word, at) => (isShared(word, at) ? word : make("mark", {}, word)));
}

/** The cells of a line, old and new. */
function drawCells({ kind, left, right, numbers }, showsRenames) {
  const opcode = (text) => text.replace(/^\S+ = /, "").split(/\s/)[0];
  const cell = (text, other, changed) => {
    if (text === undefined) return make("div");
    if (kind === "same" || (kind === "renamed" && !showsRenames)) return make("div", { className: "same" }, text);
    const isAlike = other !== undefined && (kind === "renamed" || opcode(text) === opcode(other));
    const className = kind === "renamed" ? `renamed ${changed}` : changed;
    return fill(make("div", { className }), isAlike ? markWords(text, other) : [text]);
  };
  return [cell(left, right, "went"), cell(right, left, "came")].map((own, side) => {
    if (!hasOneColumn.matches || own.className !== "same") own.dataset.side = side ? "new" : "old";
    if (numbers[side]) own.dataset.line = numbers[side];
    return own;
  });
}

/** In one column, all that went in a stretch stands above all that came. */
function inOneColumn(pairs) {
  const [cells, came] = [[], []];
  for (const [left, right] of pairs) {
    if (!right || right.className === "same") {
      cells.push(...came.splice(0), right ?? left);
      continue;
    }
    if (left.className) cells.push(left);
    if (right.className) came.push(right);
  }
  return [...cells, ...came];
}

/** A button that stands for lines until it is pressed. The focus then goes to their change. */
function drawFold(label, drawHidden) {
  const onclick = () => {
    button.closest(".detail").previousElementSibling.focus({ preventScroll: true });
    button.replaceWith(...drawHidden());
  };
  const button = make("button", { className: "fold", onclick }, label);
  return button;
}

function drawLines(lines, showsRenames, folds) {
  const matters = ({ kind }) => kind === "changed" || (kind === "renamed" && showsRenames);
  const isNear = (at) => lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(matters);
  const rows = [];
  let at = 0;
  while (at < lines.length && rows.length < LINES_AT_ONCE) {
    let end = at;
    while (folds && end < lines.length && !isNear(end)) end++;
    if (end - at <= CONTEXT_LINES) {
      rows.push(drawCells(lines[at++], showsRenames));
      continue;
    }
    const hidden = lines.slice(at, end);
    const what = hidden.some(({ kind }) => kind === "renamed") ? "the same but for renames" : "the same";
    rows.push([drawFold(`${plain(hidden.length)} lines ${what}`, () => drawLines(hidden, showsRenames, false))]);
    at = end;
  }
  const rest = lines.slice(at);
  if (rest.length) rows.push([drawFold(`${plain(rest.length)} more lines`, () => drawLines(rest, showsRenames, folds))]);
  return hasOneColumn.matches ? inOneColumn(rows) : rows.flat();
}

/** Where no line came or went, hiding the rest would hide the whole change. */
function drawDiff(text, hidesRenames) {
  const lines = readDiff(text);
  const showsRenames = !hidesRenames || lines.every(({ kind }) => kind !== "changed");
  // A selection keeps to the side on which it starts.
  const onmousedown = ({ target }) => (diff.dataset.selects = target.closest("[data-side]")?.dataset.side ?? "new");
  const diff = make("div", { className: "diff code", onmousedown });
  return fill(diff, drawLines(lines, showsRenames, true));
}
