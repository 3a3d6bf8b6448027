//! From the output of a test's RUN lines to its new text. Nothing here touches the outside world.
//!
//! The pipeline asks a [`Generator`] what to run, runs it, and has [`draft`] make the new text.

mod analyze;
mod cc;
mod checkout_script;
pub mod claims;
mod context;
mod escape;
mod filter;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod ir_values;
mod known_bits;
mod llc;
mod mc;
mod mca;
mod mir;
mod note;
mod opt;
mod per_function;
mod runs;
mod settings;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::{HashMap, HashSet};

use checkout_script::CheckoutScript;
pub use checkout_script::{for_script, from_script};
pub use context::{Context, Request, Tools};
pub use escape::find_addresses;
pub use mc::is_commented_check;
pub use warnings::settle_warnings;

use crate::base::diagnostic::{Diagnostic, Halt};
use crate::base::release::{Behaviour, NEWEST_VERSION, Release};
use crate::filecheck::Checker;
use crate::lit::shell::Command;
use crate::model::coverage::covered_functions;
use crate::model::{Ownership, Test, UnitKey, saved_options};
use crate::prefix::{Agreement, Placement};
use crate::syntax::options::{Key, Options, Setting, has_unknown_option};
use crate::syntax::{Edits, Note, TestFile};

/// The built-in generators. Of those for one tool, a new test gets the first that suits it.
pub fn all() -> Vec<Box<dyn Generator>> {
    vec![
        Box::new(known_bits::KnownBits),
        Box::new(mir::GENERATOR),
        Box::new(analyze::GENERATOR),
        Box::new(opt::GENERATOR),
        Box::new(cc::GENERATOR),
        Box::new(llc::GENERATOR),
        Box::new(mca::Mca),
        Box::new(mc::Mc),
    ]
}

/// One way to write checks: that of one of LLVM's update scripts.
pub trait Generator: Sync {
    fn script(&self) -> ScriptInfo<'_>;

    /// Whether it is the one for a test without a NOTE. `tool` is the value of `--tool`.
    fn suits(&self, test: &Test, tool: Option<&str>) -> bool;

    /// Whether it would write the checks of this RUN line, in a test that it suits.
    fn takes(&self, test: &Test, checker: &Checker, tool: Option<&str>) -> bool {
        self.script().command_of(test, checker, tool).is_some()
    }

    /// What must be run for this test.
    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt>;

    /// The new checks, given what each invocation printed. The old checks are in `cx.test`.
    fn generate<'a>(&self, cx: &'a Context<'a>, outputs: &[&str]) -> Result<Draft<'a>, Halt>;

    /// Adds what is its own in a test whose NOTE names it.
    fn ownership<'a>(&self, test: &Test<'a>, ownership: &mut Ownership<'a>);
}

/// What the code around a generator needs to know of its script.
#[derive(Clone, Copy, Debug)]
pub struct ScriptInfo<'a> {
    /// For `--generator`.
    pub name: &'static str,
    /// The file that a NOTE line names.
    pub file: &'a str,
    /// The program whose output it checks.
    pub tool: &'static str,
    /// Whether the checks hold assembly or MIR.
    pub checks_machine_code: bool,
    /// `None` if the generator reads the options and writes the NOTE by itself.
    pub note: Option<NoteRules>,
}

#[derive(Clone, Copy, Debug)]
pub struct NoteRules {
    /// The options that not every script has, in the order in which its NOTE has them.
    pub options: &'static [Key],
    /// The further options that shape its checks, besides those that all generators obey.
    pub also_obeys: &'static [Key],
    /// Whether the script of a release saves its options in the NOTE.
    pub saves_options: fn(Release) -> bool,
    /// Whether it removes a NOTE that differs from the new one.
    pub removes_old_notes: fn(Release) -> bool,
    /// The comment marker of the NOTE line.
    pub marker: fn(&TestFile) -> &'static str,
    /// Whether the checkout's script takes over in an old release.
    pub falls_back_to_script: bool,
}

