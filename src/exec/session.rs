//! One test's commands, for any version of its text: what each FileCheck call is given, and
//! whether every RUN line succeeds.
//!
//! Each request runs the RUN lines as they are written, in a fresh scratch folder. A command that
//! has run before, on input that differs at most in what it cannot see, is not started again.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::by_lit::ByLit;
use super::interpreter::Interpreter;
use super::invoker::{Bytes, Footprint, Invoker};
use super::scripts::{self, ScriptCall};
use super::{Cause, Failure, Runner, Tools, Workspace, effects};
use crate::base::platform::from_os;
use crate::base::text::{decode, encode, shell_quote};
use crate::filecheck::Checker;
use crate::lit::shell::{self, Command};
use crate::lit::{RunLine, TestFormat, needs_bash, paths};
use crate::model::Test;

/// What FileCheck reads, with `\n` line endings.
pub type Output = Arc<String>;

/// A pipeline that no RUN line has, with its input and the index of the RUN line it stands for.
pub type ExtraPipeline<'p> = (usize, &'p [Command], &'p str);

pub struct Session<'a> {
    invoker: Invoker<'a>,
    /// The test's absolute path.
    path: &'a Path,
    /// The text on disk, unless the test comes from elsewhere.
    on_disk: Option<&'a str>,
    skip_verifier: bool,
    workspaces: AtomicUsize,
    /// What a compiler has said of a processor or a feature that it does not know, by RUN line.
    unknown_subtargets: Mutex<BTreeMap<usize, String>>,
    recorded: Mutex<HashMap<RecordingKey, Result<Vec<Bytes>, Failure>>>,
}

/// A text, and the RUN line and step of each checker.
type RecordingKey = (blake3::Hash, Vec<(usize, usize)>);

impl<'a> Session<'a> {
    /// `other_tool` is the value of `--tool`.
    pub fn new(
        runner: &'a Runner,
        tools: &'a Tools,
        (path, on_disk): (&'a Path, Option<&'a str>),
        other_tool: Option<String>,
        skip_verifier: bool,
    ) -> Self {
        let invoker = Invoker::new(runner, tools, other_tool);
        let (workspaces, unknown_subtargets, recorded) = Default::default();
        Self { invoker, path, on_disk, skip_verifier, workspaces, unknown_subtargets, recorded }
    }

    /// The value of `--tool`.
    pub fn other_tool(&self) -> Option<&str> {
        self.invoker.other_tool.as_deref()
    }

    pub fn footprint(&self) -> Footprint {
        self.invoker.footprint.lock().clone()
    }

    /// Notes that a result rests on more than the test's text and what its commands read.
    pub fn mark_uncacheable(&self, why: &str) {
        self.invoker.mark_uncacheable(why);
    }

    /// Notes that the test's outcome does, while its commands may still be cached.
    pub fn mark_outcome_uncacheable(&self, why: &str) {
        self.invoker.footprint.lock().outcome_uncacheable = Some(why.to_owned());
    }

    /// What the compilers of these RUN lines said, when last asked for their output, of a processor
    /// or a feature that they do not know. The first such line's index comes with it.
    pub fn unknown_subtarget(
        &self,
        wanted: impl Fn(usize, &str) -> bool,
    ) -> Option<(usize, String)> {
        let said = self.unknown_subtargets.lock();
        said.iter().find(|(run, said)| wanted(**run, said)).map(|(run, said)| (*run, said.clone()))
    }

