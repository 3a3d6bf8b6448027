//! No check holds an address from the compiler's memory. It would match this run's output alone.

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::{excerpt, take_while};
use crate::model::Test;

const LEAD: &str = "<0x";
const MIN_DIGITS: usize = 6;

pub fn inspect(before: &Test, after: &Test) -> Result<(), Stop> {
    let text = after.file.text;
    let is_address = |&at: &usize| {
        let (digits, rest) = take_while(&text[at + LEAD.len()..], |c| c.is_ascii_hexdigit());
        digits.len() >= MIN_DIGITS && rest.starts_with('>')
    };
    let first = memchr::memmem::find_iter(text.as_bytes(), LEAD).find(is_address);
    // An address that the test already has is stable, or is no address.
    let Some(at) =
        first.filter(|&at| !before.file.text.contains(&text[at..at + LEAD.len() + MIN_DIGITS]))
    else {
        return Ok(());
    };
    let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count();
    let name = after.file.function_at(line).map(|index| after.file.functions[index].name);
    let function = before.file.functions.iter().find(|function| Some(function.name) == name);
    Err(Diagnostic::error(
        Code::Failing,
        "the output holds an address that changes from run to run",
    )
    .at(function.map_or(0, |function| function.line()))
    .detail(excerpt(after.file.lines[line].text.trim(), 1))
    .help("the test is left alone; leave such lines unchecked, or write their checks by hand")
    .fix("update --filter-out '<0x'")
    .into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_that_is_new_is_refused() {
        let is_refused = |old: &str, new: &str| {
            inspect(&Test::read("t.mir", old).unwrap(), &Test::read("t.mir", new).unwrap()).is_err()
        };
        let address = "; CHECK: DBG_VALUE <0x55d0c8a41308>\n";
        assert!(is_refused("", address));
        assert!(
            !is_refused(address, address) && !is_refused("", "; CHECK: <0x10>, 0x55d0c8a41308\n")
        );
    }
}
