//! What a person asserted stays asserted.

use super::Pair;
use crate::base::diagnostic::{Code, Diagnostic, FailureKind, WayOut};
use crate::base::text::count;
use crate::generators::claims::{self, Fate};
use crate::pipeline::Version;

/// An error for each way in which a regeneration has not honoured hand-written directives.
pub fn lost(pair: &Pair, fresh: &Version) -> Vec<Diagnostic> {
    let Pair { before, ownership, checkers, .. } = pair;
    let (job, after) = (fresh.job, super::reading(fresh, fresh.changes.scope));
    let pairs = checkers.iter().filter_map(|&(old, new)| Some([old, new?]));
    let input_of =
        |[_, new]: [usize; 2]| job.session.outputs(after, &[&after.checkers[new]], &[]).ok()?.pop();
    let claims = claims::find((before, &ownership[0]), after, pairs, input_of);
    let describe = |fate: Fate| {
        let lines = Vec::from_iter(claims.iter().filter(|c| c.fate == fate).map(|c| c.line));
        let directives = count(lines.len(), "hand-written directive");
        let (message, help, kind) = match fate {
            Fate::Holds => (
                format!("the new checks would no longer assert what {directives} did"),
                "`recheck fix` keeps a test hand-written",
                FailureKind::Loss,
            ),
            Fate::Fails => (
                format!("the new checks would replace {directives} that the output does not match"),
                "the test may have caught a bug; `recheck fix` proposes repairs",
                FailureKind::Loss,
            ),
            Fate::Fires => (
                format!(
                    "the new checks would ask for what {} forbids",
                    count(lines.len(), "-NOT directive")
                ),
                "the test may have caught a bug",
                FailureKind::Forbidden,
            ),
        };
        let error =
            Diagnostic::error(Code::DroppedAssertion, message).at(*lines.first()?).kind(kind);
        Some(error.detail(claims::quote(before, &lines)).help(help).fix(WayOut::AllowLoss))
    };
    [Fate::Holds, Fate::Fails, Fate::Fires].into_iter().filter_map(describe).collect()
}
