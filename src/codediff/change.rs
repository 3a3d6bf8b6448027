//! One change to one unit, as a report shows it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::class::Class;
use super::code::Metrics;
use super::compare::{Difference, patterns};
use super::comparison::{Figure, Reason};
use super::directives;
use super::language::Language;
use super::noun::Noun;
use super::side::{Checks, HAND_WRITTEN, Side};
use crate::base::text::printable;
use crate::model::{Unit, saved_options};
use crate::syntax::options::{Key, Options};

/// How one unit's checks changed, for all RUN lines that had the same checks before and have the
/// same now. So a function that grew for gfx900 and shrank for gfx1100 has two changes.
///
/// The fields' names appear in JSON, so they never change. All text is printable.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub path: String,
    /// Where the checks or else the function now start, counted from 1. `None` if both are gone.
    pub line: Option<usize>,
    /// Where they end.
    #[serde(skip)]
    pub last_line: Option<usize>,
    /// The name of the unit.
    pub function: String,
    pub unit: Noun,
    pub generator: &'static str,
    pub prefix: String,
    pub target: &'static str,
    pub runs: Vec<RunLine>,
    pub class: Class,
    pub regression: bool,
    pub reasons: Vec<Reason>,
    /// Whether the input changed, be it IR or not.
    pub ir_changed: bool,
    /// Whether a RUN line's command or the test's `--filter` is not what it was.
    pub run_changed: bool,
    pub before: Option<Metrics>,
    pub after: Option<Metrics>,
    /// The first is the size.
    pub figures: Vec<Figure>,
    pub notes: Vec<String>,
    /// How many more of each there are now. Those with the same count as before are left out.
    pub opcodes: BTreeMap<String, i64>,
    pub directives: Vec<EditedDirective>,
    /// Under `--before`, whether a directive tells the two outputs apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noticed: Option<bool>,
    #[serde(skip)]
    pub language: Language,
    /// How much worse it got: negative for an improvement, and highest for lost coverage.
    #[serde(skip)]
    pub score: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct RunLine {
    /// `None` if it is gone.
    pub line: Option<usize>,
    pub subtarget: String,
}

/// A hand-written directive that changed, came or went.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct EditedDirective {
    /// `None` if it is gone.
    pub line: Option<usize>,
    /// `None` if it is new.
    #[serde(skip)]
    pub old_line: Option<usize>,
    pub before: Option<String>,
    pub after: Option<String>,
}

fn owned(text: &str) -> String {
    printable(text).into_owned()
}

impl Change {
    pub fn new<'a>(
        path: &str,
        unit: Unit,
        difference: &Difference,
        (old, new): (&Side<'a>, &Side<'a>),
    ) -> Self {
        let line =
            difference.new.as_ref().map(|checks| checks.line).or_else(|| new.definition(unit));
        let mut runs = Vec::new();
        let mut run_changed = filters(old) != filters(new);
        for &(before, after) in &difference.runs {
            let (before, after) = (before.map(|i| &old.runs[i]), after.map(|i| &new.runs[i]));
            if let (Some(before), Some(after)) = (before, after) {
                run_changed |= before.words != after.words;
            }
            runs.extend(after.or(before).map(|run| RunLine {
                line: after.map(|run| run.checker.line + 1),
                subtarget: owned(&run.subtarget),
            }));
        }
        let (comparison, language) = (&difference.comparison, difference.language());
        let latest = difference.new.as_ref().or(difference.old.as_ref());
        let metrics = |checks: &Checks, side: usize| {
            comparison
                .metrics
                .map_or_else(|| checks.language.metrics(&checks.body), |both| both[side])
        };
        let opcodes = difference.bodies().map(|(old, new)| language.opcode_growth(old, new));
        Self {
            path: path.to_owned(),
            line: line.map(|index| index + 1),
            last_line: difference.new.as_ref().map(|checks| checks.last_line + 1),
            function: owned(unit.name),
            unit: Noun::of(unit),
            generator: difference.checks().map_or(HAND_WRITTEN, |checks| checks.generator),
            prefix: latest.map(|checks| checks.prefix.to_owned()).unwrap_or_default(),
            target: difference.target(),
            runs,
            class: comparison.class,
            regression: difference.is_regression(),
            reasons: difference.reasons().to_vec(),
            ir_changed: difference.input_changed,
            // Two RUN lines of one text are meant to differ.
            run_changed: run_changed && !std::ptr::eq(old, new),
            before: difference.old.as_ref().map(|old| metrics(old, 0)),
            after: difference.new.as_ref().map(|new| metrics(new, 1)),
            figures: comparison.figures.clone(),
            notes: comparison.notes.iter().map(|note| owned(note)).collect(),
            opcodes: opcodes.into_iter().flatten().map(|(name, n)| (owned(name), n)).collect(),
            directives: edited_directives(difference),
            noticed: None,
            language,
            score: if comparison.class == Class::CoverageLost {
                f64::MAX
            } else {
                comparison.score
            },
        }
    }

    pub fn size(&self) -> Option<Figure> {
        self.figures.first().copied()
    }

    pub fn lost_coverage(&self) -> bool {
        self.class == Class::CoverageLost
    }

    pub fn is_worse_code(&self) -> bool {
        !self.reasons.is_empty()
    }

    /// All that changed apart from the size, in a few words each.
    pub fn remarks(&self) -> Vec<String> {
        let moved = self.figures.iter().skip(1).filter(|figure| figure.moved());
        let has_no_run = self.runs.iter().all(|run| run.line.is_none());
        let circumstances = [
            (self.lost_coverage() && has_no_run, "RUN line removed"),
            (self.run_changed, "RUN line changed"),
            (self.ir_changed, "input changed"),
            (self.noticed == Some(false), "no check notices"),
        ];
        let circumstances = circumstances.into_iter().filter(|(applies, _)| *applies);
        (moved.map(Figure::to_string).chain(self.notes.iter().cloned()))
            .chain(circumstances.map(|(_, text)| text.to_owned()))
            .collect()
    }

    /// Those of its RUN lines, sorted and without repeats.
    pub fn subtargets(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.runs.iter().map(|run| run.subtarget.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// The `--filter` options and all that follows them in the NOTE, apart from the format's version.
fn filters(side: &Side) -> Options {
    let saved = side.test.file.notes.iter().filter_map(|note| saved_options(note).ok());
    saved.fold(Options::default(), |all, own| all.followed_by(&own.only(Key::is_filter)))
}

fn edited_directives(difference: &Difference) -> Vec<EditedDirective> {
    let is_edit = matches!(difference.class(), Class::Other | Class::CoverageLost);
    if !is_edit || difference.language() != Language::Directives {
        return Vec::new();
    }
    let [old, new] =
        [&difference.old, &difference.new].map(|checks| patterns(checks).unwrap_or_default());
    let describe = |(before, after): directives::Edit| EditedDirective {
        line: after.zip(difference.new.as_ref()).map(|(index, checks)| checks.lines[index] + 1),
        old_line: before.zip(difference.old.as_ref()).map(|(at, checks)| checks.lines[at] + 1),
        before: before.map(|index| owned(old[index])),
        after: after.map(|index| owned(new[index])),
    };
    directives::edits(old, new).into_iter().map(describe).collect()
}
