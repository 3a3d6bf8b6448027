//! A test's directives laid beside the outputs that they must match.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::nearby::Nearby;
use super::refusal::{Reason, Refusal};
use super::symbols::Symbols;
use crate::filecheck::{Check, Checker, Cursor, Flags, Miss, Run, scan};
use crate::model::Ownership;
use crate::syntax::{Kind, TestFile};

/// A call of FileCheck, and the text that it is given.
pub type Call<'a> = (&'a Checker, &'a str);

/// Labels divide the output, so they are settled before all else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Labels,
    Blocks,
}

/// One call of FileCheck.
pub struct Lane<'a> {
    pub checker: &'a Checker,
    pub run: Run<'a>,
    pub nearby: Nearby,
    /// For each variable, the checks that read it (`false`) and that define it (`true`).
    mentions: HashMap<&'a str, Vec<(usize, bool)>>,
}

/// A directive as one lane reads it.
#[derive(Clone, Copy)]
pub struct Reader {
    pub lane: usize,
    pub index: usize,
}

/// A directive that must match something, with all who read it.
#[derive(Default)]
pub struct Site {
    pub readers: Vec<Reader>,
    /// Whether it stands between labels where something fails. No other is ever edited.
    pub is_suspect: bool,
    pub is_generated: bool,
}

pub struct Board<'a> {
    pub file: &'a TestFile<'a>,
    pub phase: Phase,
    pub lanes: Vec<Lane<'a>>,
    /// In file order.
    pub sites: Vec<Site>,
    pub symbols: Symbols<'a>,
}

impl<'a> Board<'a> {
    pub fn new(
        file: &'a TestFile<'a>,
        calls: &[Call<'a>],
        ownership: &Ownership,
        phase: Phase,
    ) -> Result<Self, Refusal> {
        let mut lanes: Vec<Lane> = Vec::new();
        for (index, call @ (checker, input)) in calls.iter().enumerate() {
            let repeats = |(other, text): &Call| {
                (&other.prefixes, &other.flags, &other.part, text)
                    == (&checker.prefixes, &checker.flags, &checker.part, input)
            };
            if !calls[..index].iter().any(repeats) {
                lanes.push(Lane::new(file, *call, phase)?);
            }
        }

        let mut sites: BTreeMap<(usize, usize), Site> = BTreeMap::new();
        for (lane, Lane { run, .. }) in lanes.iter().enumerate() {
            let (failing, mut block) = (run.failing_blocks(), 0);
            for (index, check) in run.checks.iter().enumerate() {
                block += usize::from(check.kind == Kind::Label);
                if !matches!(check.kind, Kind::Label | Kind::Not) {
                    let site = sites.entry((check.line, check.prefix_column)).or_default();
                    site.readers.push(Reader { lane, index });
                    site.is_suspect |= failing.binary_search(&block).is_ok();
                    site.is_generated |= ownership.is_generated(check.line);
                }
            }
        }
        Ok(Self {
            file,
            phase,
            lanes,
            sites: sites.into_values().collect(),
            symbols: Symbols::of(file),
        })
    }

    pub fn check(&self, reader: Reader) -> &Check<'a> {
        &self.lanes[reader.lane].run.checks[reader.index]
    }

    /// The kind of the directive that this reader meets next.
    pub fn next_kind(&self, reader: Reader) -> Option<Kind> {
        self.lanes[reader.lane].run.checks.get(reader.index + 1).map(|check| check.kind)
    }
}

impl<'a> Lane<'a> {
    fn new(file: &TestFile<'a>, (checker, input): Call<'a>, phase: Phase) -> Result<Self, Refusal> {
        let mut flags = Flags::of(checker);
        let mut checks = scan(file, checker, &flags)
            .map_err(|(line, why)| Refusal::new(line, checker, Reason::Invalid(why)))?;
        if phase == Phase::Labels {
            checks.retain(|check| check.kind == Kind::Label);
            checks.iter_mut().for_each(|check| check.kind = Kind::Plain);
            flags.implicit_nots.clear();
        }
        let mut mentions: HashMap<&str, Vec<(usize, bool)>> = HashMap::new();
        let mut next_ordered = checks.len();
        for (index, check) in checks.iter().enumerate().rev() {
            // A `-NOT` is only tried once the match after it is known.
            let late = (check.kind == Kind::Not).then_some(next_ordered);
            for name in check.pattern.uses() {
                mentions
                    .entry(name)
                    .or_default()
                    .extend([index].into_iter().chain(late).map(|i| (i, false)));
            }
            for name in check.pattern.definitions() {
                mentions.entry(name).or_default().push((index, true));
            }
            if !matches!(check.kind, Kind::Not | Kind::Dag) {
                next_ordered = index;
            }
        }
        mentions.values_mut().for_each(|list| list.sort_unstable());
        Ok(Self {
            checker,
            run: Run::new(checks, input, flags),
            nearby: Nearby::default(),
            mentions,
        })
    }

    /// Passes the labels and `-NOT`s from this index on, and forgets all that cannot matter any
    /// more, so that cursors with the same future are equal. Fails with the index at fault.
    pub fn settle(&self, cursor: &mut Cursor, mut index: usize) -> Result<(), (usize, Miss)> {
        let checks = &self.run.checks;
        while checks.get(index).is_some_and(|check| matches!(check.kind, Kind::Label | Kind::Not)) {
            self.run.pass(cursor, index).map_err(|miss| (index, miss))?;
            index += 1;
        }
        match checks.get(index) {
            None => {
                self.run.finish(cursor).map_err(|miss| (index, miss))?;
                *cursor = Cursor::default();
            }
            Some(next) if next.kind != Kind::Dag => {
                self.run.close_group(cursor).map_err(|miss| (index, miss))?;
            }
            Some(_) => {}
        }
        if !cursor.variables.keys().all(|name| self.is_read_from(name, index)) {
            Rc::make_mut(&mut cursor.variables).retain(|name, _| self.is_read_from(name, index));
        }
        Ok(())
    }

    /// Whether a variable's present value is read by this check or a later one.
    fn is_read_from(&self, name: &str, index: usize) -> bool {
        let next = self.mentions.get(name).and_then(|mentions| {
            mentions.get(mentions.partition_point(|mention| mention.0 < index))
        });
        next.is_some_and(|(_, defines)| !defines)
            || self.run.matcher.flags.implicit_nots.iter().any(|text| text.contains(name))
    }
}
