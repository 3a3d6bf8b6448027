//! The ways past one directive: as it is, rewritten, or with its chain made longer or shorter.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::board::{Board, Phase, Reader, Site};
use super::edit::{Action, Edit};
use super::fit::Template;
use super::kinship::Kinship;
use super::rewrite::{Rewrite, absolute_paths, rewrite};
use super::script::Target;
use super::words::REWORD;
use crate::filecheck::{Check, Cursor, Miss, Pattern, Variables};
use crate::syntax::Kind;
use crate::syntax::directive::comment_text;

/// The costs of the lines that are added in one place. They come in runs, so each is cheaper.
const INSERT_LINES: [u32; 6] = [20, 8, 8, 8, 4, 2];
const DELETE_LINE: u32 = 26;
/// What deleting a line costs more for each regular expression that goes with it.
const DELETE_HOLE: u32 = 8;
/// What an edit costs more if the directive matches somewhere as it is.
const SECOND_GUESS: u32 = 3;
/// The most that the edit of a failing directive may cost, and of one that matches.
const BUDGET: u32 = 120;
const SMALL_BUDGET: u32 = REWORD;
/// The strain of a `-DAG` that matches before an earlier one.
const DISORDER: u32 = 3;
/// The most lines that are added in one place. A short chain takes fewer.
const LONGEST_INSERTION: usize = 32;

/// One way through the directives so far.
#[derive(Clone)]
pub struct Path {
    /// One for each lane.
    pub cursors: Vec<Rc<Cursor>>,
    pub cost: u32,
    /// Grows with the gaps between matches and the change in numbers. It only settles ties.
    pub strain: u32,
    /// The edits at the present directive, and the place of the earlier ones in the log.
    pub edits: Vec<Edit>,
    pub history: Option<usize>,
}

/// Where a path ends: at which check of which lane, and why.
pub struct Stumble {
    pub reader: Reader,
    pub miss: Miss,
}

impl Stumble {
    pub fn is_forbidden(&self) -> bool {
        matches!(self.miss, Miss::Excluded { .. })
    }
}

/// Rewrites by lane, line of output, values of the variables and budget.
type Memo = HashMap<(usize, Range<usize>, Rc<Variables>, u32), Option<Rewrite>>;

pub struct Mover<'a> {
    board: &'a Board<'a>,
    site: &'a Site,
    /// How many lines of output are compared with the directive.
    breadth: usize,
    memo: Memo,
    /// Whether a rewrite suited one RUN line and failed another.
    pub saw_disagreement: bool,
    /// The cheapest path that a `-NOT` stopped, with its cost.
    pub forbidden: Option<(u32, Stumble)>,
}

impl<'a> Mover<'a> {
    pub fn new(board: &'a Board<'a>, site: &'a Site, breadth: usize) -> Self {
        Self { board, site, breadth, memo: Memo::new(), saw_disagreement: false, forbidden: None }
    }

    fn check(&self) -> &'a Check<'a> {
        self.board.check(self.site.readers[0])
    }

    /// Passes the directive as it is.
    pub fn keep(&self, path: &Path) -> Result<Path, Stumble> {
        self.pass(path, Some(self.check()))
    }

    /// Passes `check` in the place of the directive, or passes nothing.
    fn pass(&self, path: &Path, check: Option<&Check>) -> Result<Path, Stumble> {
        let mut path = path.clone();
        for &reader in &self.site.readers {
            let lane = &self.board.lanes[reader.lane];
            let (cursor, input) = (Rc::make_mut(&mut path.cursors[reader.lane]), &lane.run.input);
            if let Some(check) = check {
                let from = input.line_at(cursor.at);
                let found =
                    lane.run.step(cursor, check).map_err(|miss| Stumble { reader, miss })?;
                let gap = input.line_at(found.start).saturating_sub(from);
                path.strain += usize::BITS - gap.leading_zeros();
                // People mostly list `-DAG`s in the order in which they saw them.
                let is_early = cursor.group.last().is_some_and(|last| found.start < last.start);
                path.strain += DISORDER * u32::from(is_early);
            }
            (lane.settle(cursor, reader.index + 1))
                .map_err(|(index, miss)| Stumble { reader: Reader { index, ..reader }, miss })?;
        }
        Ok(path)
    }

