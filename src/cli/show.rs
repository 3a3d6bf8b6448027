//! `recheck show`.

use std::path::PathBuf;

use clap::Args;

use super::flags::{Global, ToolFlags};
use super::resolve::{Run, Writing};
use super::selection::SelectFlags;
use super::snapshot::BeforeFlag;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::platform::{from_os, to_os};
use crate::commands::show::show;
use crate::output::{Format, console};
use crate::pipeline::inspect;
use crate::pipeline::job::{Mode, Selected};

const EXAMPLES: &str = "\
Examples:
  recheck show llvm/test/CodeGen/X86/a.ll        each function that fails
  recheck show llvm/test/CodeGen/X86/a.ll:42     the function of that directive, even if it passes";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Show {
    /// A test, with the line of a directive or of a RUN line to see only that
    #[arg(value_name = "TEST[:LINE]")]
    test: PathBuf,
    #[command(flatten)]
    before: BeforeFlag,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Show {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        if global.output_format != Format::Text {
            return Err(Diagnostic::error(Code::BadOption, "`show` prints only text").fail());
        }
        let (path, line) = self.place();
        let (tests, writing) = (
            SelectFlags::default(),
            Writing { mode: Mode::Preview { diff: false }, allow_loss: false },
        );
        let run =
            Run::new(global, &self.tools, &tests, writing, None).knowing(&self.before, &path)?;
        let selected = Selected { path, is_named: true, content: None };
        let text = inspect(&run.env, &selected, |test| show(test, line)).map_err(|halt| {
            halt.map(|why| {
                let line = why.line.map(|line| format!(":{line}")).unwrap_or_default();
                Diagnostic {
                    message: format!("{}{line}: {}", from_os(&selected.path), why.message),
                    ..why
                }
            })
        })?;
        console::print(|out| out.write_all(console::for_stdout(&text).as_bytes())).map(|()| 0)
    }

    /// The path, and the index of the line. A message's `path:line:` can be pasted whole.
    fn place(&self) -> (PathBuf, Option<usize>) {
        let text = from_os(&self.test);
        let split = text.trim_end_matches(':').rsplit_once(':').filter(|_| !self.test.exists());
        match split.and_then(|(path, line)| Some((path, line.parse::<usize>().ok()?))) {
            Some((path, line)) => (to_os(path).into(), Some(line.saturating_sub(1))),
            None => (self.test.clone(), None),
        }
    }
}
