//! The options in force at each line of a test, and the NOTE line that saves them.

use std::sync::Arc;

use super::Generator;
use super::filter::Filters;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::release::{Behaviour, Release};
use crate::syntax::note::{ADVERT, ARGUMENTS_KEY, arguments_in};
use crate::syntax::options::{Key, Options};
use crate::syntax::{Function, Note, TestFile};

/// The options of one stretch of a test.
#[derive(Clone, Debug)]
pub struct Local {
    pub options: Options,
    pub filters: Arc<Filters>,
    /// Not in an llc test, whose filters are written for its assembly.
    pub filters_mir: bool,
    pub release: Release,
}

#[derive(Debug)]
pub struct Settings {
    /// In force from the top.
    pub first: Local,
    /// What `UTC_ARGS` in mid-file make of it, each from its line on.
    later: Vec<(usize, Local)>,
    /// The NOTE line to write.
    pub note: String,
    /// Whether the test has no NOTE of this generator yet.
    pub is_new: bool,
    /// Whether the command line changes what the old NOTE says.
    pub overrides_note: bool,
    /// Whether the command line has `--function`.
    pub is_for_one_function: bool,
}

fn parse(arguments: &str, line: usize) -> Result<Options, Stop> {
    Options::parse(arguments).map_err(|why| {
        Diagnostic::error(Code::BadOption, format!("{ARGUMENTS_KEY} {why}"))
            .at(line)
            .help(
                "correct or remove it; if it comes from a newer script, update this test with that",
            )
            .into()
    })
}

impl Settings {
    pub fn new(
        generator: &Generator,
        file: &TestFile,
        typed: &Options,
        release: Release,
    ) -> Result<Self, Stop> {
        let own = file.notes.iter().find(|note| note.script_name() == generator.script);
        let mut saved =
            own.map(|note| parse(note.arguments, note.line)).transpose()?.unwrap_or_default();
        let old_arguments = saved.written();
        // A script takes a test for new unless a NOTE comes first.
        if file.notes.first().is_none_or(|note| note.line > 0) {
            let version = release.new_test_version().map(|number| number.to_string());
            saved = version.map_or(saved.clone(), |number| saved.with("version", Some(&number)));
        } else if let (None, Some(other)) = (own, file.notes.first()) {
            saved =
                parse(other.arguments, other.line).unwrap_or_default().only(|k| k == Key::Version);
        }
        let options = saved.overridden_by(typed);
        let at_note = |stop: Stop| Stop::from(stop.at(own.map_or(0, |note: &Note| note.line)));
        let filters = Arc::new(Filters::new(&options).map_err(at_note)?);
        let arguments = saved_arguments(generator, &saved, typed, release);
        let mut note = format!("{} {ADVERT}utils/{}", file.comment_marker(), generator.script);
        if !arguments.is_empty() {
            note = format!("{note} {ARGUMENTS_KEY} {arguments}");
        }
        let filters_mir = !(generator.rules)(release).writes_assembly;
        let mut settings = Self {
            first: Local { options, filters, filters_mir, release },
            later: Vec::new(),
            note,
            is_new: own.is_none(),
            overrides_note: !typed.written().is_empty() && arguments != old_arguments,
            is_for_one_function: typed.value(Key::Function).is_some(),
        };
        if memchr::memmem::find(file.text.as_bytes(), ARGUMENTS_KEY.as_bytes()).is_some() {
            settings.read_later_arguments(file)?;
        }
        Ok(settings)
    }

    fn read_later_arguments(&mut self, file: &TestFile) -> Result<(), Stop> {
        let key = memchr::memmem::Finder::new(ARGUMENTS_KEY);
        for (index, line) in file.lines.iter().enumerate() {
            if key.find(line.text.as_bytes()).is_none() || line.text.contains(ADVERT) {
                continue;
            }
            let change = parse(arguments_in(line.text).unwrap_or_default(), index)?;
            let mut local = self.at(index).clone();
            local.options = local.options.followed_by(&change);
            if change.filters().next().is_some() {
                local.filters =
                    Arc::new(Filters::new(&local.options).map_err(|stop| stop.at(index))?);
            }
            self.later.push((index, local));
        }
        Ok(())
    }

    pub fn release(&self) -> Release {
        self.first.release
    }

    pub fn at(&self, line: usize) -> &Local {
        let passed = self.later.partition_point(|(from, _)| *from <= line);
        self.later[..passed].last().map_or(&self.first, |(_, local)| local)
    }

    pub fn last(&self) -> &Local {
        self.at(usize::MAX)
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

/// The text after `UTC_ARGS:`. It gains nothing that the generator's script would reject.
fn saved_arguments(
    generator: &Generator,
    saved: &Options,
    typed: &Options,
    release: Release,
) -> String {
    let is_saved = |key| match key {
        Key::Function => false,
        Key::ForceUpdate => release.has(Behaviour::SavesForceUpdate),
        key => (generator.knows)(key),
    };
    let options = saved
        .only(|key| key == Key::Function || is_saved(key))
        .overridden_by(&typed.only(is_saved));
    if (generator.rules)(release).saves_options {
        return options.written();
    }
    // This release's script reads no options. Those that shape the checks must still be kept.
    let shapes_checks =
        |key| key == Key::PrintFixedStack || (Key::Filter..=Key::FilterOutAfter).contains(&key);
    options.only(shapes_checks).written()
}
