//! Why a repair that lets the test pass is unsafe all the same.

/// Each message completes "this repair is unsafe: ".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    #[error("the new line is only a little like the old one")]
    Unlike,
    #[error("it checks another operation or field")]
    Opcode,
    #[error("it no longer asks for `{0}`")]
    LosesPart(String),
    #[error("a fence or a wait is no longer in its place")]
    Barrier,
    #[error("the label names something else")]
    Label,
    #[error("another repair is as likely: `{0}`")]
    Tie(String),
    #[error("the old text is still in line {} of the output, unchecked", .0 + 1)]
    Moved(usize),
    #[error("it takes a line of another function, `{0}`")]
    OtherFunction(String),
    #[error("it steps over `{0}`, which a -NOT forbids")]
    StepsOverNot(String),
    #[error("the -NOT in line {} can no longer fail", .0 + 1)]
    VacuousNot(usize),
    #[error("it spells out `{0}`, where the test leaves such operands open")]
    Pins(String),
    #[error("a literal line takes the place of one with a regular expression")]
    DropsRegex,
    #[error("it drops the end of a chain")]
    EndOfChain,
    #[error("it swaps operands whose order may matter")]
    Operands,
    #[error("it makes several directives of one, outside a chain")]
    Split,
    #[error("the order may be what the test is about")]
    Order,
    #[error("a directive that moves could mean another line")]
    VagueMove,
}
