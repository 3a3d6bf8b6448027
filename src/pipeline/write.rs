//! The one way to the disk.

use super::guard::Approved;
use super::job::{Job, Mode};
use super::outcome::{Action, Change};
use super::{Version, patch};
use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::files;
use crate::base::text::{encode, lines_with_endings};
use crate::syntax::LineMap;

/// Replaces the test, wholly or not at all, or says what would change.
pub fn write(approved: Approved) -> Result<Action, Halt> {
    let Some((new, change)) = approved.into_change() else { return Ok(Action::None) };
    let job = new.job;
    let Mode::Preview { diff } = job.settings().mode else {
        replace(job, new.text())?;
        job.say_all(new.changes.remarks.clone());
        follow_lines(job, new.text());
        return Ok(Action::Written(change.into()));
    };
    job.say_all(new.changes.remarks.clone());
    new.say([stale(&new)]);
    let patch = if diff { patch::of(job, new.text()) } else { Vec::new() };
    Ok(Action::Previewed(Change { patch, ..change }.into()))
}

fn replace(job: &Job, text: &str) -> Result<(), Halt> {
    job.session.mark_outcome_uncacheable("it is a write");
    let edited = |message| Diagnostic::error(Code::EditedMeanwhile, message);
    match files::replace(job.path, &encode(text), Some(&encode(job.text))) {
        Ok(true) => Ok(()),
        Ok(false) if job.selected.content.is_some() => {
            let refusal = edited("has changes that are not staged, so it is left alone");
            Err(refusal.help("stage or stash them").refuse())
        }
        Ok(false) => {
            let refusal = edited("was edited while its commands ran, so it is left alone");
            Err(refusal.help("run the command again").refuse())
        }
        Err(error) => Err(Diagnostic::error(Code::Io, format!("cannot be written: {error}"))
            .help("the test is unchanged; check the free space and the folder's permissions")
            .fail()),
    }
}

/// Points the messages so far into the text that has just been written.
fn follow_lines(job: &Job, new: &str) {
    let map = std::cell::LazyCell::new(|| LineMap::between(job.text, new));
    let same = lines_in_common(job.text, new);
    let mut said = job.said.borrow_mut();
    for line in said.iter_mut().filter_map(|d| d.line.as_mut()).filter(|line| **line > same) {
        *line = map.nearest(*line - 1) + 1;
    }
}

fn lines_in_common(one: &str, other: &str) -> usize {
    lines_with_endings(one).zip(lines_with_endings(other)).take_while(|(a, b)| a == b).count()
}

fn stale(new: &Version) -> Diagnostic {
    let file = &new.as_lit().file;
    let line = lines_in_common(new.job.text, new.text()).min(file.lines.len().saturating_sub(1));
    let message = match file.function_at(line).map(|function| file.functions[function].name) {
        Some(name) => format!("this test would change, first in `{name}`"),
        None => "this test would change".to_owned(),
    };
    Diagnostic::error(Code::Stale, message).at(line).fix(WayOut::Same)
}
