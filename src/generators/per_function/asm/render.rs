//! Turns a body of assembly into check lines.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use crate::base::text::{lines, take_while};
use crate::generators::per_function::body::Body;

/// The comments of `-asm-show-inst` that hold a number, and the name of its variable.
const NUMBERED: [(&str, &str); 2] = [("<MCInst #", "MCINST"), ("<MCOperand Reg:", "MCREG")];

/// Opcode and register numbers change with every edit of a target, so checks name them.
#[derive(Debug, Default)]
pub struct Variables {
    /// For each kind, the number of the variable that stands for a value.
    numbers: [HashMap<String, usize>; 2],
    /// For each prefix, the variables that its blocks define.
    defined: HashMap<String, HashSet<(usize, usize)>>,
}

impl Variables {
    /// From here on, each variable is defined again before it is used.
    pub fn forget(&mut self) {
        self.defined.clear();
    }

    /// `visible` are the prefixes whose definitions the block may use. The last is its own.
    pub fn name_in(&mut self, line: &str, visible: &[&str], out: &mut String) {
        let mut rest = line;
        while let Some(at) = rest.find("<MC") {
            let is_comment = ["#", "//"].iter().any(|m| rest[..at].trim_end().ends_with(m));
            let found = NUMBERED.iter().enumerate().find_map(|(kind, (lead, _))| {
                let (value, after) =
                    take_while(rest[at..].strip_prefix(lead)?, |c| c.is_ascii_digit());
                let is_whole = after.is_empty() || after.starts_with(['>', ' ']);
                (is_comment && is_whole && !value.is_empty()).then_some((kind, value, after))
            });
            let Some((kind, value, after)) = found else {
                out.push_str(&rest[..at + 1]);
                rest = &rest[at + 1..];
                continue;
            };
            let next = self.numbers[kind].len() + 1;
            let variable = (kind, *self.numbers[kind].entry(value.to_owned()).or_insert(next));
            let defines =
                |p: &&str| self.defined.get(*p).is_some_and(|set| set.contains(&variable));
            let is_new = !visible.iter().any(defines);
            if let Some(own) = visible.last().filter(|_| is_new) {
                self.defined.entry((*own).to_owned()).or_default().insert(variable);
            }
            let (lead, name) = NUMBERED[kind];
            let colon = if is_new { ":" } else { "" };
            let _ = write!(out, "{}{lead}[[#{name}{}{colon}]]", &rest[..at], variable.1);
            rest = after;
        }
        out.push_str(rest);
    }
}

/// Appends one block. `lead` is the comment marker with the prefix, such as `; GCN`.
pub fn block(
    out: &mut String,
    lead: &str,
    label: &str,
    body: &Body,
    mut variables: Option<(&mut Variables, &[&str])>,
) {
    out.extend([lead, "-LABEL: ", label, "\n"]);
    // A check cannot be empty, and `-EMPTY` must follow a line that is checked.
    let checked = lines(&body.text).skip_while(|line| line.is_empty() && !body.has_gaps);
    for (index, line) in checked.enumerate() {
        out.push_str(lead);
        match (index, body.has_gaps) {
            _ if line.is_empty() => out.push_str("-EMPTY:"),
            (0, false) => out.extend([":       ", line]),
            (_, has_gaps) => {
                out.push_str(if has_gaps { ":  " } else { "-NEXT:  " });
                match &mut variables {
                    Some((variables, visible)) => variables.name_in(line, visible, out),
                    None => out.push_str(line),
                }
            }
        }
        out.push('\n');
    }
}