impl ScriptInfo<'_> {
    /// Whether this option has its effect when it is given on the command line.
    pub fn obeys(&self, key: Key) -> bool {
        use Key::*;
        let is_common = key.is_filter() || matches!(key, Function | Enabled | Trailer | Version);
        matches!(key, ForceUpdate | UpdateOnly | Verbose | Warnings | LlcBinary)
            || self.note.is_some_and(|rules| {
                is_common || rules.options.contains(&key) || rules.also_obeys.contains(&key)
            })
    }

    /// The command of this script's tool, or of `--tool`, whose output a checker reads.
    pub fn command_of<'t>(
        &self,
        test: &'t Test,
        checker: &'t Checker,
        tool: Option<&str>,
    ) -> Option<&'t Command> {
        test.command_of(checker, |program| program == self.tool || Some(program) == tool)
    }
}

/// Something to run. Its output has `\n` line endings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Invocation {
    /// The commands that give the checker with this index its input.
    Input(usize),
    /// Other commands for that checker's RUN line, such as a dump of clang's AST. They run after
    /// the RUN lines, and see the files that those left.
    Commands { checker: usize, pipeline: Vec<Command>, stdin: String },
    /// One of the checkout's scripts, on a copy of the test with this text. Its output is the text
    /// that it leaves.
    Script { path: String, text: String, is_optional: bool },
}

/// What a generator makes of a test.
#[derive(Debug, Default)]
pub struct Draft<'a> {
    /// `None` if no RUN line yields checks. The NOTE is not among them.
    pub edits: Option<Edits<'a>>,
    pub findings: Findings,
}

/// What a generator has learnt on the way.
#[derive(Debug, Default)]
pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Which RUN lines could share blocks, for `--fix-prefixes` and `share`.
    pub agreement: Agreement,
    /// `None` if no block is ever written under a prefix that RUN lines share.
    pub placement: Option<Placement>,
    /// For each unit that loses a block, how its RUN lines differ.
    pub disagreements: HashMap<UnitKey, String>,
    /// Whether the output holds numbers of the test's lines, so that it must be made again once
    /// the new checks have moved those.
    pub cites_lines: bool,
    /// Whether all that the list of unused prefixes holds are prefixes that check only globals.
    pub lists_only_used_prefixes: bool,
    /// Whether no function that clang finds is selected.
    pub selects_nothing: bool,
    /// What must run too before there can be a draft. Its outputs will follow the earlier ones.
    pub further: Vec<Invocation>,
}

/// What a test's generators may do to lines that are not checks. The guard allows no more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Liberties {
    pub reindents: bool,
    pub reorders: bool,
    /// Drop a line of which another copy stays.
    pub drops_repeats: bool,
    /// Drop any line but a comment, since templates make the code.
    pub replaces_code: bool,
}

pub fn liberties(file: &TestFile) -> Liberties {
    let indenting = [mca::SCRIPT, opt::GENERATOR.script(), analyze::GENERATOR.script()];
    let reindents = indenting.iter().any(|script| file.note_of(script.file).is_some());
    Liberties { reindents, ..mc::liberties(file) }
}

/// The new text of a test with its NOTE, unless no RUN line yields checks.
pub fn draft(
    generator: &dyn Generator,
    cx: &Context,
    outputs: &[&str],
) -> Result<(Option<String>, Findings), Halt> {
    let Draft { edits, findings } = generator.generate(cx, outputs)?;
    cx.require_named_function(findings.selects_nothing)?;
    if cx.request.drops_unused && findings.lists_only_used_prefixes {
        // Unless the NOTE forbids that list, the next update or the script would write it again.
        let options = cx.request.options.clone().with("no-generate-body-for-unused-prefixes", None);
        let request = Request { options, drops_unused: false, ..cx.request.clone() };
        let tools = Tools { release: cx.release, default_triple: cx.default_triple };
        return draft(generator, &Context::new(generator, cx.test, &request, tools)?, outputs);
    }
    let finish = |mut edits: Edits| {
        note::write(cx, &mut edits);
        edits.apply()
    };
    Ok((edits.map(finish).transpose()?, findings))
}

/// The built-in generator that `--generator` calls so.
pub fn by_name(name: &str) -> Option<Box<dyn Generator>> {
    all().into_iter().find(|generator| generator.script().name == name)
}