    /// Adds the ways past a directive that `stumble` shows to fail.
    pub fn repair(&mut self, path: &Path, stumble: &Stumble, paths: &mut Vec<Path>) {
        let Some(reader) = self.reader_of(stumble) else { return };
        // A line of a chain that has changed beyond recognition is better replaced whole.
        let is_placed = matches!(self.check().kind, Kind::Next | Kind::Same) && !self.may_go();
        let least = if is_placed { Kinship::Plausible } else { Kinship::Evident };
        self.rewrite_for(path, reader, None, (BUDGET, least), paths);
        if !matches!(self.check().kind, Kind::Next | Kind::Empty) || !self.stands_alone() {
            return;
        }
        paths.extend(self.delete(path));
        let (mut path, mut reader) = (path.clone(), reader);
        let (longest, compared) = (self.longest_insertion(reader), self.breadth / 2);
        let intact = self.lines_before_match(&path, reader, longest).unwrap_or(0);
        for added in 0..longest.min(intact.max(compared)) {
            let Some(longer) = self.insert(&path, reader) else { return };
            path = longer;
            match self.keep(&path) {
                Ok(done) => return paths.push(done),
                Err(stumble) => reader = self.reader_of(&stumble).unwrap_or(reader),
            }
            if added < compared {
                self.rewrite_for(&path, reader, None, (BUDGET, Kinship::Evident), paths);
            }
        }
    }

    pub fn note_forbidden(&mut self, cost: u32, stumble: Stumble) {
        if stumble.is_forbidden() && self.forbidden.as_ref().is_none_or(|other| cost < other.0) {
            self.forbidden = Some((cost, stumble));
        }
    }

    fn reader_of(&self, stumble: &Stumble) -> Option<Reader> {
        self.site.readers.iter().copied().find(|reader| reader.lane == stumble.reader.lane)
    }

    /// Adds the ways past a directive that matches, in case it matches the wrong line.
    pub fn reconsider(&mut self, path: &Path, paths: &mut Vec<Path>) {
        let check = self.check();
        if !matches!(check.kind, Kind::Plain | Kind::Dag) {
            return;
        }
        // What suits all RUN lines suits the first.
        let reader = self.site.readers[0];
        let run = &self.board.lanes[reader.lane].run;
        let Ok(found) = run.step(&mut Cursor::clone(&path.cursors[reader.lane]), check) else {
            return;
        };
        // A later line only helps if what follows depends on the very line.
        let is_leaned_on = check.kind == Kind::Dag
            || check.pattern.definitions().next().is_some()
            || self.site.readers.iter().any(|&reader| {
                matches!(self.board.next_kind(reader), Some(Kind::Next | Kind::Same | Kind::Empty))
            });
        let end = (!is_leaned_on).then(|| run.input.line_at(found.start));
        let first_new = paths.len();
        self.rewrite_for(path, reader, end, (SMALL_BUDGET, Kinship::Evident), paths);
        // Of two `-DAG`s that want one line, it is mere chance which is tried first.
        if check.kind != Kind::Dag {
            paths[first_new..].iter_mut().for_each(|path| path.cost += SECOND_GUESS);
        }
    }

