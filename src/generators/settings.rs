//! A generator's options, from the NOTE, the command line and mid-file, and the NOTE that saves them.

use std::sync::Arc;

use super::filter::Filters;
use super::{NoteRules, ScriptInfo};
use crate::base::diagnostic::Halt;
use crate::base::release::{Behaviour, Release};
use crate::model::{ByLine, saved_options};
use crate::syntax::note::{ADVERT, ARGUMENTS_KEY};
use crate::syntax::options::{Key, Options};
use crate::syntax::{Function, TestFile};

/// The options of one stretch of a test.
#[derive(Clone, Debug)]
pub struct LocalOptions {
    pub options: Options,
    pub filters: Arc<Filters>,
    pub release: Release,
}

#[derive(Debug)]
pub struct Settings {
    by_line: ByLine<LocalOptions>,
    /// The NOTE line to write.
    pub note: String,
    /// Whether the test has no NOTE of this generator yet.
    pub is_new: bool,
    /// Whether it only keeps up its blocks in a test of another generator, and writes no NOTE.
    pub keeps_other_note: bool,
    /// Whether the command line changes what the old NOTE says.
    pub overrides_note: bool,
    /// Whether the command line has `--function`.
    pub is_for_one_function: bool,
}

impl Settings {
    pub fn new(
        script: ScriptInfo,
        file: &TestFile,
        typed: &Options,
        release: Release,
        is_joint: bool,
    ) -> Result<Self, Halt> {
        let (own, obeyed) = (file.note_of(script.file), typed.only(|key| script.obeys(key)));
        let (mut options, mut note, mut overrides_note) = (ByLine::default(), String::new(), false);
        if let Some(rules) = script.note {
            let old = own.map(saved_options).transpose()?.unwrap_or_default();
            let old_arguments = old.written(rules.options);
            let saved = with_version(old, file, own.is_some(), release);
            options = ByLine::read(file, saved.overridden_by(&obeyed))?;
            let arguments = saved_arguments(rules, &saved, typed, release);
            note = format!("{} {ADVERT}utils/{}", (rules.marker)(file), script.file);
            if !arguments.is_empty() {
                note = format!("{note} {ARGUMENTS_KEY} {arguments}");
            }
            overrides_note = !typed.written(rules.options).is_empty() && arguments != old_arguments;
        }
        let keeps_other_note =
            own.is_none() && !file.notes.is_empty() && !typed.is_on(Key::ForceUpdate) && !is_joint;
        let localize = |options: Options, before: Option<&LocalOptions>| {
            let same = before.filter(|before| before.options.filters().eq(options.filters()));
            let filters = match same {
                Some(before) => before.filters.clone(),
                None => Arc::new(Filters::new(&options)?),
            };
            Ok(LocalOptions { options, filters, release })
        };
        Ok(Self {
            by_line: options.try_map(localize, own.map_or(0, |note| note.line))?,
            note,
            is_new: own.is_none() && !keeps_other_note,
            keeps_other_note,
            overrides_note,
            is_for_one_function: obeyed
                .value(Key::Function)
                .or(obeyed.value(Key::Functions))
                .is_some(),
        })
    }

    /// In force from the top.
    pub fn first(&self) -> &LocalOptions {
        &self.by_line.first
    }

    pub fn at(&self, line: usize) -> &LocalOptions {
        self.by_line.at(line)
    }

    pub fn last(&self) -> &LocalOptions {
        self.by_line.last()
    }

    pub fn release(&self) -> Release {
        self.first().release
    }

    pub fn is_enabled(&self, line: usize) -> bool {
        self.at(line).options.is_on(Key::Enabled)
    }

    /// Whether `--function` is in force.
    pub fn names_a_function(&self, line: usize) -> bool {
        self.at(line).options.value(Key::Function).is_some()
    }

    /// Whether this function's checks are to be generated.
    pub fn selects(&self, function: &Function) -> bool {
        let options = &self.at(function.line()).options;
        options.is_on(Key::Enabled)
            && options.value(Key::Function).is_none_or(|n| n == function.name)
    }
}

/// A script takes a test for new unless a NOTE comes first, and keeps another script's version.
fn with_version(saved: Options, file: &TestFile, has_own_note: bool, release: Release) -> Options {
    match (file.notes.first().filter(|note| note.line == 0), release.new_test_version()) {
        (None, Some(version)) => saved.with("version", Some(&version.to_string())),
        (Some(other), _) if !has_own_note => {
            saved_options(other).unwrap_or_default().only(|key| key == Key::Version)
        }
        _ => saved,
    }
}

/// The text after `UTC_ARGS:`. It gains nothing that the generator's script would reject.
fn saved_arguments(rules: NoteRules, saved: &Options, typed: &Options, release: Release) -> String {
    let is_saved = |key| match key {
        Key::Function | Key::Functions | Key::RemoveCommonPrefixes => false,
        Key::ForceUpdate => release.has(Behaviour::SavesForceUpdate),
        _ => true,
    };
    let options = saved
        .only(|key| matches!(key, Key::Function | Key::Functions) || is_saved(key))
        .overridden_by(&typed.only(is_saved));
    if (rules.saves_options)(release) {
        return options.written(rules.options);
    }
    // This release's script reads no options. Those that shape the checks must still be kept.
    options.only(|key| key == Key::PrintFixedStack || key.is_filter()).written(rules.options)
}
