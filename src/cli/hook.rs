//! What a hook does on a machine without a build.

use super::resolve::Run;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::driver::toolchains_of;
use crate::output::announce;
use crate::select::Selection;

/// Whether this is a hook with no llc at hand. If so, tells the user. An llc that was named but is
/// not there stays an error.
pub fn must_lint_instead(run: &Run, selection: &Selection) -> bool {
    let toolchains = if run.tests.hook { toolchains_of(&run.env, selection) } else { Vec::new() };
    let lacking = toolchains.iter().find(|tools| tools.llc.is_none() && !tools.is_explicit());
    lacking
        .inspect(|tools| {
            let message = "no llc was found, so the tests are only linted";
            let help = format!(
                "looked in {}; build llc, or set RECHECK_LLVM_BIN",
                tools.searched.join(", ")
            );
            announce(&Diagnostic::warning(Code::ToolMissing, message).help(help));
        })
        .is_some()
}
