//! The warnings about one test that the command line causes, hides or makes into errors.

use super::{Generator, Request};
use crate::base::diagnostic::{Code, Diagnostic, Halt, Severity};
use crate::base::text::list;
use crate::syntax::options::Key;

/// Adds a warning for the options that none of a test's generators obeys, and applies `--warnings`.
pub fn settle_warnings(
    chosen: &[Box<dyn Generator>],
    request: &Request,
    found: &mut Vec<Diagnostic>,
) -> Result<(), Halt> {
    found.extend(ignored_options(chosen, request));
    // LLVM's scripts warn of a RUN line that they skip.
    let is_warning = |found: &Diagnostic| {
        found.severity == Severity::Warning || found.code == Code::SkippedRunLine
    };
    match (request.options.value(Key::Warnings), found.iter().position(is_warning)) {
        (Some("hide"), _) => found.retain(|found| !is_warning(found)),
        (Some("error"), Some(first)) => {
            let error = found.swap_remove(first).severity(Severity::Error);
            return Err(error.detail("warnings are errors, so the test is left alone").refuse());
        }
        _ => {}
    }
    Ok(())
}

fn ignored_options(chosen: &[Box<dyn Generator>], request: &Request) -> Option<Diagnostic> {
    let ignored = request.options.only(|key| chosen.iter().all(|g| !g.script().obeys(key)));
    if chosen.is_empty() || ignored.0.is_empty() {
        return None;
    }
    let mut names: Vec<_> = ignored.0.iter().map(|s| format!("`--{}`", s.spec.name)).collect();
    names.dedup();
    let verb = if names.len() == 1 { "has" } else { "have" };
    let scripts = list(chosen.iter().map(|generator| generator.script().file));
    let message = format!("{} {verb} no effect on the checks of {scripts}", list(names));
    let warning = Diagnostic::warning(Code::IgnoredOption, message);
    Some(match chosen.iter().any(|generator| generator.script().note.is_none()) {
        true => warning.help("the checkout's script reads options only from the NOTE's UTC_ARGS"),
        false => warning,
    })
}
