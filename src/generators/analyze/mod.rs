//! The generator of `update_analyze_test_checks.py`: what an analysis prints for each function.

pub(super) mod output;

use super::per_function::body::Format;
use super::per_function::ir::{IrGenerator, Layout};
use super::per_function::listing::Printed;
use super::per_function::plan::Plan;
use super::per_function::{PerFunction, Rules};
use super::{NoteRules, ScriptInfo, llc};
use crate::base::release::{Behaviour, Release};
use crate::lit::shell::Command;
use crate::syntax::options::Key;

pub const GENERATOR: IrGenerator = IrGenerator {
    base: PerFunction {
        script: ScriptInfo {
            name: "analyze",
            file: "update_analyze_test_checks.py",
            tool: "opt",
            checks_machine_code: false,
            note: Some(NoteRules {
                options: &[Key::Function],
                also_obeys: &[],
                saves_options: |_| true,
                removes_old_notes: |_| true,
                marker: |file| file.comment_marker(),
                falls_back_to_script: true,
            }),
        },
        suits: |file, commands| !file.functions.is_empty() && commands.iter().any(analyses),
        accepts,
        rules: |_| Rules::FOR_IR,
        insertion_points: llc::insertion_points,
    },
    marker: ";",
    checks_globals: false,
    keeps_names: false,
    cites_lines: |_, _| false,
    invocations: |plan| plan.inputs(),
    read,
    lay_out: |evidence| {
        Ok(Layout::at_points(llc::insertion_points(&evidence.source), &evidence.source))
    },
};

fn analyses(opt: &&Command) -> bool {
    let prints = |word: &String| word.contains("print<") || word.contains("vplan-print");
    (opt.arguments().iter().any(prints) || opt.value("debug-only").is_some())
        && (opt.has("disable-output") || !opt.has("S"))
}

/// The script cuts a line at its first `|`, and wants opt before it and FileCheck after.
fn accepts(line: &str, _tool: Option<&str>, release: Release) -> bool {
    if release.has(Behaviour::AnalyzesAfterStages) {
        return super::opt::accepts(line, None, release);
    }
    line.split_once('|').is_some_and(|(first, rest)| {
        first.trim_start().starts_with("opt ") && rest.trim_start().starts_with("FileCheck ")
    })
}

fn read<'o>(plan: &Plan, output: &'o str) -> Vec<Printed<'o>> {
    let printed = |output::Report { name, line, body, is_plan, is_hidden }| {
        let label = format!("{}'{name}'", if is_plan { output::PLAN_HEADING } else { "" });
        let is_aligned = is_plan && plan.release.has(Behaviour::AnalyzesPlans);
        let format = if is_aligned { Format::AlignedReport } else { Format::Report };
        Printed { is_hidden, ..Printed::new(name, label, line, body, format) }
    };
    output::reports(output, plan.release).into_iter().map(printed).collect()
}