    /// Rewrites the directive for each likely line of one reader's output, before line `end`.
    fn rewrite_for(
        &mut self,
        path: &Path,
        reader: Reader,
        end: Option<usize>,
        (budget, least): (u32, Kinship),
        paths: &mut Vec<Path>,
    ) {
        let (board, check) = (self.board, self.check());
        let (lane, cursor) = (&board.lanes[reader.lane], &path.cursors[reader.lane]);
        let (run, input) = (&lane.run, &lane.run.input);
        let Ok(search) = run.prepare(cursor, check) else { return };
        let (here, limit) = (input.line_at(cursor.at), run.limit(cursor));
        let lines = match check.kind {
            Kind::Next => vec![here + 1],
            Kind::Same => vec![here],
            Kind::Empty => return,
            _ => {
                let lines = here..end.unwrap_or(input.line_at(limit) + 1);
                let mut likely = lane.nearby.lines(input, &search, lines.clone(), self.breadth);
                // A long group of `-DAG`s has left its start far behind.
                let front = cursor.group.last().map_or(here, |last| input.line_at(last.start));
                if front > here + self.breadth {
                    likely.extend(lane.nearby.lines(
                        input,
                        &search,
                        front..lines.end,
                        self.breadth,
                    ));
                }
                likely
            }
        };
        let template = Template::new(&check.pattern, &search, &run.matcher.flags);
        // A label is judged as one, though in its own phase it is matched like any directive.
        let kind = if board.phase == Phase::Labels { Kind::Label } else { check.kind };
        let judged = Check { kind, ..check.clone() };
        let mut tried: Vec<String> = Vec::new();
        for line in lines {
            let whole = input.span(line..line + if search.spans_lines() { 3 } else { 1 });
            let span = whole.start.max(cursor.at)..whole.end.min(limit);
            let Some(text) = input.text.get(span.clone()) else { continue };
            let target = Target { text, starts_line: span.start == whole.start };
            let found = (self.memo)
                .entry((reader.lane, span, Rc::clone(&cursor.variables), budget))
                .or_insert_with(|| {
                    rewrite(&judged, &template, target, budget, &board.symbols, input)
                });
            let is_new = |found: &Rewrite| !tried.contains(&found.text);
            if let Some(found) = found.clone().filter(|f| f.kinship >= least && is_new(f)) {
                paths.extend(self.try_rewrite(path, reader, &found));
                tried.push(found.text);
            }
        }
    }

    fn try_rewrite(&mut self, path: &Path, reader: Reader, rewrite: &Rewrite) -> Option<Path> {
        let old = self.check();
        let flags = &self.board.lanes[reader.lane].run.matcher.flags;
        let text = flags.trim(&rewrite.text);
        let new = Check { pattern: Pattern::parse(text, old.literal).ok()?, ..old.clone() };
        let cost = path.cost + rewrite.cost;
        let mut path = match self.pass(path, Some(&new)) {
            Ok(path) => path,
            Err(stumble) => {
                self.saw_disagreement |= stumble.reader.lane != reader.lane;
                self.note_forbidden(cost, stumble);
                return None;
            }
        };
        path.cost = cost;
        path.strain += rewrite.distance;
        let span = old.pattern_column..old.pattern_column + old.pattern.text.len();
        path.edits.push(Edit { line: old.line, action: Action::Rewrite(span, text.to_owned()) });
        Some(path)
    }

