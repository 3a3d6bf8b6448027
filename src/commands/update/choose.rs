//! Which generators work on a test.

use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::release::Release;
use crate::base::text::list;
use crate::generators::{self, Generator, Request, ScriptInfo};
use crate::model::Test;
use crate::pipeline::verdict::require_run_line;
use crate::syntax::Prefixes;
use crate::syntax::options::Key;

/// `tool` is the value of `--tool`. The checkout's scripts come first, so that a built-in generator
/// settles the list of unused prefixes.
pub fn generators(
    test: &Test,
    request: &Request,
    tool: Option<&str>,
    release: Release,
) -> Result<Vec<Box<dyn Generator>>, Halt> {
    let settle = |generator| generators::or_its_script(generator, &test.file, request, release);
    let mut chosen: Vec<_> = wanted(test, request, tool)?.into_iter().map(settle).collect();
    chosen.sort_by_key(|generator| generator.script().note.is_some());
    Ok(chosen)
}

fn wanted(
    test: &Test,
    request: &Request,
    tool: Option<&str>,
) -> Result<Vec<Box<dyn Generator>>, Halt> {
    if test.file.opts_out() {
        return Err(Halt::skipped("its first line says not to generate checks"));
    }
    require_run_line(test)?;
    require_own(test, request)?;
    match request.generator.and_then(generators::by_name) {
        Some(chosen) => Ok(vec![chosen]),
        None if test.file.notes.is_empty() => for_new_test(test, tool),
        None => Ok(generators::of_test(test)),
    }
}

/// Skips a test whose checks come from another generator than the one that is asked for.
pub fn require_own(test: &Test, request: &Request) -> Result<(), Halt> {
    let file = &test.file;
    let is_open = file.notes.is_empty() || request.options.is_on(Key::ForceUpdate);
    let chosen = request.generator.and_then(generators::by_name);
    if !is_open && chosen.is_some_and(|chosen| file.note_of(chosen.script().file).is_none()) {
        let others = list(file.notes.iter().map(|note| note.script_name()));
        return Err(Halt::skipped(format!(
            "its checks come from {others}; --force-update takes it over"
        )));
    }
    Ok(())
}

fn for_new_test(test: &Test, tool: Option<&str>) -> Result<Vec<Box<dyn Generator>>, Halt> {
    let mut suiting = generators::for_new_test(test, tool);
    // Beside llc's RUN lines, those of another tool that have their checks are left as they are.
    let is_for_llc = |found: &dyn Generator| found.script().checks_machine_code;
    if suiting.iter().any(|found| is_for_llc(&**found)) {
        suiting.retain(|found| is_for_llc(&**found) || lacks_checks(test, found.script()));
    }

    let [first, _, ..] = &suiting[..] else { return Ok(suiting) };
    if !test.file.functions.is_empty() && have_own_prefixes(test, &suiting, tool) {
        return Ok(suiting);
    }
    let message = format!("its RUN lines suit several generators: {}", names(&suiting));
    Err(Diagnostic::error(Code::UnclearGenerator, message)
        .at(test.script.runs[0].line())
        .help("choose one with `--generator`")
        .fix(WayOut::Generator(first.script().name.to_owned()))
        .refuse())
}

/// Whether no prefix would get blocks from two of these generators.
fn have_own_prefixes(test: &Test, generators: &[Box<dyn Generator>], tool: Option<&str>) -> bool {
    let mut seen = Prefixes::new();
    generators.iter().all(|generator| {
        let own = test.checkers.iter().filter(|checker| generator.takes(test, checker, tool));
        let own: Prefixes = own.flat_map(|checker| checker.prefix_set()).collect();
        own.into_iter().all(|prefix| seen.insert(prefix))
    })
}

fn lacks_checks(test: &Test, script: ScriptInfo) -> bool {
    let mut own = test.checkers.iter().filter(|c| script.command_of(test, c, None).is_some());
    own.any(|checker| !test.blocks.iter().any(|block| checker.has_prefix(block.prefix)))
}

/// The notice for a new test that no generator suits.
pub fn none_suits() -> Diagnostic {
    Diagnostic::note(Code::Skipped, "no RUN line yields checks, since none suits a generator")
        .help(format!("`--generator` names one of {}", names(&generators::all())))
}

fn names(generators: &[Box<dyn Generator>]) -> String {
    list(generators.iter().map(|generator| generator.script().name))
}
