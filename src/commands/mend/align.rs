//! Finds the cheapest edits that let every RUN line pass.
//!
//! It walks through the directives once, in file order and for all RUN lines together, and keeps
//! the few cheapest paths. Each step is matched exactly as FileCheck would match it.

use std::collections::HashMap;
use std::rc::Rc;

use super::board::{Board, Reader, Site};
use super::edit::{Action, Edit};
use super::moves::{Mover, Path, Stumble};
use super::refusal::{Reason, Refusal};
use super::rewrite::CHEAPEST;
use super::words::differ_in_numbers;
use crate::filecheck::{Cursor, Miss};
use crate::syntax::Kind;

/// A path that costs this much more than the best is given up.
const HORIZON: u32 = 8 * CHEAPEST;
/// The paths kept and lines compared, summed over a test, so that time stays linear in its size.
const EFFORT: usize = 16_000;
/// A path that changes words must be cheaper than any other by more than this.
const MARGIN: u32 = 2;
const MAX_REFUSALS: usize = 8;

enum Event {
    Edit(Edit),
    /// Another path was just as good.
    Doubt(Refusal),
}

struct Search<'a> {
    board: &'a Board<'a>,
    width: usize,
    /// The cheapest first.
    paths: Vec<Path>,
    /// Each event with the one before it.
    log: Vec<(Option<usize>, Event)>,
    /// For each lane, the first check that is not given up.
    resume: Vec<usize>,
    refusals: Vec<Refusal>,
}

/// The edits in file order.
pub fn align(board: &Board) -> Result<Vec<Edit>, Vec<Refusal>> {
    let suspects = board.sites.iter().filter(|site| site.is_suspect).count();
    let cursors = board.lanes.iter().map(|lane| Rc::new(lane.run.start())).collect();
    let mut search = Search {
        board,
        width: (EFFORT / suspects.max(1)).clamp(3, 64),
        paths: vec![Path { cursors, cost: 0, strain: 0, edits: Vec::new(), history: None }],
        log: Vec::new(),
        resume: vec![0; board.lanes.len()],
        refusals: Vec::new(),
    };
    for (index, lane) in board.lanes.iter().enumerate() {
        let cursor = Rc::make_mut(&mut search.paths[0].cursors[index]);
        if let Err((check, miss)) = lane.settle(cursor, 0) {
            search.give_up(&Stumble { reader: Reader { lane: index, index: check }, miss }, None);
        }
    }
    for site in &board.sites {
        let readers =
            site.readers.iter().filter(|reader| reader.index >= search.resume[reader.lane]);
        let site = Site { readers: readers.copied().collect(), ..*site };
        if !site.readers.is_empty() && search.refusals.len() < MAX_REFUSALS {
            search.advance(&site);
        }
    }
    search.finish()
}