/// The generators that a test's NOTE lines name, with the checkout's scripts first.
pub fn named_by(file: &TestFile) -> Vec<Box<dyn Generator>> {
    let mut named: Vec<Box<dyn Generator>> = Vec::new();
    for (script, path) in file.notes.iter().map(|note| (note.script_name(), note.script)) {
        if named.iter().all(|generator| generator.script().file != script) {
            let built_in = all().into_iter().find(|generator| generator.script().file == script);
            named.push(built_in.unwrap_or_else(|| Box::new(CheckoutScript::new(path, false))));
        }
    }
    named.sort_by_key(|generator| generator.script().note.is_some());
    named
}

/// Those, after the llc generator where it has written blocks in a test whose one NOTE the opt
/// script has since taken over. No script would bring those blocks up to date.
pub fn of_test(test: &Test) -> Vec<Box<dyn Generator>> {
    let mut found = named_by(&test.file);
    let is_taken_over =
        matches!(&found[..], [only] if only.script().file == opt::GENERATOR.script().file);
    if is_taken_over && llc::has_blocks_in(test) {
        found.insert(0, Box::new(llc::GENERATOR));
    }
    found
}

/// The generators that suit a test without a NOTE: one for each kind of output that it checks.
pub fn for_new_test(test: &Test, tool: Option<&str>) -> Vec<Box<dyn Generator>> {
    let mut tools = HashSet::new();
    let mut suiting = all();
    let mut taken = HashSet::new();
    suiting.retain(|found| {
        let own =
            (0..test.checkers.len()).filter(|&at| found.takes(test, &test.checkers[at], tool));
        let name = found.script().tool;
        found.suits(test, tool)
            && (own.filter(|&at| taken.insert((name, at))).count() > 0) | tools.insert(name)
    });
    // In `opt | llc`, the output is llc's.
    suiting.retain(|found| {
        let script = found.script();
        let is_last = |checker| {
            let last = test.command_of(checker, |name| tools.contains(name) || Some(name) == tool);
            Some(Some(script.command_of(test, checker, tool)?) == last)
        };
        let places: Vec<bool> = test.checkers.iter().filter_map(is_last).collect();
        places.is_empty() || places.contains(&true)
    });
    suiting
}

/// A generator, or the checkout's script of that name where only that is sure to be right.
pub fn or_its_script(
    generator: Box<dyn Generator>,
    file: &TestFile,
    request: &Request,
    release: Release,
) -> Box<dyn Generator> {
    let script = generator.script();
    let note = file.note_of(script.file);
    let is_unknown = |note: &&Note| {
        has_unknown_option(note.arguments)
            || saved_options(note).is_ok_and(|saved| saved.version() > NEWEST_VERSION)
    };
    let path = note.map_or(script.file, |note| note.script);
    match script.note {
        Some(_) if note.iter().any(is_unknown) => Box::new(CheckoutScript::new(path, false)),
        Some(rules)
            if request.use_scripts
                || (rules.falls_back_to_script && !release.has(Behaviour::AllGeneratorsKnown)) =>
        {
            Box::new(CheckoutScript::new(path, true))
        }
        _ => generator,
    }
}

/// The options of the command line that a generator's script takes too, as its arguments.
pub fn script_arguments(generator: &dyn Generator, typed: &Options) -> Vec<String> {
    let is_own =
        |key| !matches!(key, Key::UpdateOnly | Key::Verbose | Key::Warnings | Key::LlcBinary);
    let words = |setting: &Setting| match &setting.values[..] {
        [only] => vec![format!("--{}={only}", setting.spec.name)],
        values => [&[format!("--{}", setting.spec.name)], values].concat(),
    };
    typed
        .only(|key| is_own(key) && generator.script().obeys(key))
        .0
        .iter()
        .flat_map(words)
        .collect()
}

/// Which lines of a test are generated, and what its RUN lines check.
pub fn ownership<'a>(test: &Test<'a>) -> Ownership<'a> {
    let mut ownership = Ownership::default();
    ownership.covered = covered_functions(test);
    of_test(test).iter().for_each(|generator| generator.ownership(test, &mut ownership));
    ownership
}
