//! RUN lines that belong together, because one reads a file that another writes.

use std::collections::BTreeSet;

use super::filter::tools;
use crate::lit::shell::Redirect;
use crate::lit::{RunLine, Script, paths};

/// A RUN line, and the later ones that read what it or they write.
pub fn with_readers(script: &Script, first: usize) -> Vec<usize> {
    let (mut runs, mut files) = (vec![first], written(&script.runs[first]));
    for (index, run) in script.runs.iter().enumerate().skip(first + 1) {
        let own = written(run);
        let mut words = run.commands().flat_map(|command| command.texts()).map(without_option);
        if words.any(|word| files.contains(word) && !own.contains(word)) {
            runs.push(index);
            files.extend(own);
        } else {
            files = &files - &own;
        }
    }
    runs
}

fn without_option(word: &str) -> &str {
    word.split_once('=').map_or(word, |(_, value)| value)
}

fn written(run: &RunLine) -> BTreeSet<&str> {
    let mut files = BTreeSet::new();
    for command in tools(run) {
        files.extend(command.values("o"));
        files.extend(command.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::File { path, .. } => Some(path.as_str()),
            _ => None,
        }));
    }
    files.retain(|file| paths::is_scratch(file));
    files
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Test;

    #[test]
    fn a_file_is_followed_until_another_line_writes_it() {
        let text = "; RUN: llc -o %t.o\n; RUN: llc\n; RUN: dump %t.o > %t.s\n\
                    ; RUN: FileCheck %s --input-file=%t.s\n; RUN: llc -o %t.o\n; RUN: dump %t.o\n";
        let script = Test::read("t.ll", text).unwrap().script;
        assert_eq!(
            [0, 1, 4].map(|run| with_readers(&script, run)),
            [&[0, 2, 3][..], &[1], &[4, 5]]
        );
    }
}
