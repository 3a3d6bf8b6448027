//! No new check holds what is true only of this run or this machine. FileCheck would accept it now,
//! and reject it for everyone else.

use std::path::Path;

use crate::base::checkout;
use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::platform::from_os;
use crate::base::text::{excerpt, is_word};
use crate::generators::find_addresses;
use crate::model::Test;

/// `folder` is the test's.
pub fn inspect(folder: &Path, before: &Test, after: &Test) -> Result<(), Halt> {
    let text = after.file.text;
    let line_at = |offset: usize| memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count();
    let refusal = |line: usize, what: &str| {
        let message = format!("the test is left alone, since a new check would hold {what}");
        (Diagnostic::error(Code::Failing, message).at(line))
            .detail(excerpt(after.file.lines[line].text.trim(), 1))
            .help("leave such lines unchecked with --filter-out, or write their checks by hand")
    };
    // An address that the test already has is stable, or is no address.
    if let Some(digits) =
        find_addresses(text).next().filter(|d| !before.file.text.contains(&text[d.clone()]))
    {
        let refusal = refusal(line_at(digits.start), "an address that changes from run to run");
        return Err(refusal.fix(WayOut::FilterAddresses).refuse());
    }
    let scratch = from_os(std::env::temp_dir().join("recheck-"));
    let root = from_os(checkout::root_of(folder).unwrap_or(folder));
    // A made-up path in the test's own code may start like the checkout's.
    let is_ours = |path: &&String| path.len() > 1 && !before.file.text.contains(path.as_str());
    for path in [&from_os(folder), &root, &scratch].into_iter().filter(is_ours) {
        let is_whole = |&at: &usize| {
            !text[..at].ends_with(is_word)
                && (*path == scratch || !text[at + path.len()..].starts_with(is_word))
        };
        if let Some(at) = memchr::memmem::find_iter(text.as_bytes(), path).find(is_whole) {
            return Err(refusal(line_at(at), "a path of this machine").refuse());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(old: &str, new: &str) -> bool {
        let [old, new] = [old, new].map(|text| Test::read("t.mir", text).unwrap());
        inspect(Path::new("/no/such"), &old, &new).is_err()
    }

    #[test]
    fn only_an_address_that_is_new_is_refused() {
        let address = "; CHECK: DBG_VALUE <0x55d0c8a41308>\n";
        assert!(is_refused("", address));
        assert!(!is_refused(address, address));
        assert!(!is_refused("", "; CHECK: <0x10>, 0x55d0c8a41308\n"));
    }

    #[test]
    fn only_the_tests_own_folder_is_a_path_of_this_machine() {
        assert!(is_refused("", "; CHECK: .file \"/no/such/t.c\"\n"));
        assert!(is_refused("", "; CHECK: directory: \"/no/such\"\n"));
        assert!(!is_refused("", "; CHECK: \"/no/such_thing\", \"also/no/such\"\n"));
    }
}
