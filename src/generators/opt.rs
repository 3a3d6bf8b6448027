//! The generator of `update_test_checks.py`: checks of IR at the top of each function.

use super::per_function::insertion::{Source, opens_definition};
use super::per_function::ir::{self, Evidence, IrGenerator, Layout, Site};
use super::per_function::{PerFunction, Rules};
use super::{NoteRules, ScriptInfo, llc};
use crate::base::diagnostic::Halt;
use crate::base::release::{Behaviour, Release};
use crate::base::text::after_digits;
use crate::syntax::is_name_char;
use crate::syntax::options::Key;

pub const GENERATOR: IrGenerator = IrGenerator {
    base: PerFunction {
        script: ScriptInfo {
            name: "opt",
            file: "update_test_checks.py",
            tool: "opt",
            checks_machine_code: false,
            note: Some(NoteRules {
                options: &[
                    Key::Tool,
                    Key::Function,
                    Key::PreserveNames,
                    Key::FunctionSignature,
                    Key::ScrubAttributes,
                    Key::CheckAttributes,
                    Key::CheckGlobals,
                    Key::InstructionComments,
                ],
                also_obeys: ir::OPTIONS,
                saves_options: |_| true,
                removes_old_notes: |_| true,
                marker: |file| file.comment_marker(),
                falls_back_to_script: true,
            }),
        },
        suits: |file, commands| !file.functions.is_empty() && commands.iter().any(|c| c.has("S")),
        accepts,
        rules: |_| Rules::FOR_IR,
        insertion_points: llc::insertion_points,
    },
    marker: ";",
    checks_globals: true,
    keeps_names: true,
    cites_lines: |_, _| false,
    invocations: |plan| plan.inputs(),
    read: |_, output| ir::body::read(output),
    lay_out,
};

/// The script cuts a line, or the first branch of its `%if`, at every `|`. It wants the tool and
/// FileCheck last.
pub fn accepts(line: &str, tool: Option<&str>, _: Release) -> bool {
    let branch = line.split_once("%{").and_then(|(_, rest)| rest.split_once("%}"));
    let branch = branch.filter(|(branch, _)| line.contains("%if") && branch.contains('|'));
    let mut stages = branch.map_or(line, |(branch, _)| branch).rsplit('|').map(str::trim);
    stages.next().is_some_and(|last| last.starts_with("FileCheck "))
        && stages.next().and_then(|stage| stage.split(' ').next()) == tool.or(Some("opt"))
}

fn lay_out<'a>(Evidence { source, .. }: &Evidence<'a>) -> Result<Layout<'a>, Halt> {
    let mut layout = Layout::at_points(llc::insertion_points(source), source);
    layout.stray_lines.extend(dropped_outside_functions(source));
    let opens_function = |&line: &usize| {
        opens_definition(source.file.lines[line].text, is_name_char, true)
            && source.settings.is_enabled(line)
    };
    layout.globals_at = source.file.functions.iter().map(|f| f.span.start).find(opens_function);
    if !source.file.is_mir() {
        layout.indents = indents(source, &layout.sites);
    }
    Ok(layout)
}

/// The script takes a check for that of a global if it has `@` or a variable, or follows one.
fn dropped_outside_functions(source: &Source) -> Vec<usize> {
    let (file, openers) = (source.file, llc::openers(source));
    let (mut dropped, mut follows_dropped) = (Vec::new(), false);
    for (index, line) in file.lines.iter().enumerate() {
        if !source.settings.is_enabled(index) {
            continue;
        }
        let is_taken = || {
            follows_dropped
                || openers[index].is_some()
                || line.text.contains('@')
                || line.text.contains("[[")
        };
        follows_dropped = line.is_comment()
            && file.function_at(index).is_none()
            && (line.text.trim_ascii_start() == ";." || (source.is_check(index) && is_taken()));
        dropped.extend(follows_dropped.then_some(index));
    }
    dropped
}

/// Whatever is indented gets two spaces, apart from the comments above a function's checks.
fn indents(source: &Source, sites: &[Site]) -> Vec<(usize, usize)> {
    let indents_records = source.settings.release().has(Behaviour::IndentsDebugRecords);
    let mut tops = sites.iter().filter(|site| !site.is_hidden && site.is_selected).peekable();
    let mut indents = Vec::new();
    for (index, line) in source.file.lines.iter().enumerate() {
        let code = line.text.trim_start();
        let old = &line.text[..line.text.len() - code.len()];
        while tops.next_if(|site| site.at <= index).is_some() {}
        if old.is_empty() || tops.peek().is_some_and(|site| site.line < index) {
            continue;
        }
        let options = &source.settings.at(index).options;
        let is_deep = (indents_records && code.starts_with("#dbg_"))
            || (is_switch_case(code) && options.version() >= 7);
        let new = if is_deep { "    " } else { "  " };
        indents.extend((old != new && options.is_on(Key::Enabled)).then_some((index, new.len())));
    }
    indents
}

fn is_switch_case(code: &str) -> bool {
    let after_value = || after_digits(after_digits(code.strip_prefix('i')?)?.strip_prefix(' ')?);
    after_value().is_some_and(|rest| rest.starts_with(", label %"))
}
