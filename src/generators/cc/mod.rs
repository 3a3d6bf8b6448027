//! The generator of `update_cc_test_checks.py`: checks of clang's IR above each function.

pub(super) mod ast;
mod layout;

use super::per_function::insertion::InsertionPoints;
use super::per_function::ir::{self, IrGenerator};
use super::per_function::plan::{Plan, Planned};
use super::per_function::{PerFunction, Rules};
use super::{Invocation, NoteRules, ScriptInfo};
use crate::base::release::Release;
use crate::lit::shell::{Command, Redirect};
use crate::syntax::TestFile;
use crate::syntax::note::split_arguments;
use crate::syntax::options::Key;

pub const GENERATOR: IrGenerator = IrGenerator {
    base: PerFunction {
        script: ScriptInfo {
            name: "cc",
            file: "update_cc_test_checks.py",
            tool: "clang",
            checks_machine_code: false,
            note: Some(NoteRules {
                options: &[
                    Key::ClangArguments,
                    Key::Functions,
                    Key::X86ExtraScrub,
                    Key::FunctionSignature,
                    Key::CheckAttributes,
                    Key::CheckGlobals,
                ],
                also_obeys: ir::OPTIONS,
                saves_options: |_| true,
                removes_old_notes: |_| true,
                marker: |_| "//",
                falls_back_to_script: true,
            }),
        },
        suits: |file, commands| file.functions.is_empty() && commands.iter().any(|c| emits_ir(c)),
        accepts,
        rules: |_| Rules::FOR_IR,
        // Only clang knows where the functions are.
        insertion_points: |_| InsertionPoints::default(),
    },
    marker: "//",
    checks_globals: true,
    keeps_names: false,
    cites_lines,
    invocations,
    read: |_, output| ir::body::read(output),
    lay_out: layout::lay_out,
};

fn emits_ir(clang: &Command) -> bool {
    clang.has("emit-llvm") || clang.has("emit-llvm-bc")
}

/// The script cuts a line at every `|`, and wants one of clang's substitutions first and FileCheck
/// last.
fn accepts(line: &str, _tool: Option<&str>, _: Release) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    // Later scripts see a line with its substitutions made.
    let is_clang =
        matches!(first, "%clang" | "%clang_cc1" | "%clangxx") || first.ends_with("clang");
    is_clang && line.rsplit_once('|').is_some_and(|(_, last)| last.trim().starts_with("FileCheck "))
}

/// Only the compiler knows for sure, and asking it again would double the time.
fn cites_lines(file: &TestFile, checks: &[&str]) -> bool {
    const IN_SOURCE: &[&str] = &["__LINE__", "__builtin_LINE", "source_location"];
    const IN_CHECKS: &[&str] = &["line: ", "!srcloc", "__omp_offloading_", ".annotation", "assert"];
    let name = file.name.rsplit(['/', '\\']).next().unwrap_or(file.name);
    IN_SOURCE.iter().any(|word| file.text.contains(word))
        || IN_CHECKS.iter().chain([&name]).any(|word| checks.iter().any(|text| text.contains(word)))
}

/// The RUN lines whose AST is dumped. Checks at the end of a test need none.
fn dumped<'p>(plan: &'p Plan) -> impl Iterator<Item = &'p Planned<'p>> {
    let is_inline = !plan.settings.last().options.is_on(Key::GeneratedFunctions);
    // Dumps come after all RUN lines, when another precompiled header may have taken this one's place.
    let is_outdated = |run: &Planned| {
        let later = plan.test.script.runs.iter().skip(plan.test.checkers[run.checker].run + 1);
        let mut commands =
            later.flat_map(|line| line.steps.iter().flatten()).flat_map(|s| &s.pipeline);
        let header = run.command.value("include-pch");
        header.is_some() && commands.any(|command| command.value("o") == header)
    };
    plan.runs.iter().filter(move |run| is_inline && emits_ir(run.command) && !is_outdated(run))
}

fn invocations(plan: &Plan) -> Vec<Invocation> {
    let added = plan.settings.first().options.value(Key::ClangArguments).unwrap_or_default();
    let added = split_arguments(added).unwrap_or_default();
    let commands =
        |checker, pipeline| Invocation::Commands { checker, pipeline, stdin: String::new() };
    let input = |run: &Planned| {
        let mut pipeline = plan.test.checkers[run.checker].producer.clone();
        match pipeline.iter_mut().find(|command| *command == run.command) {
            Some(clang) if !added.is_empty() => clang.words.extend_from_slice(&added),
            _ => return Invocation::Input(run.checker),
        }
        commands(run.checker, pipeline)
    };
    let dump = |run: &Planned| {
        let mut clang = run.command.clone();
        let is_driver = !clang.has("cc1");
        let words = ["-fsyntax-only", "-o", "-"].into_iter().chain(is_driver.then_some("-Xclang"));
        clang.words.extend_from_slice(&added);
        clang.words.extend(words.chain(["-ast-dump=json"]).map(str::to_owned));
        clang.redirects.retain(|redirect| matches!(redirect, Redirect::Stdin(_)));
        commands(run.checker, vec![clang])
    };
    plan.runs.iter().map(input).chain(dumped(plan).map(dump)).collect()
}
