//! `Function Attrs` comments that LLVM's scripts cannot read, such as `allockind("free")`.

use std::collections::{BTreeSet, HashSet};

use super::old::is_function_attributes;
use crate::base::diagnostic::{Code, Diagnostic, WayOut};
use crate::base::text::list;
use crate::generators::ir_values::module::attributes_above;
use crate::generators::per_function::listing::Printed;
use crate::generators::per_function::plan::Plan;
use crate::model::ir_function_in;
use crate::syntax::Kind;

/// Extends a heading to such a comment unless the function's old checks leave it out.
pub fn adopt(plan: &Plan, checker: usize, output: &str, functions: &mut [Printed]) {
    let was_checked = std::cell::LazyCell::new(|| checked_by(plan, checker));
    let labelled = std::cell::LazyCell::new(|| {
        HashSet::<&str>::from_iter(
            plan.test.blocks.iter().filter_map(|b| ir_function_in(b.label()?)),
        )
    });
    for function in functions.iter_mut().filter(|f| f.heading.start == f.line) {
        if let Some(comment) = attributes_above(output, function.line)
            && (plan.request.complete
                || was_checked.contains(function.name)
                || !labelled.contains(function.name))
        {
            function.heading.start = comment.start;
        }
    }
}

/// The functions with a check of their attributes above their label.
fn checked_by<'a>(plan: &Plan<'a>, checker: usize) -> HashSet<&'a str> {
    let checker = &plan.test.checkers[checker];
    let pairs = plan.test.file.lines.windows(2);
    (pairs.filter_map(|pair| pair[0].directive.zip(pair[1].directive)))
        .filter(|(above, label)| is_function_attributes(above) && label.kind == Kind::Label)
        .filter(|(above, _)| checker.has_prefix(above.prefix))
        .filter_map(|(_, label)| ir_function_in(label.pattern))
        .collect()
}

/// The warning for functions whose blocks leave such a comment out.
pub fn unchecked(plan: &Plan, names: &BTreeSet<&str>) -> Option<Diagnostic> {
    let first = names.first()?;
    let message = format!(
        "the attributes of {} are not checked: LLVM's script cannot read a quote or a symbol in them",
        list(names.iter().map(|name| format!("`{name}`")))
    );
    let function = plan.test.file.functions.iter().find(|function| function.name == *first);
    let warning = Diagnostic::warning(Code::PartialBody, message).about(first);
    Some(warning.at(function.map_or(0, |function| function.line())).fix(WayOut::Complete))
}
