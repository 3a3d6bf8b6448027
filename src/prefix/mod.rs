//! Which prefixes check what, and which should.

pub mod assign;
pub mod copies;
pub mod difference;
pub mod families;
mod membership;
pub mod mentions;
mod naming;
pub mod own;
mod problem;
mod profile;
pub mod removal;
pub mod rewrite;
pub mod run_line;
mod runset;
mod search;
mod solver;
mod vocabulary;

/// Which RUN lines agree on each function: all that choosing prefixes needs of their output.
#[derive(Clone, Debug, Default)]
pub struct Agreement {
    /// The RUN lines whose checks are generated, as indexes into the test's checkers.
    pub checkers: Vec<usize>,
    pub functions: Vec<FunctionAgreement>,
    pub order: assign::Order,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionAgreement {
    /// For each of [`Agreement::checkers`], the body it prints, as an index into `lines`. RUN lines
    /// with equal indexes can share a block. `None` where the output lacks the function.
    pub bodies: Vec<Option<usize>>,
    /// The number of check lines that a block takes, for each distinct body.
    pub lines: Vec<usize>,
}

/// Where a generator writes.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// The indexes of the lines that it replaces, in order. Other checks are hand-written.
    pub replaced: Vec<usize>,
    /// Whether it lists unused prefixes at the end. Without that list FileCheck rejects them.
    pub has_trailer: bool,
    /// Whether its script writes all blocks at the end, and under every prefix that is usable.
    pub blocks_at_end: bool,
}

impl Agreement {
    /// As if the whole output were one function.
    fn merged(&self) -> Self {
        let mut whole = FunctionAgreement::default();
        let mut outputs = Vec::new();
        for run in 0..self.checkers.len() {
            let output: Vec<_> = self.functions.iter().map(|f| f.bodies[run]).collect();
            if !outputs.contains(&output) {
                let blocks = self.functions.iter().filter_map(|f| Some(f.lines[f.bodies[run]?]));
                whole.lines.push(blocks.sum());
                outputs.push(output.clone());
            }
            let body = outputs.iter().position(|other| *other == output);
            whole.bodies.push(body.filter(|_| output.iter().any(Option::is_some)));
        }
        Self { checkers: self.checkers.clone(), functions: vec![whole], order: self.order }
    }
}