    /// The input of each of these checkers, and then the output of each extra pipeline. Only the
    /// commands that those need are run, and FileCheck's verdicts play no part.
    pub fn outputs(
        &self,
        test: &Test,
        checkers: &[&Checker],
        extra: &[ExtraPipeline],
    ) -> Result<Vec<Output>, Failure> {
        let workspace = self.workspace(test)?;
        let needed = &test.script.runs[..checkers.iter().map(|c| c.run + 1).max().unwrap_or(0)];
        // lit would not take a `%if` branch that a generator reads although it is false.
        let needs_lit =
            needed.iter().any(|run| !run.is_sure) && !needed.iter().any(|run| run.forced);
        let mut outputs = match self.by_lit(test, &workspace).filter(|_| needs_lit) {
            Some(lit) => self.recorded(&lit, checkers)?,
            None => {
                let mut groups = self.groups(test);
                for group in &mut groups {
                    let last = group.iter().rposition(|&run| checkers.iter().any(|c| c.run == run));
                    group.truncate(last.map_or(0, |last| last + 1));
                }
                groups.retain(|group| !group.is_empty());
                let produced =
                    side_by_side(&groups, |group| self.produce(test, &workspace, group, checkers));
                let produced: HashMap<_, _> = produced.into_iter().flatten().collect();
                let input = |c: &&Checker| {
                    produced.get(&(c.run, c.step)).cloned().unwrap_or(Ok(Bytes::default()))
                };
                checkers.iter().map(input).collect::<Result<_, _>>()?
            }
        };
        let run_extra = |&(run, commands, stdin): &ExtraPipeline| {
            self.shell(&workspace).pipeline(run, commands, Arc::new(encode(stdin).into_owned()))
        };
        for output in side_by_side(extra, run_extra) {
            outputs.push(output?);
        }
        Ok(to_text(outputs))
    }

    /// The RUN lines that fail, in order, at least up to the first that FileCheck rejects. Unlike
    /// lit, it goes on past a line whose tools are not at hand.
    pub fn failures(&self, test: &Test) -> Vec<Failure> {
        let in_groups = |groups: &[Vec<usize>]| {
            let workspace = self.workspace(test)?;
            // Only the first rejection counts, and FileCheck is slow to explain each.
            let first_rejected = AtomicUsize::new(usize::MAX);
            let failures = side_by_side(groups, |group| {
                if group.first() > Some(&first_rejected.load(Ordering::Relaxed)) {
                    return Vec::new();
                }
                let failures = self.judge(test, &workspace, group);
                if let Some(rejection) = failures.iter().find(|failure| failure.is_rejection()) {
                    first_rejected.fetch_min(rejection.run, Ordering::Relaxed);
                }
                failures
            });
            Ok((failures.concat(), groups.len() > 1 && !workspace.cwd_is_empty()))
        };
        let natively = || match in_groups(&self.groups(test))? {
            // A line that seemed to stand alone has left a file, which another may read.
            (_, true) => in_groups(&[(0..test.script.runs.len()).collect()]),
            judged => Ok(judged),
        };
        let judged = self.refuse_if_unrunnable(test).and_then(|()| {
            let is_sure = self.invoker.tools.config.is_none() || test.script.is_sure();
            let own = is_sure.then(natively).transpose()?;
            if let Some(judged) = own
                .filter(|(failures, _)| failures.iter().all(|f| !matches!(f.cause, Cause::Unsure)))
            {
                return Ok(judged);
            }
            let workspace = self.workspace(test)?;
            self.by_lit(test, &workspace)
                .map_or(Ok(()), |lit| lit.judge())
                .map(|()| (Vec::new(), false))
        });
        let mut failures = judged.map_or_else(|failure| vec![failure], |(failures, _)| failures);
        failures.sort_by_key(|failure| failure.run);
        failures
    }

    fn refuse_if_unrunnable(&self, test: &Test) -> Result<(), Failure> {
        match self.invoker.tools.config.as_ref().map(|config| &config.format) {
            Some(format) => {
                match test.script.runs.iter().position(|line| self.splits_path(line, format)) {
                    Some(run) => Err(Failure::new(run, "", Cause::PathNeedsQuotes)),
                    None => Ok(()),
                }
            }
            None => Ok(()),
        }
    }

