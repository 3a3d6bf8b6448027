//! Instruction templates, from which all of a test's input lines are made since release 22.
//!
//! ```text
//! //  INSTS=
//! //      v_mov_b32 v0, SRC
//! //
//! //  SRC=
//! //      v1    # A comment.
//! //      s2
//! ```

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::limits;
use crate::base::text::indent;
use crate::syntax::TestFile;

const START: &str = "//  INSTS=";
const ROOT: &str = "INSTS";
/// The spaces between `//` and a name, and between `//` and a value.
const NAME_INDENT: usize = 2;
const VALUE_INDENT: usize = 6;

fn without_comment(text: &str) -> &str {
    text.split('#').next().unwrap_or_default().trim_end()
}

/// The line on which the test's templates start.
pub fn start(file: &TestFile) -> Option<usize> {
    file.lines.iter().position(|line| without_comment(line.text) == START)
}

/// Each name with its values, in the order written.
fn definitions<'a>(
    file: &TestFile<'a>,
    start: usize,
) -> Result<Vec<(&'a str, Vec<&'a str>)>, Halt> {
    let mut definitions: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut expects_name = true;
    for (index, line) in file.lines.iter().enumerate().skip(start) {
        let Some(text) = without_comment(line.text).strip_prefix("//") else { break };
        let fault = |why: &str| {
            let help =
                "a template is `//  NAME=`, its values six spaces after `//`, and a bare `//`";
            Err(Diagnostic::error(Code::BadOption, why).at(index).help(help).fail())
        };
        let name = text.strip_suffix('=').map(str::trim).filter(|name| !name.is_empty());
        let is_known = definitions.iter().any(|(known, _)| Some(*known) == name);
        match (name.filter(|_| indent(text) == NAME_INDENT), definitions.last_mut()) {
            _ if text.is_empty() => {}
            (_, Some((_, values))) if !expects_name && indent(text) == VALUE_INDENT => {
                values.push(&text[VALUE_INDENT..]);
            }
            _ if !expects_name => return fault("this value of a template is wrongly indented"),
            (None, _) => return fault("a template's name is expected here"),
            _ if is_known => {
                return fault("this template is defined twice");
            }
            (Some(name), _) => definitions.push((name, Vec::new())),
        }
        expects_name = text.is_empty();
    }
    Ok(definitions)
}

/// The input lines. In each text, the name that was defined first is replaced first.
pub fn expand(file: &TestFile, start: usize) -> Result<Vec<String>, Halt> {
    let definitions = definitions(file, start)?;
    let (mut lines, mut pending, mut bytes) = (Vec::new(), vec![ROOT.to_owned()], 0);
    while let Some(text) = pending.pop() {
        let Some((name, values)) = definitions.iter().find(|(name, _)| text.contains(name)) else {
            lines.push(text);
            continue;
        };
        for value in values.iter().rev() {
            bytes += text.len() + value.len();
            if bytes > limits::TEMPLATE_BYTES {
                let error = Diagnostic::error(Code::Limit, "these templates expand without end");
                return Err(error.at(start).help("no value may lead back to its own name").fail());
            }
            pending.push(text.replacen(name, value, 1));
        }
    }
    Ok(lines)
}
