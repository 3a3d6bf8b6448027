//! Gives RUN lines prefixes of their own, where a directive that they share must be split.

use crate::base::diagnostic::Halt;
use crate::filecheck::Checker;
use crate::mend::Call;
use crate::model::Test;
use crate::pipeline::Version;
use crate::pipeline::guard::Scope;
use crate::prefix::families::Families;
use crate::prefix::own::own_prefixes;
use crate::prefix::run_line::Site;
use crate::syntax::Edits;

/// The calls as they would be if each output had a prefix to itself.
pub fn with_own_prefixes(test: &Test, calls: &[Call], families: &Families) -> Vec<Checker> {
    let extend = |(&(checker, _), own): (&Call, Option<String>)| {
        let mut checker = checker.clone();
        checker.prefixes.extend(own);
        // A prefix that loses its last directive is then taken off.
        checker.command.words.push("--allow-unused-prefixes".to_owned());
        checker
    };
    calls.iter().zip(own_prefixes(test, calls, families)).map(extend).collect()
}

/// The version in which RUN lines name those prefixes of `wanted` that have directives. `old` is
/// the test before its directives were split.
pub fn name_prefixes<'j>(
    old: &Test,
    new: Version<'j>,
    wanted: &[Checker],
) -> Result<Version<'j>, Halt> {
    let test = new.as_lit();
    let is_used = |test: &Test, prefix: &str| {
        test.file.lines.iter().any(|line| line.find_check(&[prefix].into()).is_some())
    };
    let mut edits = Edits::new(&test.file);
    for (index, checker) in test.checkers.iter().enumerate() {
        let same = wanted.iter().find(|own| (own.run, own.step) == (checker.run, checker.step));
        let Some((wanted, site)) = same.zip(Site::find(test, index)) else { continue };
        let stays = |prefix: &&String| {
            is_used(test, prefix) || (checker.has_prefix(prefix) && !is_used(old, prefix))
        };
        let prefixes = Vec::from_iter(wanted.prefixes.iter().filter(stays).cloned());
        if prefixes != checker.prefixes {
            site.rewrite(test, &prefixes, None, &mut edits);
        }
    }
    new.revise(edits.apply()?, Scope::PREFIXES)
}