    /// lit puts a path into the text of a line, where a space or a `$` in it is syntax.
    fn splits_path(&self, line: &RunLine, format: &TestFormat) -> bool {
        let path = from_os(self.path);
        if !path
            .contains(|c: char| c.is_ascii() && shell_quote(c.encode_utf8(&mut [0; 4])).len() > 1)
        {
            return false;
        }
        let name = from_os(self.path.file_name().unwrap_or_default());
        let filled = |path: &str, name: &str| {
            let path_of = |place| match place {
                paths::Place::Test => Ok::<_, ()>(path.to_owned()),
                paths::Place::TestFolder => Ok(path.strip_suffix(name).unwrap_or(path).to_owned()),
                _ => Ok(name.to_owned()),
            };
            paths::substitute(&line.command, path_of).unwrap_or_default()
        };
        let (real, plain) = (filled(&path, &name), filled("/a/b", "b"));
        let count = |text: &str| shell::tokens(text).map(|tokens| tokens.len());
        let is_syntax = || {
            line.needs_bash && real != plain && path.contains(['$', '`', '"', '\'', '\\', '(', ')'])
        };
        let gains_syntax = || !line.needs_bash && needs_bash(&real, &shell::parse(&real));
        count(&real) != count(&plain)
            || (*format != TestFormat::InternalShell && (is_syntax() || gains_syntax()))
    }

    fn workspace(&self, test: &Test) -> Result<Workspace, Failure> {
        let workspace = self.workspace_of(test.file.text);
        if self.invoker.tools.config.as_ref().is_some_and(|config| config.runs_beside_tests) {
            let words =
                test.script.runs.iter().flat_map(RunLine::commands).flat_map(Command::texts);
            let relative = words.filter(|word| !word.starts_with(['/', '%', '-']));
            if workspace
                .link_neighbours(relative)
                .map_err(|error| Failure::new(0, "", error.into()))?
            {
                self.mark_uncacheable("it names files by their place beside it");
            }
        }
        Ok(workspace)
    }

    fn workspace_of(&self, text: &str) -> Workspace {
        Workspace::new(
            self.path.to_owned(),
            Arc::new(encode(text).into_owned()),
            self.on_disk == Some(text),
            self.workspaces.fetch_add(1, Ordering::Relaxed),
            self.invoker.runner.scratches.clone(),
        )
    }

    fn shell<'s>(&'s self, workspace: &'s Workspace) -> Interpreter<'s> {
        Interpreter::new(&self.invoker, workspace, self.skip_verifier)
    }

