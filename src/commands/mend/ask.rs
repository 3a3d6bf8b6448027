//! Asks the user about each unsafe repair of a test.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use dialoguer::Input;
use dialoguer::console::{Key, Term};

use super::call::Call;
use super::edit::{Action, Edit};
use super::plan::Repair;
use super::repair::failure_count;
use super::show;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::{excerpt, printable};
use crate::exec::CANCEL;
use crate::model::Test;
use crate::output::console;
use crate::pipeline::job::Job;
use crate::syntax::{Directive, TestFile};

/// The indices of the unsafe repairs that the user accepts. Those that were edited are changed in
/// place. Fails after Ctrl-C, or if the terminal goes away.
pub fn ask(
    job: &Job,
    test: &Test,
    calls: &[Call],
    repairs: &mut [Repair],
) -> Result<HashSet<usize>, Halt> {
    let doubtful: Vec<usize> = (0..repairs.len()).filter(|&i| repairs[i].doubt.is_some()).collect();
    if doubtful.is_empty() {
        return Ok(HashSet::new());
    }
    let mut ask_all = || {
        let mut accepted = HashSet::new();
        for (asked, &index) in doubtful.iter().enumerate() {
            CANCEL.signal().is_none().then_some(())?;
            let (path, line) = (job.selected.path.display(), repairs[index].line() + 1);
            let heading = format!("\n{path}:{line}: {} of {}", asked + 1, doubtful.len());
            say(&format!("{heading}, {}", question(test, &repairs[index])));
            if decide(test, calls, repairs, index)? {
                accepted.insert(index);
            }
        }
        Some(accepted)
    };
    let accepted = console::exclusively(|| {
        ask_all().or_else(|| {
            await_interruption();
            None
        })
    });
    let message = "a question was not answered, so the test is left alone";
    accepted.ok_or_else(|| Diagnostic::error(Code::UnsafeRepair, message).refuse())
}

/// Ctrl-C at a prompt reaches the rest of the program by way of another thread. Until it has, the
/// next test must not start to ask.
fn await_interruption() {
    let deadline = Instant::now() + Duration::from_secs(1);
    while CANCEL.signal().is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn say(text: &str) {
    console::say(&printable(text));
}

/// Why the repair is unsafe, its lines, and the output around it.
fn question(test: &Test, repair: &Repair) -> String {
    let mut lines: Vec<String> = repair.doubt.iter().map(show::unsafe_because).collect();
    lines.extend(show::diff(&test.file, repair).lines().map(str::to_owned));
    if let Some(output) = &repair.output {
        let checker = test.checkers.iter().find(|checker| checker.line == output.run_line);
        lines.extend(checker.map(|c| excerpt(&format!("output of {}", test.describe(c)), 1)));
        for (index, text) in &output.lines {
            let mark = if output.matched.contains(index) { '>' } else { ' ' };
            lines.push(excerpt(&format!("{mark} {:5} | {text}", index + 1), 1));
        }
    }
    lines.join("\n    ")
}

/// Whether the user takes the repair with this index.
fn decide(test: &Test, calls: &[Call], repairs: &mut [Repair], index: usize) -> Option<bool> {
    loop {
        say("[a]ccept, [s]kip or [e]dit?");
        match read_choice()? {
            'a' => return Some(true),
            's' => return Some(false),
            _ => {}
        }
        let failures = failure_count(test, calls, repairs);
        let edit = |edit| edited(&test.file, edit);
        let edits = repairs[index].edits.iter().map(edit).collect::<Option<_>>()?;
        let proposed = std::mem::replace(&mut repairs[index].edits, edits);
        if failure_count(test, calls, repairs).is_some_and(|now| Some(now) <= failures) {
            return Some(true);
        }
        repairs[index].edits = proposed;
        say("that does not match the output");
    }
}

fn read_choice() -> Option<char> {
    loop {
        match Term::stderr().read_key().ok()? {
            Key::Char(key @ ('a' | 's' | 'e')) => return Some(key),
            // Ctrl-D.
            Key::Char('\u{4}') => return Some('s'),
            _ => {}
        }
    }
}

/// The edit with the patterns that the user types over its own. A line that was to go is offered
/// as it stands.
fn edited(file: &TestFile, edit: &Edit) -> Option<Edit> {
    let whole =
        |line: &str| match Directive::parse(line).or(Directive::parse_bare(line.trim_start())) {
            Some(Directive { pattern, .. }) if !pattern.trim().is_empty() => {
                let (header, pattern) = line.split_at(line.len() - pattern.trim_start().len());
                Some(header.to_owned() + &read_pattern(pattern)?)
            }
            _ => Some(line.to_owned()),
        };
    let action = match &edit.action {
        Action::Rewrite(span, pattern) => Action::Rewrite(span.clone(), read_pattern(pattern)?),
        Action::Replace(lines) => {
            Action::Replace(lines.iter().map(|l| whole(l)).collect::<Option<_>>()?)
        }
        Action::Insert(line) => Action::Insert(whole(line)?),
        Action::Delete => Action::Replace(vec![whole(file.lines[edit.line].content())?]),
    };
    Some(Edit { action, ..edit.clone() })
}

fn read_pattern(proposed: &str) -> Option<String> {
    Input::new().with_prompt("pattern").with_initial_text(printable(proposed)).interact_text().ok()
}
