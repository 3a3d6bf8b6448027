//! A change as a patch that `git apply` takes.

use std::fmt::Write;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use crate::base::checkout;
use crate::base::platform::from_os;
use crate::base::text::{encode, lines_with_endings};
use crate::pipeline::job::Job;

const CONTEXT_LINES: usize = 3;
/// After this long the search for a short patch settles for a correct one.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn of(job: &Job, after: &str) -> Vec<u8> {
    let path = path_in_patch(job.path);
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    let path = names.map(from_os).collect::<Vec<_>>().join("/");
    encode(&unified(&path, job.text, after)).into_owned()
}

/// git reads paths from the root of the repository in which it runs or, outside one, from the
/// current folder. A test elsewhere is named from the root of its own.
fn path_in_patch(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let around = checkout::repository_of(&here).filter(|root| real.starts_with(root));
    let base = around.or_else(|| checkout::repository_of(&real)).unwrap_or(&here);
    real.strip_prefix(base).unwrap_or(&real).to_owned()
}

fn unified(path: &str, before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| lines_with_endings(text).collect::<Vec<_>>());
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{path}")));
    let tab = if path.contains(' ') { "\t" } else { "" };
    let mut patch = format!("diff --git {a} {b}\n--- {a}{tab}\n+++ {b}{tab}\n");
    let deadline = Some(Instant::now() + PATIENCE);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
    let (mut old_seen, mut new_seen) = (0, 0);
    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        let start = hunk.first().map_or(0, |step| step.old_range().start);
        let new_start = start + new_seen - old_seen;
        let old_length: usize = hunk.iter().map(|step| step.old_range().len()).sum();
        let new_length: usize = hunk.iter().map(|step| step.new_range().len()).sum();
        (old_seen, new_seen) = (old_seen + old_length, new_seen + new_length);
        let range = |start, length| format!("{},{length}", start + usize::from(length > 0));
        let _ = writeln!(
            patch,
            "@@ -{} +{} @@",
            range(start, old_length),
            range(new_start, new_length)
        );
        for step in hunk {
            let is_equal = step.tag() == DiffTag::Equal;
            let removed =
                old[step.old_range()].iter().map(|l| (if is_equal { " " } else { "-" }, l));
            let added = new[step.new_range()].iter().filter(|_| !is_equal).map(|l| ("+", l));
            for (sign, line) in removed.chain(added) {
                let mark =
                    if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                patch.extend([sign, line, mark]);
            }
        }
    }
    patch
}

/// A path as git writes it: between quotes if it holds a quote, a backslash or a control character.
fn quoted(path: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || matches!(c, '"' | '\\');
    if !path.contains(is_special) {
        return path.to_owned();
    }
    let escape = |c| if is_special(c) { format!("\\{:03o}", u32::from(c)) } else { c.into() };
    format!("\"{}\"", path.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_endings_and_a_missing_final_newline_are_shown() {
        assert_eq!(
            unified("a b.ll", "x\r\ny", "x\r\nz\n"),
            "diff --git a/a b.ll b/a b.ll\n--- a/a b.ll\t\n+++ b/a b.ll\t\n\
             @@ -1,2 +1,2 @@\n x\r\n-y\n\\ No newline at end of file\n+z\n"
        );
    }
}