    /// What stands before the directive's prefix in its line.
    fn lead(&self) -> &'a str {
        &self.board.file.lines[self.check().line].raw[..self.check().prefix_column]
    }

    /// Whether the directive has its line to itself.
    fn stands_alone(&self) -> bool {
        self.lead().trim().is_empty() || comment_text(self.lead()) == Some("")
    }

    /// A directive may go if its chain goes on after it, and so shows that its line is gone. One
    /// with variables says more than its line does, and stays.
    fn may_go(&self) -> bool {
        let Check { kind, pattern, .. } = self.check();
        let is_link = |kind| matches!(kind, Some(Kind::Next | Kind::Empty));
        is_link(Some(*kind))
            && self.stands_alone()
            && self.site.readers.iter().all(|&reader| is_link(self.board.next_kind(reader)))
            && pattern.definitions().chain(pattern.uses()).next().is_none()
    }

    fn delete(&self, path: &Path) -> Option<Path> {
        let check = self.may_go().then(|| self.check())?;
        let mut path = self.pass(path, None).ok()?;
        path.cost += DELETE_LINE + DELETE_HOLE * (check.pattern.pieces.len() as u32 / 2);
        path.edits.push(Edit { line: check.line, action: Action::Delete });
        Some(path)
    }

    /// How many lines stand between a chain and the match of its next directive, if not too many.
    fn lines_before_match(&self, path: &Path, reader: Reader, most: usize) -> Option<usize> {
        let (run, cursor) = (&self.board.lanes[reader.lane].run, &path.cursors[reader.lane]);
        let next = run.input.line_at(cursor.at) + 1;
        if self.check().kind == Kind::Empty {
            return (0..=most).find(|ahead| run.input.line(next + ahead).is_empty());
        }
        let search = run.prepare(cursor, self.check()).ok()?;
        let found = run.input.find(&search, run.input.span(next..next + most + 1))?;
        run.input.line_at(found.range.start).checked_sub(next)
    }

    fn longest_insertion(&self, reader: Reader) -> usize {
        let (before, after) = self.board.lanes[reader.lane].run.checks.split_at(reader.index);
        let is_link = |check: &&Check| matches!(check.kind, Kind::Next | Kind::Empty | Kind::Same);
        let length = before.iter().rev().take(LONGEST_INSERTION).take_while(is_link).count()
            + after.iter().take(LONGEST_INSERTION).take_while(is_link).count();
        (length + 2).min(LONGEST_INSERTION)
    }

    /// Adds a directive for the reader's next line of output, under the first prefix that suits
    /// all RUN lines.
    fn insert(&self, path: &Path, reader: Reader) -> Option<Path> {
        let (lane, cursor) = (&self.board.lanes[reader.lane], &path.cursors[reader.lane]);
        let (input, old) = (&lane.run.input, self.check());
        let text = lane.run.matcher.flags.trim(input.line(input.line_at(cursor.at) + 1));
        if absolute_paths(text).next().is_some() {
            return None;
        }
        let literal = text.contains("[[") || text.contains("{{");
        let kind = if text.is_empty() { Kind::Empty } else { Kind::Next };
        let new = Check { kind, literal, pattern: Pattern::parse(text, true).ok()?, ..old.clone() };
        let own = lane.checker.prefixes.iter().map(String::as_str);
        [old.prefix].into_iter().chain(own).find_map(|prefix| {
            let mut path = path.clone();
            for (index, lane) in self.board.lanes.iter().enumerate() {
                if lane.checker.has_prefix(prefix) {
                    self.site.readers.iter().find(|reader| reader.lane == index)?;
                    lane.run.step(Rc::make_mut(&mut path.cursors[index]), &new).ok()?;
                }
            }
            path.cost += INSERT_LINES[path.edits.len().min(INSERT_LINES.len() - 1)];
            let action = Action::Insert(self.spell(prefix, &new, reader));
            path.edits.push(Edit { line: old.line, action });
            Some(path)
        })
    }

    /// A new line in the style of the directive.
    fn spell(&self, prefix: &str, new: &Check, reader: Reader) -> String {
        let (old, lead) = (self.check(), self.lead());
        if new.kind == Kind::Empty {
            return format!("{lead}{prefix}-EMPTY:");
        }
        let head = &self.board.file.lines[old.line].raw[..old.pattern_column];
        let is_verbatim = self.board.lanes[reader.lane].run.matcher.flags.trim(" ") == " ";
        let gap = match old.kind {
            Kind::Empty if !is_verbatim => " ",
            _ => &head[head.trim_end().len()..],
        };
        let modifier = if new.literal { "{LITERAL}" } else { "" };
        format!("{lead}{prefix}-NEXT{modifier}:{gap}{}", new.pattern.text)
    }
}
