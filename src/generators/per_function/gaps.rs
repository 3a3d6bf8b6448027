//! Messages about what generated checks leave unchecked.

use super::Plan;
use super::blocks::RunLines;
use super::body::Variants;
use super::ir::body::Heading;
use super::listing::Extent;
use crate::base::diagnostic::{Code, Diagnostic, WayOut};
use crate::base::text::{excerpt, lines, list};
use crate::generators::Context;

/// Why a RUN line that prints a function can share no block for it: who differs, and where.
pub(super) fn disagreement(
    plan: &Plan,
    run_lines: &RunLines,
    variants: &Variants,
    run: usize,
) -> Option<String> {
    let shown = |run: usize| {
        let texts = variants.body(run).map(|body| {
            let Heading { attributes, result, signature } = &body.heading;
            [&body.label, attributes, result, signature, &body.fixed_stack, &body.text]
        });
        texts.into_iter().flatten().flat_map(|text| lines(text)).collect()
    };
    difference(plan, run_lines, run, |run| variants.class(run), shown)
}

/// The same for anything that puts RUN lines into classes. `shown` gives what one of them prints.
pub fn difference<'a>(
    plan: &Plan,
    run_lines: &RunLines,
    run: usize,
    class: impl Fn(usize) -> Option<usize>,
    shown: impl Fn(usize) -> Vec<&'a str>,
) -> Option<String> {
    let table = &run_lines.table;
    let differing = |&prefix: &usize| {
        let other = table.runs[prefix].iter().find(|&&other| class(other) != class(run))?;
        Some((prefix, *other))
    };
    // The narrowest prefix is the one that ought to have served.
    let found = table.of_run[run].iter().filter_map(differing);
    let (prefix, other) = found.min_by_key(|(prefix, _)| table.runs[*prefix].len())?;
    let pair = [run.min(other), run.max(other)];
    let checkers = pair.map(|run| &plan.test.checkers[run_lines.runs[run].checker]);
    let mut text = format!("these share the prefix {} but disagree:\n", table.names[prefix]);
    text.extend(
        checkers.map(|checker| format!("  {}\n", excerpt(&plan.test.describe(checker), 1))),
    );
    let [one, other] = pair.map(shown);
    let first = one.iter().zip(&other).take_while(|(one, other)| one == other).count();
    text.push_str("first at:\n");
    for (checker, body) in checkers.iter().zip([one, other]) {
        let missing =
            if body.is_empty() { "(no such function)" } else { "(the end of the function)" };
        let shown = body.get(first).map_or(missing, |line| line.trim());
        text.push_str(&format!("  line {}: {}\n", checker.line + 1, excerpt(shown, 1)));
    }
    Some(text)
}

/// The warning for RUN lines that print a function but do not check it, and did not before.
pub fn uncovered(
    cx: &Context,
    name: &str,
    line: usize,
    checkers: &[usize],
    is_conflict: bool,
) -> Diagnostic {
    let places = list(checkers.iter().map(|&checker| cx.test.checkers[checker].line + 1));
    let runs = if checkers.len() == 1 { "RUN line at" } else { "RUN lines at" };
    let (why, fix) = match is_conflict {
        true => ("others with the same prefixes print something else", WayOut::FixPrefixes),
        false => ("LLVM's script does not find it", WayOut::Complete),
    };
    Diagnostic::warning(
        Code::Uncovered,
        format!("`{name}` is not checked by the {runs} {places}: {why}"),
    )
    .at(line)
    .about(name)
    .fix(fix)
}

/// The warning for a function that was to get checks, but is in no output.
pub fn unprinted(name: &str, line: usize) -> Diagnostic {
    let message = format!("`{name}` gets no checks, since no output holds a function of that name");
    Diagnostic::warning(Code::Uncovered, message).at(line).about(name)
}

/// What there is to say of a function whose checks, or the script's, stop short of its code.
pub(super) fn partial(variants: &Variants, name: &str, line: usize) -> Option<Diagnostic> {
    let has = |extent| variants.printed.iter().flatten().any(|function| function.extent == extent);
    let is_stress = (0..variants.printed.len())
        .any(|run| variants.body(run).is_some_and(|b| b.whole.is_some()));
    let why = if is_stress {
        "the last line, since its name starts with `stress`"
    } else if has(Extent::UpToSection) {
        "the code before a section directive inside it"
    } else {
        let message =
            format!("`{name}` is checked in full, where LLVM's script would check part of it");
        let note = Diagnostic::note(Code::Departure, message).at(line).about(name);
        return has(Extent::WholeUnlikeScript).then_some(note);
    };
    let help = "delete them and update the test, to have all of it checked";
    let warning =
        Diagnostic::warning(Code::PartialBody, format!("the checks of `{name}` cover only {why}"));
    Some(warning.at(line).about(name).help(help))
}

/// The warning for a function with a line whose check ends inside a string.
pub fn cut_string(name: &str, line: usize) -> Diagnostic {
    let message = format!("a check of `{name}` ends at a `;` in a string, as if a comment began");
    Diagnostic::warning(Code::PartialBody, message).at(line).about(name).fix(WayOut::Complete)
}
