//! Has each of a test's generators rewrite it, one after the other.

use std::collections::HashMap;

use super::{Request, delegate};
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::release::Behaviour;
use crate::base::text::list;
use crate::exec::{Failure, Feed, Output, Session};
use crate::generators::{self, Draft, Generator, Plan, Task};
use crate::lit::Dialect;
use crate::model::Test;
use crate::pipeline::guard::Edit;
use crate::pipeline::job::Job;
use crate::syntax::options::{Key, Options};

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// The checkout's own script of this name.
    Script(String),
    BuiltIn(&'static Generator),
}

pub struct Road<'a> {
    pub job: &'a Job<'a>,
    pub request: &'a Request,
    pub session: &'a Session<'a>,
    pub steps: Vec<Step>,
}

pub struct Regenerated {
    /// `None` if no generator had anything to write.
    pub text: Option<String>,
    pub edit: Edit,
    pub diagnostics: Vec<Diagnostic>,
    pub disagreements: HashMap<(Option<String>, String), String>,
    /// Whether the text holds directives that recheck did not generate.
    pub has_other_checks: bool,
}

/// Reads a test as lit would here. Where that leaves nothing to check, or the release's script
/// ignores conditions, the first branch of each `%if` is tried all the same.
pub fn parse<'t>(job: &'t Job, text: &'t str) -> Result<Test<'t>, Stop> {
    let forced =
        || Test::parse(&job.name, text, &Dialect { force_branches: true, ..job.dialect() });
    if job.facts().release.has(Behaviour::UnwrapsIf) {
        return forced();
    }
    job.parse(text).and_then(|test| if test.checkers.is_empty() { forced() } else { Ok(test) })
}

/// The value of `--tool`. A mistake in the NOTE is reported when its generator reads it.
pub fn llc_like(test: &Test, request: &Request) -> Option<String> {
    let saved = test.file.notes.iter().filter_map(|note| Options::parse(note.arguments).ok());
    let mut all = std::iter::once(request.options.clone()).chain(saved);
    all.find_map(|options| options.value(Key::Tool).map(str::to_owned))
}

