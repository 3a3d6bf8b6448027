//! Proposes to rename or remove an option that a tool rejects.

use similar::TextDiff;

use super::Consent;
use crate::base::diagnostic::Halt;
use crate::codediff::edit::{Delta, Nature};
use crate::commands::runs::{self, Change, Filter, Setting};
use crate::mend::{Proposal, messages};
use crate::pipeline::Version;
use crate::pipeline::verdict::Verdict;

/// A tool names only the first option that it rejects.
const MAX_ROUNDS: usize = 8;

/// The test with RUN lines that its tools take, if it has others, and whether that is accepted.
pub fn without_rejected<'j>(
    test: &Version<'j>,
    consent: &Consent,
) -> Result<Option<(Version<'j>, bool)>, Halt> {
    let mut result: Option<(Version, bool)> = None;
    for _ in 0..MAX_ROUNDS {
        let (old, were_accepted) = result.clone().unwrap_or((test.clone(), true));
        let Verdict::Fails(first) = old.verdict()? else { break };
        // lit stops at a line that FileCheck rejects, but a repair needs the later ones too.
        let checkers =
            Vec::from_iter(old.as_lit().checkers.iter().filter(|_| first.is_rejection()));
        let later = old.job.session.outputs(old.as_lit(), &checkers, &[]).err();
        let failure = later.as_ref().unwrap_or(first);
        let Some((name, suggested)) = failure.rejected_option() else { break };
        let new_name = suggested.filter(|new| is_same_option(name, new));
        let option = Setting { name: name.to_owned(), value: None };
        let tool = Setting { name: "tool".to_owned(), value: Some(failure.program.clone()) };
        let change = match new_name {
            Some(new) => Change::renaming(name, new),
            None => Change::new(&[], &[option])?,
        };
        let Ok(new) = runs::edited(&old, &Filter::new(&[tool], &[], &[]), &change) else { break };

        let [before, after] = [&old, &new].map(|version| &version.as_lit().file.lines);
        let line = before.iter().zip(after).position(|(a, b)| a.text != b.text).unwrap_or(0);
        let diff = messages::lines_diff(
            [before[line].text].into_iter(),
            vec![after[line].text.to_owned()],
        );
        let new_name = new_name.map(|new| format!("-{new}")).unwrap_or_default();
        let delta = Delta::between(Nature::RunOption, &format!("-{name}"), &new_name);
        let proposals = [Proposal {
            delta,
            line,
            diff,
            comment: Vec::new(),
            context: None,
            is_accepted: false,
        }];
        let is_accepted = consent.covers(&old, &proposals);
        let mut new = new;
        new.remark(&old, super::consent::accepted(&proposals));
        result = Some((new, were_accepted && is_accepted));
    }
    Ok(result)
}

/// LLVM's tools always suggest their nearest option, which mostly does something else. It is taken
/// for a new name if it has the same words but for one typo, or all the words and more.
fn is_same_option(old: &str, new: &str) -> bool {
    const MIN_LIKENESS: f32 = 0.88;
    let has_all = |few: &str, many: &str| {
        few.split(['-', '_']).all(|word| many.split(['-', '_']).any(|other| other == word))
    };
    let negates = |name: &str| name.split('-').any(|word| matches!(word, "no" | "disable"));
    negates(old) == negates(new)
        && (TextDiff::from_chars(old, new).ratio() >= MIN_LIKENESS || has_all(old, new))
}

#[cfg(test)]
mod tests {
    use super::is_same_option;

    #[test]
    fn a_merely_near_option_is_no_new_name() {
        assert!(is_same_option("verify-machineinstr", "verify-machineinstrs"));
        assert!(is_same_option("enable-misched", "amdgpu-enable-misched"));
        assert!(!is_same_option("enable-unsafe-fp-math", "enable-no-nans-fp-math"));
        assert!(!is_same_option("amdgpu-use-sdag-ptradd", "amdgpu-use-native"));
        assert!(!is_same_option("enable-long-tail-duplication", "disable-long-tail-duplication"));
    }
}
