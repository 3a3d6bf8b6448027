//! Which prefixes check what, and which should.

pub mod assign;
pub mod coverage;
pub mod families;
pub mod mentions;
mod naming;
mod problem;
mod profile;
pub mod rewrite;
mod run_line;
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
    pub name: String,
    /// For each of [`Agreement::checkers`], the body it prints, as an index into `lines`. RUN lines
    /// with equal indexes can share a block. `None` where the output lacks the function.
    pub bodies: Vec<Option<usize>>,
    /// The number of check lines that a block takes, for each distinct body.
    pub lines: Vec<usize>,
}