/// The generators of a test. Scripts come first, so that recheck settles the trailer.
pub fn steps(test: &Test, request: &Request) -> Result<Vec<Step>, Stop> {
    let skip = |why: String| Err(Diagnostic::note(Code::Skipped, why).into());
    let (file, options) = (&test.file, &request.options);
    if file.opts_out() {
        return skip("its first line says not to generate checks".to_owned());
    }
    if file.notes.is_empty() && options.is_on(Key::UpdateOnly) {
        return skip("it has no NOTE line, and -u is given".to_owned());
    }
    if test.script.runs.is_empty() {
        let help = "add one such as `; RUN: llc -mtriple=x86_64 < %s | FileCheck %s`";
        return Err(Diagnostic::error(Code::NoRunLine, "the test has no RUN line")
            .at(0)
            .help(help)
            .into());
    }
    let mut steps = Vec::new();
    for name in file.notes.iter().map(|note| note.script_name()) {
        let built_in = generators::ALL.iter().find(|generator| generator.script == name);
        let step = built_in.map_or_else(|| Step::Script(name.to_owned()), |g| Step::BuiltIn(g));
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    steps.sort_by_key(|step| matches!(step, Step::BuiltIn(_)));
    let is_open = steps.is_empty() || options.is_on(Key::ForceUpdate);
    match request.generator.map(Step::BuiltIn) {
        Some(chosen) if is_open || steps.contains(&chosen) => Ok(vec![chosen]),
        Some(_) => {
            let others = list(file.notes.iter().map(|note| note.script_name()));
            skip(format!("its checks come from {others}; --force-update takes it over"))
        }
        None if steps.is_empty() => {
            let chosen = generators::generator_for(test, llc_like(test, request).as_deref());
            Ok(chosen.map(Step::BuiltIn).into_iter().collect())
        }
        None => Ok(steps),
    }
}

impl Road<'_> {
    pub fn regenerate(&self, test: &Test) -> Result<Regenerated, Stop> {
        let (text, diagnostics, disagreements) = Default::default();
        let has_other_checks = self.steps.len() != 1;
        let mut done =
            Regenerated { text, edit: Edit::Checks, diagnostics, disagreements, has_other_checks };
        for step in &self.steps {
            let text = done.text.take();
            let rewritten = text.as_deref().map(|text| parse(self.job, text)).transpose()?;
            let test = rewritten.as_ref().unwrap_or(test);
            let new_text = match step {
                Step::BuiltIn(generator) => self.generate(generator, test, &mut done)?,
                Step::Script(name) => {
                    done.has_other_checks = true;
                    match delegate::run(self.job, self.session, test, name) {
                        Err(stop) if stop.code == Code::Skipped && self.steps.len() > 1 => {
                            done.diagnostics.push(*stop);
                            None
                        }
                        result => Some(result?),
                    }
                }
            };
            drop(rewritten);
            done.text = new_text.or(text);
        }
        Ok(done)
    }

    fn generate(
        &self,
        generator: &'static Generator,
        test: &Test,
        done: &mut Regenerated,
    ) -> Result<Option<String>, Stop> {
        let mut draft = self.draft(generator, test)?;
        if let Some(reprefix) = &self.request.reprefix
            && let Some(text) = reprefix.apply(self.job, test, &draft, &mut done.diagnostics)?
        {
            draft = self.draft(generator, &parse(self.job, &text)?)?;
            done.edit = Edit::Prefixes;
        }
        done.diagnostics.append(&mut draft.diagnostics);
        done.disagreements.extend(draft.disagreements);
        done.has_other_checks |= draft.has_other_checks;
        Ok(draft.text)
    }

    /// Commands run once in a session, so another draft of the same test costs no compiler time.
    fn draft(&self, generator: &'static Generator, test: &Test) -> Result<Draft, Stop> {
        let facts = self.job.facts();
        let is_sibling = |other: &&Generator| {
            *other != generator
                && test.file.notes.iter().any(|note| note.script_name() == other.script)
        };
        let plan = Plan::new(Task {
            generator,
            test,
            typed: &self.request.options,
            release: facts.release,
            default_triple: facts.default_triple.as_deref(),
            complete: self.request.complete,
            has_sibling: !self.request.options.is_on(Key::ForceUpdate)
                && generators::ALL.iter().any(is_sibling),
        })?;
        let inputs = self.session.inputs(test, &plan.checkers(), Feed::Stdin);
        let outputs = inputs.into_iter().collect::<Result<Vec<Output>, _>>();
        let outputs = outputs.map_err(|failure| stop_for(self.job, test, &failure))?;
        generators::draft(&plan, &outputs.iter().map(|output| output.as_str()).collect::<Vec<_>>())
    }
}

/// A command that fails is an error, unless the test is not meant to work with these tools.
pub fn stop_for(job: &Job, test: &Test, failure: &Failure) -> Stop {
    let (script, features) = (&test.script, &job.facts().features);
    let error = failure.diagnostic(script);
    let is_forced = script.runs.get(failure.run).is_some_and(|run| run.forced);
    let why = match script.unmet(features) {
        _ if failure.program == "llc" && job.toolchain.llc.is_none() => return error.into(),
        _ if failure.lacks_target() => {
            format!("this {} was built without its target", failure.program)
        }
        Some(unmet) => format!("it cannot be regenerated here, where `{unmet}` rules it out"),
        None if is_forced => "it cannot be regenerated here, where its `%if` is false".to_owned(),
        None if script.is_expected_to_fail(features) => {
            "it is expected to fail, and does".to_owned()
        }
        None => return error.into(),
    };
    Diagnostic { line: error.line, detail: error.detail, ..Diagnostic::note(Code::Skipped, why) }
        .into()
}