    /// `None` if the test has no configuration.
    fn by_lit<'s>(&'s self, test: &'s Test, workspace: &'s Workspace) -> Option<ByLit<'s>> {
        let (source, config) =
            self.invoker.tools.source.as_ref().zip(self.invoker.tools.config.as_ref())?;
        Some(ByLit { source, config, invoker: &self.invoker, workspace, test })
    }

    /// What lit gives these checkers. It is asked once for each text.
    fn recorded(&self, lit: &ByLit, checkers: &[&Checker]) -> Result<Vec<Bytes>, Failure> {
        // A path must never be run as part of a command.
        self.refuse_if_unrunnable(lit.test)?;
        let key = (lit.workspace.digest(), checkers.iter().map(|c| (c.run, c.step)).collect());
        self.recorded.lock().entry(key).or_insert_with(|| lit.inputs(checkers)).clone()
    }

    fn stands_alone(&self, command: &Command) -> bool {
        effects::stands_alone(command, self.invoker.kind_of(command))
    }

    /// The RUN lines in groups that can run side by side: first all that depend on each other, in
    /// order, and then each other line by itself.
    fn groups(&self, test: &Test) -> Vec<Vec<usize>> {
        let (mut groups, mut is_entangled) = (vec![Vec::new()], false);
        for (run, line) in test.script.runs.iter().enumerate() {
            if !is_entangled && line.commands().all(|command| self.stands_alone(command)) {
                groups.push(vec![run]);
            } else {
                groups[0].push(run);
                is_entangled |=
                    line.commands().any(|c| effects::may_affect_any(c, self.invoker.kind_of(c)));
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    fn judge(&self, test: &Test, workspace: &Workspace, group: &[usize]) -> Vec<Failure> {
        let (mut shell, mut failures) = (self.shell(workspace), Vec::new());
        for &run in group {
            let line = &test.script.runs[run];
            let mut status = shell.line((run, line), |shell, _, step| {
                shell.pipeline(run, &step.pipeline, Bytes::default()).map(drop)
            });
            if std::mem::take(&mut shell.is_unsure) && self.invoker.tools.config.is_some() {
                status = Err(Failure::new(run, "", Cause::Unsure));
            } else if self.invoker.tools.config.is_none() && line.substitutes_output() {
                let why = "what it means depends on the suite's shell".to_owned();
                status = status.and(Err(Failure::new(run, "", Cause::Syntax(why))));
            }
            let Err(failure) = status else { continue };
            let is_final = !failure.cause.is_unavailable();
            // A line that could not be tried may be why this one fails.
            let is_explained = is_final && !failures.is_empty() && !failure.is_rejection();
            failures.extend((!is_explained).then_some(failure));
            if is_final {
                break;
            }
        }
        failures
    }

    /// Runs a group's lines without FileCheck, and gives the input of each wanted checker by its
    /// RUN line and step.
    fn produce(
        &self,
        test: &Test,
        workspace: &Workspace,
        group: &[usize],
        wanted: &[&Checker],
    ) -> HashMap<(usize, usize), Result<Bytes, Failure>> {
        let (mut shell, mut inputs) = (self.shell(workspace), HashMap::new());
        // A line that fails spoils all later ones. One that cannot be tried here may not matter.
        let mut untried: Option<Failure> = None;
        for &run in group {
            let status = shell.line((run, &test.script.runs[run]), |shell, index, step| {
                let checker = wanted.iter().find(|c| (c.run, c.step) == (run, index));
                let end = step.pipeline.iter().position(|command| command.program() == "FileCheck");
                let commands = &step.pipeline[..end.unwrap_or(step.pipeline.len())];
                let Some(checker) = checker else {
                    let leaves_nothing = commands.iter().all(|command| self.stands_alone(command));
                    return if leaves_nothing {
                        Ok(())
                    } else {
                        shell.pipeline(run, commands, Bytes::default()).map(drop)
                    };
                };
                let piped = shell.pipeline(run, commands, Bytes::default())?;
                let read = checker.input_file.as_ref().map_or(Ok(piped), |word| shell.read(word));
                inputs.insert(
                    (run, index),
                    Ok(read.map_err(|cause| Failure::new(run, "FileCheck", cause))?),
                );
                Ok(())
            });
            self.note_unknown_subtargets(run, &std::mem::take(&mut shell.messages));
            let Err(failure) = status else { continue };
            let is_final = !failure.cause.is_unavailable();
            let blamed = untried.get_or_insert(failure);
            let spoiled = wanted
                .iter()
                .filter(|c| c.run == run || (is_final && c.run > run && group.contains(&c.run)));
            for checker in spoiled {
                inputs.entry((checker.run, checker.step)).or_insert_with(|| Err(blamed.clone()));
            }
            if is_final {
                break;
            }
        }
        inputs
    }

    fn note_unknown_subtargets(&self, run: usize, messages: &[Bytes]) {
        let texts: Vec<_> = messages.iter().map(|message| decode(message)).collect();
        let complaints = texts.iter().flat_map(|text| text.lines());
        // Of a processor and a feature, the processor matters more.
        let worst = (complaints.filter(|line| line.contains("' is not a recognized ")))
            .min_by_key(|line| !line.contains("recognized processor"));
        match worst {
            Some(line) => self.unknown_subtargets.lock().insert(run, line.to_owned()),
            None => self.unknown_subtargets.lock().remove(&run),
        };
    }

    /// What one of the checkout's scripts makes of a copy of the test with this text.
    pub fn rewritten_by(&self, call: &ScriptCall, text: &str) -> Result<String, Cause> {
        scripts::rewrite(call, &self.invoker, &self.workspace_of(text))
    }
}

/// Threads of the pool that have no test of their own left take a share of the items.
fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    items.par_iter().with_max_len(1).map(work).collect()
}

/// RUN lines that share their output share its text too.
fn to_text(outputs: Vec<Bytes>) -> Vec<Output> {
    let mut texts: HashMap<*const Vec<u8>, Output> = HashMap::new();
    let convert = |bytes: &Bytes| {
        let text = decode(bytes);
        Arc::new(if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into_owned() })
    };
    outputs
        .iter()
        .map(|bytes| texts.entry(Arc::as_ptr(bytes)).or_insert_with(|| convert(bytes)).clone())
        .collect()
}
