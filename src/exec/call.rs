//! One command that is ready to start, and the key under which its result is kept.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::Key;
use super::environment::guides_loader;
use super::inputs::{Inputs, names_files};
use super::invoker::Bytes;
use super::programs::Program;
use super::{Runner, Tools, Workspace, comments};
use crate::base::platform::from_os;
use crate::lit::shell::Command;

pub struct Call<'a> {
    pub command: &'a Command,
    pub kind: Program,
    /// The name or absolute path by which its program is found.
    pub program: &'a str,
    /// With the test's real path.
    pub arguments: Vec<String>,
    pub stdin: Bytes,
    /// Whether stderr goes where stdout does.
    pub merged: bool,
    /// Where `cd` has led, if anywhere.
    pub cwd: Option<&'a Path>,
    /// What `env` and `export` have changed. A variable without a value is removed.
    pub variables: Vec<(String, Option<String>)>,
}

/// A call's place among the results.
pub struct Identified {
    pub key: Key,
    /// The digest of its input, with the comments that the key leaves out.
    pub exact_input: String,
    pub inputs: Inputs,
    /// Whether its input can make it read files that no argument names.
    pub reads_more: bool,
}

impl Call<'_> {
    /// Forks of one server share its variables, and the addresses that were drawn for it. So
    /// a command that is repeated to see whether its output varies has a variable of its own.
    pub fn may_fork(&self) -> Result<(), &'static str> {
        match (self.kind.may_fork(self.command), self.variables.is_empty()) {
            (false, _) => Err("it is not one of LLVM's tools that only print"),
            (_, false) => Err("its command has variables of its own"),
            _ => Ok(()),
        }
    }

    /// Works out all that it depends on, or says why that cannot be done.
    pub fn identify(
        &self,
        workspace: &Workspace,
        tools: &Tools,
        runner: &Runner,
    ) -> Result<Identified, String> {
        let (command, name) = (self.command, self.command.program());
        if self.kind == Program::Unknown {
            return Err(format!("what {name} reads is not known"));
        }
        if self.cwd.is_some_and(|cwd| !workspace.is_scratch(&from_os(cwd))) {
            return Err("it starts outside the scratch folder".to_owned());
        }
        if self.variables.iter().any(|(name, _)| guides_loader(name.as_ref())) {
            return Err("its RUN line chooses its libraries".to_owned());
        }
        let inputs = Inputs::of(self, workspace)?;
        let names_more = |path: &PathBuf| {
            name != "FileCheck" && fs::read(path).is_ok_and(|bytes| names_files(&bytes))
        };
        let reads_more = workspace.names_files() || inputs.others.iter().any(names_more);
        let scratch = workspace.scratch_path().unwrap_or_else(|| "\0".to_owned());
        let folder = from_os(workspace.folder().join(""));
        let portable =
            |text: &str| text.replace(&scratch, "\0scratch").replace(&folder, "\0folder");
        let mut key = Key::new("call").with(name).with(tools.variables.digest.as_bytes());
        let setting = (self.merged, self.cwd, &self.variables, workspace.name());
        key.add(portable(&format!("{setting:?}")));
        self.arguments.iter().for_each(|argument| key.add(portable(argument)));
        for path in &inputs.scratch {
            key.add(runner.digest_of(path).unwrap_or_default());
        }
        // Comments mean nothing to a compiler of IR, unless it has a reason to cite their lines.
        let skips_comments = self.kind == Program::IrCompiler && !command.is_negated();
        let is_mir = command
            .value("x")
            .map_or(inputs.reads_test && workspace.name().ends_with(".mir"), |x| x == "mir");
        let mut exact = Key::new("input");
        for input in inputs.reads_test.then_some(&workspace.source).into_iter().chain([&self.stdin])
        {
            let is_test = Arc::ptr_eq(input, &workspace.source);
            let whole = if is_test { workspace.digest() } else { blake3::hash(input) };
            let code = || match is_test {
                true => workspace.code_digest(is_mir),
                false => comments::digest(input, is_mir),
            };
            key.add(skips_comments.then(code).flatten().unwrap_or(whole).as_bytes());
            exact.add(whole.as_bytes());
        }
        Ok(Identified { key, exact_input: exact.hash().to_string(), inputs, reads_more })
    }
}
