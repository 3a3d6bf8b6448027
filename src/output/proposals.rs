//! The proposals of a whole run, with equal changes as one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anstyle::AnsiColor;

use super::closing::one_line;
use super::text::BOLD;
use super::{Record, Style};
use crate::base::text::{count, excerpt, printable};
use crate::codediff::edit::{Delta, Nature};
use crate::mend::Proposal;

/// How many lines of an example's diff are shown.
const MAX_DIFF_LINES: usize = 6;

/// A test with more proposals than this that no other test has is one matter to decide.
const MAX_OWN: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Proposals {
    /// By whether they were made.
    places: BTreeMap<(bool, Delta), Vec<Place>>,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub path: String,
    pub proposal: Proposal,
    /// Whether its test needs another proposal too.
    needs_others: bool,
}

/// One decision.
pub struct Decision<'a> {
    pub id: String,
    pub delta: &'a Delta,
    /// By path and line. There is at least one.
    pub places: Vec<&'a Place>,
}

impl Proposals {
    pub fn add(&mut self, record: &Record) {
        let all = &record.proposals;
        // No decision helps a test that is left alone although all were taken.
        if record.check_lines.is_none() && all.iter().all(|proposal| proposal.is_accepted) {
            return;
        }
        let needs_others = all.iter().any(|other| other.delta != all[0].delta);
        for proposal in all {
            let is_made = proposal.is_accepted && record.check_lines.is_some();
            let place =
                Place { path: record.path.clone(), proposal: proposal.clone(), needs_others };
            self.places.entry((is_made, proposal.delta.clone())).or_default().push(place);
        }
    }

    /// Those that were made, or those that are open. What looks like a regression comes first, and
    /// then what has the most places.
    pub fn decisions(&self, are_made: bool) -> Vec<Decision<'_>> {
        let mut all = Vec::new();
        for ((_, delta), places) in
            self.places.iter().filter(|((is_made, _), _)| *is_made == are_made)
        {
            let mut places = Vec::from_iter(places);
            places.sort_by_key(|place| (&place.path, place.proposal.line));
            all.push(Decision { id: places[0].proposal.id(), delta, places });
        }
        all.sort_by_key(|one| (!one.delta.nature.is_regression(), Reverse(one.places.len())));
        all
    }

    /// The same, but those that only one test has are together if they are many.
    pub fn matters(&self, are_made: bool, folds: bool) -> Vec<Matter<'_>> {
        let all = self.decisions(are_made);
        let mut own: BTreeMap<&str, usize> = BTreeMap::new();
        all.iter()
            .filter_map(Decision::only_test)
            .for_each(|path| *own.entry(path).or_default() += 1);
        let (mut matters, mut folded) = (Vec::<Matter>::new(), BTreeMap::new());
        for decision in all {
            let at = match decision.only_test().filter(|path| folds && own[path] > MAX_OWN) {
                Some(path) => *folded.entry(path).or_insert(matters.len()),
                None => matters.len(),
            };
            match matters.get_mut(at) {
                Some(Matter(decisions)) => decisions.push(decision),
                None => matters.push(Matter(vec![decision])),
            }
        }
        matters
    }

    pub fn has(&self, id: &str) -> bool {
        self.places.values().any(|places| places[0].proposal.id() == id)
    }

    /// The sections on them in what a run ends with.
    pub(super) fn lines(&self, style: &Style) -> Vec<String> {
        let mut lines = Vec::new();
        for (title, are_made) in [("Accepted", true), ("Proposals", false)] {
            let matters = self.matters(are_made, style.is_brief);
            let all = Vec::from_iter(matters.iter().flat_map(|matter| &matter.0));
            let tests = all.iter().flat_map(|one| &one.places).map(|place| &place.path);
            let tests = count(BTreeSet::from_iter(tests).len(), "test");
            lines.extend(
                (!all.is_empty())
                    .then(|| format!("\n{BOLD}{title}{BOLD:#} ({}, in {tests})", all.len())),
            );
            for matter in &matters {
                lines.push(if are_made { matter.heading() } else { matter.describe() });
                let places = matter.0[0].places.iter().filter(|_| style.verbose && !are_made);
                lines.extend(places.map(|place| format!("    at {}", place.location())));
            }
            let is_folded = !are_made && matters.iter().any(|matter| matter.0.len() > 1);
            lines.extend(
                is_folded
                    .then(|| "  -v, or naming a test alone, lists its own proposals".to_owned()),
            );
        }
        lines
    }
}

