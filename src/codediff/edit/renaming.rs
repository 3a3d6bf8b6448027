//! Whether the registers, values and labels of a function have changed one for one, so that each
//! use still reads what it did.

use std::collections::{HashMap, HashSet};

use super::terms::{Alignment, Sort};
use crate::codediff::code::Target;

/// All names are old ones.
#[derive(Default)]
pub struct Renamings<'a> {
    tangled: HashSet<&'a str>,
    /// Those that a directive writes.
    written: HashSet<&'a str>,
}

impl<'a> Renamings<'a> {
    pub fn of<'l>(lines: impl Iterator<Item = &'l Alignment<'a>>, target: &Target) -> Self
    where
        'a: 'l,
    {
        let (mut found, mut values) = (Self::default(), HashSet::new());
        let (mut forward, mut backward) = (HashMap::new(), HashMap::new());
        for Alignment { old, new, pairs } in lines {
            let single = pairs.iter().filter(|pair| pair.old.len() == 1 && pair.new.len() == 1);
            let mut names =
                Vec::from_iter(single.map(|p| (&old.all[p.old.start], &new.all[p.new.start])));
            names.retain(|(old, new)| {
                old.sort == new.sort
                    && matches!(old.sort, Sort::Register | Sort::Value | Sort::Label)
            });
            let opcode = old.opcode().map_or("", |at| old.all[at].text);
            let mut operands =
                names.iter().map(|(old, _)| old).filter(|old| old.sort == Sort::Register);
            let result = match old.text.find(" = ") {
                Some(at) => 0..at,
                None if target.writes_none.iter().any(|start| opcode.starts_with(start)) => 0..0,
                None => if target.writes_last { operands.next_back() } else { operands.next() }
                    .map_or(0..0, |term| term.start..term.start + 1),
            };
            // An instruction reads before it writes.
            names.sort_by_key(|(old, _)| result.contains(&old.start));
            for (old, new) in names {
                let was = (forward.insert(old.text, new.text), backward.insert(new.text, old.text));
                values.extend((old.sort == Sort::Value).then_some(old.text));
                if result.contains(&old.start) {
                    found.written.insert(old.text);
                } else if was.0.is_some_and(|was| was != new.text)
                    || was.1.is_some_and(|was| was != old.text)
                {
                    found.tangled.extend([old.text].into_iter().chain(was.1));
                }
            }
        }
        // A value that no directive defines is known only by its name.
        found.tangled.extend(values.difference(&found.written));
        found
    }

    pub fn is_one_for_one(&self, name: &str) -> bool {
        !self.tangled.contains(name)
    }

    /// Whether a directive writes it, and all that read it have followed.
    pub fn has_written(&self, name: &str) -> bool {
        self.written.contains(name) && self.is_one_for_one(name)
    }
}
