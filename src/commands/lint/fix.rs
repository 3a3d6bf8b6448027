//! `lint --fix`: removes what nothing reads. A misspelling stays, since the check that its
//! correction wakes may fail.

use super::{findings, prefixes};
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::list;
use crate::exec::Session;
use crate::lit::Dialect;
use crate::model::Test;
use crate::pipeline::guard::{Edit, RunChanges};
use crate::pipeline::job::{Environment, Job, Selected};
use crate::pipeline::outcome::{Outcome, Status};
use crate::pipeline::{self, Proposal, Rewriter};
use crate::prefix::removal::without_directives;
use crate::prefix::run_line::{Site, drop_empty_continuations};
use crate::syntax::{Prefixes, TestFile};

/// The words of the command, for a finding that it deals with.
pub const COMMAND: &str = "lint --fix";

/// Whether the test counts its own lines. None is removed then, since no verdict follows.
pub fn counts_lines(file: &TestFile) -> bool {
    ["@LINE", "%(line", "@+", "@-"].iter().any(|mark| file.text.contains(mark))
}

/// Fixes a test if it has anything to fix, and reports what is left.
pub fn run(env: &Environment, selected: &Selected) -> Outcome {
    let found = super::run(selected);
    if !found.diagnostics.iter().any(|finding| finding.fix.as_deref() == Some(COMMAND)) {
        return found;
    }
    let fixed = pipeline::run(env, &Tidy, selected);
    if fixed.status == Status::Unchanged { found } else { fixed }
}

struct Tidy;

impl Rewriter for Tidy {
    fn parse<'t>(&self, job: &'t Job, text: &'t str) -> Result<Test<'t>, Stop> {
        Test::parse(&job.name, text, &Dialect { force_branches: true, ..job.dialect() })
    }

    fn propose(
        &self,
        job: &Job,
        _: &Session,
        test: &Test,
        _: &mut Vec<Diagnostic>,
    ) -> Result<Proposal, Stop> {
        let found = [prefixes::dead_prefixes(test), prefixes::unused(test)].concat();
        let subjects = |code: Code| -> Prefixes {
            let own = found.iter().filter(|f| f.code == code && f.fix.as_deref() == Some(COMMAND));
            own.filter_map(|finding| finding.subject.as_deref()).collect()
        };
        let (dead, unused) = (subjects(Code::DeadPrefix), subjects(Code::UnusedPrefix));
        let mut edits = without_directives(test, &dead);
        for (index, checker) in test.checkers.iter().enumerate() {
            let kept: Vec<String> =
                checker.prefixes.iter().filter(|p| !unused.contains(p.as_str())).cloned().collect();
            if let Some(site) = Site::find(test, index).filter(|_| kept != checker.prefixes) {
                site.rewrite(test, &kept, None, &mut edits);
                drop_empty_continuations(&test.script.runs[checker.run].lines, &mut edits)?;
            }
        }
        let text = edits.apply()?;
        let removed = [("the dead blocks of", &dead), ("the unused", &unused)];
        let removed = removed.into_iter().filter(|(_, names)| !names.is_empty());
        let note = |(what, names): (&str, &Prefixes)| {
            Diagnostic::note(Code::Prefixes, format!("removing {what} {}", list(names)))
        };
        let description = removed.map(note).chain(findings(&job.name, &text)?).collect();
        let runs = RunChanges {
            unread: dead.into_iter().map(str::to_owned).collect(),
            ..RunChanges::default()
        };
        Ok(Proposal {
            text: Some(text),
            edit: Edit::RunLines,
            runs,
            description,
            ..Proposal::default()
        })
    }
}