impl Search<'_> {
    fn advance(&mut self, site: &Site) {
        let mut mover = Mover::new(self.board, site, self.width);
        let (mut next, mut first_stumble) = (Vec::<Path>::new(), None);
        let cheapest = |paths: &[Path]| paths.iter().map(|path| path.cost).min();
        for path in &self.paths {
            let may_edit = site.is_suspect
                && !site.is_generated
                && cheapest(&next).is_none_or(|best| path.cost + CHEAPEST <= best + HORIZON);
            match mover.keep(path) {
                Ok(kept) => {
                    next.push(kept);
                    if may_edit {
                        mover.reconsider(path, &mut next);
                    }
                }
                Err(stumble) if stumble.is_forbidden() => mover.note_forbidden(path.cost, stumble),
                Err(stumble) => {
                    if may_edit {
                        mover.repair(path, &stumble, &mut next);
                    }
                    first_stumble.get_or_insert(stumble);
                }
            }
        }
        // What a `-NOT` finds on the likeliest path is never stepped around by a less likely one.
        if let Some((cost, stumble)) = &mover.forbidden
            && cheapest(&next).is_none_or(|best| *cost < best)
        {
            return self.abandon(site, stumble, None);
        }
        match first_stumble {
            Some(stumble) if next.is_empty() => {
                let reason = (site.is_generated.then_some(Reason::Generated))
                    .or(mover.saw_disagreement.then_some(Reason::Disagreement));
                self.abandon(site, &stumble, reason);
            }
            _ => self.keep_best(next),
        }
    }

    /// Merges the paths that have the same future, and drops the costly ones.
    fn keep_best(&mut self, mut paths: Vec<Path>) {
        paths.sort_by_key(|path| (path.cost, path.strain));
        let horizon = paths.first().map_or(0, |best| best.cost + HORIZON);
        let mut places: HashMap<Vec<Rc<Cursor>>, usize> = HashMap::new();
        let is_alone = paths.len() == 1;
        self.paths.clear();
        for mut path in paths.into_iter().take_while(|path| path.cost <= horizon) {
            for edit in std::mem::take(&mut path.edits) {
                path.history = self.record(path.history, Event::Edit(edit));
            }
            if is_alone {
                return self.paths.push(path);
            }
            if let Some(&place) = places.get(&path.cursors) {
                if let Some(doubt) = self.doubt(&self.paths[place], &path) {
                    self.paths[place].history =
                        self.record(self.paths[place].history, Event::Doubt(doubt));
                }
            } else if self.paths.len() < self.width {
                places.insert(path.cursors.clone(), self.paths.len());
                self.paths.push(path);
            } else if self.paths.last().is_some_and(|last| last.cost + MARGIN < path.cost) {
                break;
            }
        }
    }

    fn record(&mut self, before: Option<usize>, event: Event) -> Option<usize> {
        self.log.push((before, event));
        Some(self.log.len() - 1)
    }

    /// Whether a rival is as good as the chosen path, and points a directive at another line.
    fn doubt(&self, chosen: &Path, rival: &Path) -> Option<Refusal> {
        if rival.cost > chosen.cost + MARGIN {
            return None;
        }
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        let (mut left, mut right) = (chosen.history, rival.history);
        while left != right {
            let (side, edits) =
                if left > right { (&mut left, &mut ours) } else { (&mut right, &mut theirs) };
            let (before, event) = &self.log[(*side)?];
            *side = *before;
            if let Event::Edit(edit) = event {
                edits.push(edit);
            }
        }
        let is_tie = rival.cost == chosen.cost && rival.strain == chosen.strain;
        let rewords = |edit: &&Edit| {
            let sought = self.sought(edit).filter(|_| !theirs.contains(edit));
            sought.is_some_and(|(reader, new)| {
                !differ_in_numbers(self.board.check(reader).pattern.text, new)
            })
        };
        if !is_tie && !ours.iter().any(rewords) {
            return None;
        }
        theirs.iter().filter(|edit| !ours.contains(edit)).find_map(|edit| {
            let (reader, new) = self.sought(edit)?;
            let checker = self.board.lanes[reader.lane].checker;
            Some(Refusal::new(edit.line, checker, Reason::Ambiguous(new.to_owned())))
        })
    }

    /// A reader and the new pattern, if this edit chose a line. However a chain is edited, it
    /// mirrors the same lines.
    fn sought<'e>(&self, edit: &'e Edit) -> Option<(Reader, &'e str)> {
        let Action::Rewrite(_, pattern) = &edit.action else { return None };
        let sites = &self.board.sites;
        let site = sites.partition_point(|s| self.board.check(s.readers[0]).line < edit.line);
        let reader = sites.get(site)?.readers[0];
        (self.board.check(reader).kind != Kind::Next).then_some((reader, pattern))
    }

    /// Reports the best path's failure, and goes on after the next label to find others.
    fn abandon(&mut self, site: &Site, stumble: &Stumble, reason: Option<Reason>) {
        self.paths.truncate(1);
        self.give_up(stumble, reason);
        for reader in site.readers.iter().filter(|reader| reader.lane != stumble.reader.lane) {
            self.skip_block(*reader);
        }
    }

    fn give_up(&mut self, stumble: &Stumble, reason: Option<Reason>) {
        let cursor = &self.paths[0].cursors[stumble.reader.lane];
        let refusal = super::explain::explain(self.board, cursor, stumble, reason);
        // A block that was given up has not defined its variables.
        let follows = matches!(stumble.miss, Miss::Invalid(_)) && !self.refusals.is_empty();
        if !follows && self.refusals.iter().all(|other| other.line != refusal.line) {
            self.refusals.push(refusal);
        }
        self.skip_block(stumble.reader);
    }

    fn skip_block(&mut self, Reader { lane, index }: Reader) {
        let run = &self.board.lanes[lane].run;
        let is_label = |&index: &usize| run.checks[index].kind == Kind::Label;
        let label = (index..run.checks.len()).find(is_label).unwrap_or(run.checks.len());
        let mut after = (label..run.checks.len())
            .skip_while(|&i| is_label(&i) || run.checks[i].kind == Kind::Not);
        self.resume[lane] = after.next().unwrap_or(run.checks.len());
        let cursor = Rc::make_mut(&mut self.paths[0].cursors[lane]);
        for _ in cursor.block..(0..self.resume[lane]).filter(is_label).count() {
            run.enter_next_block(cursor);
        }
    }

    fn finish(mut self) -> Result<Vec<Edit>, Vec<Refusal>> {
        let (mut edits, mut at) = (Vec::new(), self.paths[0].history);
        while let Some((before, event)) = at.map(|at| &self.log[at]) {
            match event {
                Event::Edit(edit) => edits.push(edit.clone()),
                Event::Doubt(doubt) => self.refusals.push(doubt.clone()),
            }
            at = *before;
        }
        edits.reverse();
        self.refusals.sort_by_key(|refusal| refusal.line);
        self.refusals.dedup_by_key(|refusal| refusal.line);
        self.refusals.truncate(MAX_REFUSALS);
        if self.refusals.is_empty() { Ok(edits) } else { Err(self.refusals) }
    }
}
