//! No check holds an address from the compiler's memory. It would match this run's output alone.
//! The MIR generator writes a pattern instead; this catches any other output.

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::excerpt;
use crate::generators::find_addresses;
use crate::model::Test;

pub fn inspect(before: &Test, after: &Test) -> Result<(), Stop> {
    let text = after.file.text;
    // An address that the test already has is stable, or is no address.
    let first =
        find_addresses(text).next().filter(|d| !before.file.text.contains(&text[d.clone()]));
    let Some(at) = first.map(|digits| digits.start) else { return Ok(()) };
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
