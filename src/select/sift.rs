//! Drops the files that were found but are not what the command is for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Candidate, Query, Selection, Wanted, kind};
use crate::base::files;
use crate::pipeline::job::Environment;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Taken,
    /// A test that calls FileCheck, but of the other kind.
    OtherKind,
    NoTest,
}

impl Selection {
    pub(super) fn sift(&mut self, query: &Query, env: Option<&Environment>) {
        let mut tests = std::mem::take(&mut self.tests);
        // Where lit decides, a file's text does not. Otherwise the text comes first, so that only
        // the configuration of folders with tests is loaded.
        let lit_decides = query.wanted == Wanted::All;
        if lit_decides {
            let (listed, unknown) = by_configuration(tests, env);
            (self.tests, tests) = (listed, unknown);
        }
        let choices = self.by_text(&tests, query);
        let mut taken = Vec::new();
        for (test, choice) in tests.into_iter().zip(choices) {
            if choice == Choice::Taken {
                taken.push(test);
                continue;
            }
            let wanted = query.wanted.description();
            log::debug!("{}: left out, as it is no {wanted}", test.path.display());
            self.of_other_kind.extend((choice == Choice::OtherKind).then_some(test.path));
        }
        let (listed, unknown) = by_configuration(taken, env.filter(|_| !lit_decides));
        self.tests.extend(listed.into_iter().chain(unknown));
        self.tests.sort_by(|a, b| a.path.cmp(&b.path));
        for test in &self.tests {
            let why = if test.is_named { "named" } else { "of the kind that the command is for" };
            log::debug!("{}: chosen, as it is {why}", test.path.display());
        }
    }

    fn by_text(&self, tests: &[Candidate], query: &Query) -> Vec<Choice> {
        let choose = |test: &Candidate| {
            if test.is_named {
                return Choice::Taken;
            }
            match self.staged_text(test).unwrap_or_else(|| kind::read_enough(&test.path)) {
                // A file that cannot be read becomes an error when its turn comes.
                Err(_) => Choice::Taken,
                Ok(text) if query.wanted.accepts(&text) => {
                    let is_doubtful = !Wanted::Generated.accepts(&text);
                    match is_doubtful && kind::is_llvm_source(&test.real) {
                        true => Choice::NoTest,
                        false => Choice::Taken,
                    }
                }
                Ok(text) if Wanted::Checked.accepts(&text) => Choice::OtherKind,
                Ok(_) => Choice::NoTest,
            }
        };
        tests.par_iter().with_min_len(64).map(choose).collect()
    }

    /// Takes what a search passed over by its name, if lit's configuration has lit run it.
    pub(super) fn add_what_lit_lists(&mut self, env: &Environment) {
        while !self.passed_over.is_empty() {
            let paths = std::mem::take(&mut self.passed_over);
            let listings = listings(paths.iter().map(|path| (&**path, path.is_dir())), env);
            for (path, _) in paths.into_iter().zip(listings).filter(|(_, l)| *l == Some(true)) {
                if path.is_dir() { self.add_tree(&path) } else { self.add_file(path, false) }
            }
        }
    }
}

/// The tests that are named or that lit lists, and those that have no configuration to ask.
fn by_configuration(
    tests: Vec<Candidate>,
    env: Option<&Environment>,
) -> (Vec<Candidate>, Vec<Candidate>) {
    let listings = match env {
        Some(env) => listings(tests.iter().map(|test| (&*test.path, false)), env),
        None => vec![None; tests.len()],
    };
    let (mut listed, mut unknown) = (Vec::new(), Vec::new());
    for (test, listing) in tests.into_iter().zip(listings) {
        match listing {
            _ if test.is_named => listed.push(test),
            Some(true) => listed.push(test),
            None => unknown.push(test),
            Some(false) => log::debug!(
                "{}: left out, as lit's suffixes or excludes pass over it",
                test.path.display()
            ),
        }
    }
    (listed, unknown)
}

/// Whether lit would come to each path, of which the flag says whether it is a folder.
fn listings<'p>(
    paths: impl Iterator<Item = (&'p Path, bool)>,
    env: &Environment,
) -> Vec<Option<bool>> {
    let absolute = |path: &Path| files::absolute(path).unwrap_or_else(|_| path.to_owned());
    let paths: Vec<(PathBuf, bool)> =
        paths.map(|(path, is_folder)| (absolute(path), is_folder)).collect();
    let folders: HashSet<&Path> = paths.iter().filter_map(|(path, _)| path.parent()).collect();
    env.suites.load(folders, &env.runner);
    paths.iter().map(|(path, is_folder)| env.suites.lists(path, *is_folder, &env.runner)).collect()
}