/// One proposal, or many that only one test has.
pub struct Matter<'a>(pub Vec<Decision<'a>>);

impl Matter<'_> {
    fn heading(&self) -> String {
        match &self.0[..] {
            [only] => only.heading(),
            all => format!(
                "  {BOLD}{} has {} proposals of its own{BOLD:#}",
                one_line(&all[0].places[0].path),
                all.len()
            ),
        }
    }

    pub fn describe(&self) -> String {
        let [first, _, ..] = &self.0[..] else { return self.0[0].describe() };
        let mut natures = Vec::from_iter(self.0.iter().map(|one| one.delta.nature));
        natures.sort();
        natures.dedup();
        let is_regression = first.delta.nature.is_regression();
        natures.retain(|nature| nature.is_regression() == is_regression);
        let natures = Vec::from_iter(natures.iter().map(Nature::to_string)).join("; ");
        let (warning, example) = (first.warning(), first.example().describe());
        format!("{}\n    {warning}{natures}\n{example}", self.heading())
    }
}

impl<'a> Decision<'a> {
    fn only_test(&self) -> Option<&'a str> {
        let (first, last) = (self.places.first()?, self.places.last()?);
        (first.path == last.path).then_some(&first.path)
    }

    fn warning(&self) -> &'static str {
        if self.delta.nature.is_regression() { "looks like a regression: " } else { "" }
    }

    /// One that has a comment, if any does.
    fn example(&self) -> &Place {
        self.places
            .iter()
            .find(|place| !place.proposal.comment.is_empty())
            .unwrap_or(&self.places[0])
    }

    fn heading(&self) -> String {
        let tests = self.places.chunk_by(|a, b| a.path == b.path).count();
        let noun = if self.delta.nature == Nature::RunOption { "RUN line" } else { "directive" };
        let (places, tests) = (count(self.places.len(), noun), count(tests, "test"));
        let change = excerpt(&self.delta.change, 1);
        let style = if self.delta.nature.is_regression() {
            AnsiColor::Red.on_default().bold()
        } else {
            BOLD
        };
        format!("  {style}{}  {}{style:#}, in {places} of {tests}", self.id, printable(&change))
    }

    /// What it is, with an example.
    pub fn describe(&self) -> String {
        let (nature, warning) = (self.delta.nature, self.warning());
        let mut waiting = Vec::from_iter(self.places.iter().filter(|place| place.needs_others));
        waiting.dedup_by_key(|place| &place.path);
        let others = match waiting.len() {
            0 => String::new(),
            1 => "; 1 test needs others too".to_owned(),
            tests => format!("; {tests} tests need others too"),
        };
        let example = self.example().describe();
        format!("{}\n    {warning}{nature}{others}\n{example}", self.heading())
    }
}

impl Place {
    fn location(&self) -> String {
        format!("{}:{}", one_line(&self.path), self.proposal.line + 1)
    }

    pub fn describe(&self) -> String {
        let comment = self.proposal.comment.iter().map(|line| format!("  {}", excerpt(line, 1)));
        let diff = Vec::from_iter(self.proposal.diff_lines());
        let lines = [self.location()]
            .into_iter()
            .chain(self.proposal.context.clone())
            .chain(comment)
            .chain([excerpt(&diff.join("\n"), MAX_DIFF_LINES)]);
        format!("    {}", printable(&Vec::from_iter(lines).join("\n")).replace('\n', "\n    "))
    }
}
