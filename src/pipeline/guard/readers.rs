//! Other tests that read this one still pass, and still find their directives in it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::files::read_file;
use crate::base::platform::from_os;
use crate::base::text::{decode, encode, excerpt, shell_quote};
use crate::model::Test;
use crate::pipeline::Version;
use crate::pipeline::job::{Job, Opened, Selected};
use crate::pipeline::neighbours::named_files;
use crate::pipeline::verdict::{self, Verdict};
use crate::syntax::directive::is_prefix_char;

/// Every word with which another test's RUN lines could name a prefix of this one.
pub fn words_of_readers(job: &Job) -> BTreeSet<String> {
    let real = job.path.canonicalize().unwrap_or_default();
    let mut words = BTreeSet::new();
    for reader in job.env.neighbours.readers_of(job.path) {
        job.session.mark_outcome_uncacheable("other tests read it");
        let (name, bytes) = (from_os(&reader), read_file(&reader).unwrap_or_default());
        let text = decode(&bytes);
        let Ok(test) = Test::read(&name, &text) else { continue };
        let spellings = spellings(&test, &reader, &real);
        let commands = test.script.runs.iter().flat_map(|run| run.commands());
        for call in commands.filter(|command| command.program() == "FileCheck") {
            if call.arguments().iter().any(|word| spellings.contains(word)) {
                let named =
                    call.arguments().iter().flat_map(|word| word.split(|c| !is_prefix_char(c)));
                words.extend(named.map(str::to_owned));
                words.extend(
                    (!call.has("check-prefix") && !call.has("check-prefixes"))
                        .then(|| "CHECK".to_owned()),
                );
            }
        }
    }
    words
}

/// How a reader's RUN lines name the file with this real path.
fn spellings(reader: &Test, path: &Path, real: &Path) -> Vec<String> {
    let named = named_files(reader, path).into_iter();
    named.filter(|(_, file)| file == real).map(|(spelt, _)| spelt).collect()
}

pub fn require_passing(old: &Version, new: &Version) -> Result<(), Halt> {
    let job = old.job;
    let readers = job.env.neighbours.readers_of(job.path);
    if readers.is_empty() {
        return Ok(());
    }
    let words = words_of_readers(job);
    let [before, after] = [old, new].map(|version| {
        let directives = version.as_lit().file.lines.iter().filter_map(|line| line.directive);
        BTreeSet::from_iter(directives.filter(|d| !d.is_placeholder()).map(|d| d.prefix))
    });
    if let Some(prefix) = before.difference(&after).find(|prefix| words.contains(**prefix)) {
        let message = format!("the test is left alone, since another one reads its `{prefix}`");
        let paths = Vec::from_iter(readers.iter().map(from_os));
        let refusal = Diagnostic::error(Code::LostChecks, message).detail(paths.join("\n"));
        return Err(refusal.help("change that test's RUN line first").refuse());
    }
    readers.iter().try_for_each(|reader| require_one(reader, new))
}

fn require_one(path: &Path, new: &Version) -> Result<(), Halt> {
    let selected = Selected { path: path.to_owned(), is_named: false, content: None };
    let Ok(opened) = Opened::new(new.job.env, &selected) else { return Ok(()) };
    let job = &Job::new(new.job.env, &selected, &opened);
    // Only a test that lit runs, and passes, can be broken.
    let Ok(reader) = Version::open(job) else { return Ok(()) };
    if !matches!(reader.verdict(), Ok(Verdict::Passes | Verdict::Unknown(_))) {
        return Ok(());
    }
    let unwritable =
        |error| Diagnostic::error(Code::Io, format!("cannot be copied: {error}")).fail();
    let folder = tempfile::Builder::new().prefix("recheck-").tempdir().map_err(unwritable)?;
    let copy = folder.path().join(new.job.path.file_name().unwrap_or_default());
    std::fs::write(&copy, encode(new.text())).map_err(unwritable)?;
    let mut test = job.parse(job.text)?;
    for spelt in spellings(&test, path, &new.job.path.canonicalize().unwrap_or_default()) {
        let word = shell_quote(&from_os(&copy)).replace('%', "%%");
        test.script.replace_word(&spelt, &word, job.tools.config.as_ref());
    }
    let (what, said) = match verdict::judge(job, &test) {
        Ok(Verdict::Passes) => return Ok(()),
        Ok(Verdict::Fails(failure)) => ("would fail", excerpt(failure.stderr(), 8)),
        _ => ("cannot be judged here", String::new()),
    };
    let message =
        format!("the test is left alone, since {}, which reads it, {what}", path.display());
    let said = said.replace(&from_os(&copy), new.job.name);
    let help = "give the two tests directives of their own where their output differs";
    Err(Diagnostic::error(Code::Failing, message).detail(said).help(help).refuse())
}
