//! New checks come from the compiler, and the machine, that the test is meant for.

use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Halt, WayOut};
use crate::generators;
use crate::pipeline::Version;

/// In a checkout, a compiler that was merely found on `PATH` must be of its release.
pub fn require_same_release(new: &Version) -> Result<(), Halt> {
    let (job, test) = (new.job, new.test());
    let tools: Vec<_> = generators::all().iter().map(|generator| generator.script().tool).collect();
    let commands = test.checkers.iter().flat_map(|checker| test.producer(checker));
    for command in commands.filter(|command| tools.contains(&command.program())) {
        let Ok(program) = job.tools.executable(&command.invocation()[0]) else { continue };
        let other =
            job.tools.toolchain.other_release(command.program(), &program.path, &job.env.runner);
        if let Some([found, wanted]) = other {
            job.session.mark_outcome_uncacheable("it depends on where the compiler is");
            let message = format!(
                "the test is left alone, since {} is of LLVM {found} and this checkout of {wanted}",
                program.path.display()
            );
            let help = "build the checkout, or choose that compiler with --llvm-bin";
            return Err(Diagnostic::error(Code::OtherRelease, message).help(help).refuse());
        }
    }
    Ok(())
}

/// A compiler that does not know a name goes on, for another machine. Many old tests name a feature
/// that has since gone, so that counts only if the old checks fail.
pub fn unknown_subtarget(new: &Version, old: &Version) -> Option<Diagnostic> {
    let session = &new.job.session;
    let processor = session.unknown_subtarget(|_, said| said.contains("recognized processor"));
    let is_refused = processor.is_some();
    let (run, said) = processor.or_else(|| session.unknown_subtarget(|_, _| true))?;
    let line = new.test().script.runs.get(run)?.line();
    let message = "the compiler does not know a name on this RUN line, so the checks would be those of another machine";
    let found = Diagnostic::error(Code::UnknownSubtarget, message).at(line).detail(&said);
    let found =
        found.help("correct the name").fix(WayOut::AllowLoss).kind(FailureKind::RejectedOption);
    let is_refused = is_refused || old.verdict().is_ok_and(|verdict| verdict.fails());
    is_refused.then(|| Diagnostic { gist: Some(said.into()), ..found })
}
