//! Makes sure that globals come out the same on every run, before they are first checked.
//!
//! A pass that walks a set of pointers creates them in another order each time, and one run of
//! FileCheck cannot show that.

use super::globals::Globals;
use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::text::excerpt;
use crate::generators::Invocation;
use crate::generators::ir_values::{Patterns, module};
use crate::generators::per_function::plan::Plan;

/// Two equally likely orders go unnoticed once in 8,192 times.
const REPEATS: usize = 14;

/// What must still run. `first` are the invocations of the plan's RUN lines, and `repeated` the
/// outputs of an earlier answer.
pub fn require_stable(
    plan: &Plan,
    (globals, patterns): (&Globals, &Patterns),
    first: &[Invocation],
    repeated: &[&str],
) -> Result<Vec<Invocation>, Halt> {
    let mut runs = plan.runs.iter().zip(first).filter(|(run, _)| {
        let checker = &plan.test.checkers[run.checker];
        // A later RUN line may have replaced a temporary file.
        globals.first_checked_by.contains(&run.checker)
            && checker.input_file.is_none()
            && !plan.test.script.runs[checker.run].written.contains("%t")
    });
    if repeated.is_empty() {
        return Ok(runs.flat_map(|(run, first)| repeats(plan, run.checker, first)).collect());
    }
    for (outputs, (run, _)) in repeated.chunks(REPEATS).zip(&mut runs) {
        let one = definitions(outputs[0], patterns)?;
        for output in &outputs[1..] {
            let other = definitions(output, patterns)?;
            if one != other {
                return Err(unstable(plan.test.checkers[run.checker].line, [&one, &other]));
            }
        }
    }
    Ok(Vec::new())
}

fn repeats(plan: &Plan, checker: usize, first: &Invocation) -> Vec<Invocation> {
    let pipeline = match first {
        Invocation::Commands { pipeline, .. } => pipeline,
        _ => &plan.test.checkers[checker].producer,
    };
    // No tool reads this variable. It keeps a run from being answered by the one before.
    let repeat = |number: usize| {
        let mut pipeline = pipeline.clone();
        for command in &mut pipeline {
            command.words.splice(..0, ["env".to_owned(), format!("RECHECK_REPEAT={number}")]);
        }
        Invocation::Commands { checker, pipeline, stdin: String::new() }
    };
    (1..=REPEATS).map(repeat).collect()
}

fn definitions<'o>(output: &'o str, patterns: &Patterns) -> Result<Vec<&'o str>, Halt> {
    let bodies = module::definitions(output).into_iter().map(|function| function.body);
    let mut wanted = Vec::new();
    for (_, line) in module::globals(output, bodies).concat() {
        wanted.extend(patterns.wants(line)?.then_some(line));
    }
    Ok(wanted)
}

fn unstable(line: usize, [one, other]: [&[&str]; 2]) -> Halt {
    let first = one.iter().zip(other).take_while(|(one, other)| one == other).count();
    let shown = |lines: &[&str]| excerpt(lines.get(first).unwrap_or(&"(nothing)"), 1);
    let message = "the globals that this RUN line prints change from run to run, so checks of \
                   them would fail at random";
    (Diagnostic::error(Code::Failing, message).at(line))
        .detail(format!("one run: {}", shown(one)))
        .detail(format!("another: {}", shown(other)))
        .help("the test is left alone; check no global variables, or pick some with --global-value-regex")
        .fix(WayOut::SmartGlobals)
        .refuse()
}
