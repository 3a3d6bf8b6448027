//! Tells the user which tools a run takes, before it starts.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::text::printable;
use crate::exec::Toolchain;
use crate::output::{self, console};
use crate::pipeline::job::Environment;
use crate::select::Selection;

/// One toolchain for each checkout that holds a selected test.
pub fn toolchains_of(env: &Environment, selection: &Selection) -> Vec<Arc<Toolchain>> {
    let mut folders = BTreeSet::new();
    let mut found: Vec<Arc<Toolchain>> = Vec::new();
    for test in selection.tests.iter().filter(|test| folders.insert(test.path.parent())) {
        let Ok(path) = files::absolute(&test.path) else { continue };
        let toolchain = env.suites.toolchains.for_folder(path.parent().unwrap_or(&path));
        if !found.iter().any(|known| Arc::ptr_eq(known, &toolchain)) {
            found.push(toolchain);
        }
    }
    found
}

/// Says nothing of a missing llc: each test that needs it reports that.
pub fn announce(env: &Environment, selection: &Selection) {
    let mut said = BTreeSet::new();
    let mut lacks_filecheck = false;
    for toolchain in toolchains_of(env, selection) {
        let Some(llc) = &toolchain.llc else { continue };
        let filecheck = env.verify.then(|| toolchain.tool("FileCheck"));
        // Finding out what the two programs are is most of a short run, so it is done side by side.
        let facts = std::thread::scope(|scope| {
            if let Some(Ok(program)) = &filecheck {
                let _ =
                    std::thread::Builder::new().spawn_scoped(scope, || env.runner.key_for(program));
            }
            toolchain.facts(&env.runner)
        });
        let line = format!(
            "using {} (LLVM {}, from {}), in the format of release {}",
            llc.display(),
            facts.version.as_deref().unwrap_or("of unknown version"),
            toolchain.origin,
            facts.release,
        );
        if said.insert(line.clone()) {
            console::say(&printable(&line));
        }
        lacks_filecheck |= matches!(filecheck, Some(Err(_)));
    }
    if lacks_filecheck {
        let message = "FileCheck was not found beside llc or on PATH, so no test is verified";
        let help = "build it, or pass --no-verify to go without";
        output::announce(&Diagnostic::warning(Code::Unverified, message).help(help));
    }
}

/// Says which tools were built again while the run used them, and whether any was.
pub fn report_relinked(env: &Environment) -> bool {
    let relinked = env.runner.relinked();
    for program in &relinked {
        let message = format!(
            "{} changed during the run, so the results come from two versions of it",
            program.display()
        );
        output::announce(
            &Diagnostic::error(Code::ToolChanged, message)
                .help("wait for the build to end, and run again"),
        );
    }
    !relinked.is_empty()
}
