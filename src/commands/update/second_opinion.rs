//! Where the checkout's scripts are not ones that recheck knows, they have the last word on bytes.

use similar::TextDiff;

use super::invoke;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::exec::Output;
use crate::generators::{self, Generator, Invocation, Request};
use crate::pipeline::Version;
use crate::pipeline::guard::{self, Scope};
use crate::pipeline::verdict::Verdict;

/// What a generator was given, and what it wrote.
pub struct Drafted<'a, 'j> {
    pub base: &'a Version<'j>,
    pub outputs: &'a [(Invocation, Output)],
    pub own: Option<&'a Version<'j>>,
}

/// The script's text, if that is to take the place of recheck's. `finish` puts back what the script
/// should not have removed. What there is to say is added to `found`.
pub fn ask<'j>(
    generator: &dyn Generator,
    request: &Request,
    Drafted { base, outputs, own }: Drafted<'_, 'j>,
    finish: impl FnOnce(Version<'j>) -> Option<Version<'j>>,
    found: &mut Vec<Diagnostic>,
) -> Option<Version<'j>> {
    let (job, script) = (base.job, generator.script());
    let is_settled = own.map_or(!base.is_generated(), |own| own.text() == job.text);
    if is_settled || script.note.is_none() || !job.tools.toolchain.must_ask(script.file) {
        return None;
    }
    let Some(path) = job.tools.toolchain.script(script.file, job.folder()) else {
        let message = format!(
            "UpdateTestChecks/common.py is not one that recheck knows, and there is no {} to ask",
            script.file
        );
        found.push(
            Diagnostic::warning(Code::ScriptUnasked, message)
                .help("the checks are in the form of LLVM's own script"),
        );
        return None;
    };
    let (file, name) = (&base.test().file, job.path.display());
    let arguments = generators::script_arguments(generator, &request.options);
    let written = invoke::run_script(
        job,
        base.test(),
        (&path, &arguments),
        &generators::for_script(file, script.file),
        outputs,
    );
    let written =
        written.inspect_err(|why| log::debug!("{name}: {} {why}: {why:?}", script.file)).ok()?;
    let text =
        generators::from_script(file, script.file, &written, own.map(|own| &own.test().file));
    let theirs =
        text.ok().and_then(|text| base.revise(text, Scope::GENERATED).ok()).and_then(finish)?;
    let ours = own.unwrap_or(base);
    if theirs.text() == ours.text() {
        return None;
    }
    let passes = |version: &Version| {
        version.verdict().is_ok_and(|verdict| !matches!(verdict, Verdict::Fails(_)))
    };
    let wins = guard::is_harmless(base, &theirs) && (passes(&theirs) || !passes(ours));
    if log::log_enabled!(log::Level::Debug) {
        let diff = TextDiff::from_lines(ours.text(), theirs.text());
        log::debug!(
            "{name}: the script's text {}:\n{}",
            if wins { "wins" } else { "does harm" },
            diff.unified_diff().header("recheck", script.file)
        );
    }
    found.push(match wins {
        true => Diagnostic::note(
            Code::ScriptDiffers,
            format!("its checks are as the checkout's {} writes them", script.file),
        ),
        false => Diagnostic::note(
            Code::ScriptOverruled,
            format!(
                "the checkout's {} would do harm here, so the checks are recheck's",
                script.file
            ),
        ),
    });
    wins.then_some(theirs)
}
