//! What the generators share that write one block for each function.
//!
//! A `Plan` picks the RUN lines. Given their output, the `Drafter` reads the functions in it,
//! chooses a prefix for each block, and edits the test.

mod appended;
pub mod asm;
mod blocks;
pub mod body;
mod drafter;
pub mod gaps;
mod handwritten;
mod inline;
pub mod insertion;
pub mod ir;
mod labels;
pub mod listing;
pub mod mir;
mod ownership;
mod partial;
pub mod plan;
pub mod trailer;

use drafter::Drafter;
use insertion::{InsertionPoints, Source};
use plan::Plan;

use super::{Context, Draft, Generator, Invocation, ScriptInfo};
use crate::base::diagnostic::Halt;
use crate::base::release::Release;
use crate::filecheck::Checker;
use crate::lit::shell::Command;
use crate::model::{Ownership, Test};
use crate::prefix::assign::Order;
use crate::syntax::TestFile;

/// What sets one such generator apart: the RUN lines that it takes, and where its checks go.
#[derive(Clone, Copy)]
pub struct PerFunction {
    pub script: ScriptInfo<'static>,
    /// Whether it is the one for a new test, given its tool's command on each RUN line.
    pub suits: fn(&TestFile, &[&Command]) -> bool,
    /// Whether the script takes a RUN line with this text, given `--tool`.
    pub accepts: fn(&str, Option<&str>, Release) -> bool,
    pub rules: fn(Release) -> Rules,
    pub insertion_points: fn(&Source) -> InsertionPoints,
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub order: Order,
    pub writes_assembly: bool,
    /// Whether blocks go under prefixes that RUN lines share.
    pub shares_prefixes: bool,
    pub separates_blocks: bool,
    /// Whether every prefix without a block is listed, or only one that FileCheck would miss.
    pub lists_unused_prefixes: bool,
    /// Whether blocks hold IR or an analysis of it, and so are written by [`ir::IrGenerator`].
    pub checks_ir: bool,
}

impl Rules {
    pub const FOR_IR: Self = Self {
        order: Order::AsWritten,
        writes_assembly: false,
        shares_prefixes: true,
        separates_blocks: true,
        lists_unused_prefixes: true,
        checks_ir: true,
    };
}

impl PerFunction {
    /// The command whose output a checker reads, if that is this generator's tool and is meant to
    /// succeed.
    fn command_of<'t>(
        &self,
        test: &'t Test,
        checker: &'t Checker,
        tool: Option<&str>,
    ) -> Option<&'t Command> {
        self.script.command_of(test, checker, tool).filter(|command| !command.is_negated())
    }
}

impl Generator for PerFunction {
    fn script(&self) -> ScriptInfo<'_> {
        self.script
    }

    fn suits(&self, test: &Test, tool: Option<&str>) -> bool {
        // With `--tool`, a program that takes `-S` is another opt.
        let commands = (test.checkers.iter().filter_map(|c| self.command_of(test, c, tool)))
            .filter(|command| command.program() == self.script.tool || !command.has("S"));
        (self.suits)(&test.file, &commands.collect::<Vec<_>>())
    }

    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt> {
        Ok(Plan::new(self, cx).inputs())
    }

    fn generate<'a>(&self, cx: &'a Context<'a>, outputs: &[&str]) -> Result<Draft<'a>, Halt> {
        drafter::draft(&Plan::new(self, cx), outputs)
    }

    fn ownership<'a>(&self, test: &Test<'a>, ownership: &mut Ownership<'a>) {
        ownership::add(self, test, ownership);
    }
}
