//! Finds the functions of a MIR file: one in each YAML document, and those of the IR module.

use super::{Form, Function, Line, ir};
use crate::base::text::{indent, take_while};

pub fn starts_document(line: &Line) -> bool {
    line.text.strip_prefix("---").is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

fn ends_document(line: &Line) -> bool {
    line.text == "..."
}

/// The functions in `lines[start..]`.
pub fn functions<'a>(lines: &[Line<'a>], mut start: usize) -> Vec<Function<'a>> {
    let mut functions = Vec::new();
    while start < lines.len() {
        let opener = starts_document(&lines[start]).then(|| lines[start].text);
        let first = start + usize::from(opener.is_some());
        let boundary = lines[first..].iter().position(|l| starts_document(l) || ends_document(l));
        let end = boundary.map_or(lines.len(), |offset| first + offset);
        let end = end + usize::from(lines.get(end).is_some_and(ends_document));
        let document = &lines[..end];
        let function = match opener {
            Some(opener) if opener.contains('|') => None,
            Some(_) => machine_function(document, first),
            // Without `---`, the comments above a function are not part of it.
            None => (first..end)
                .find(|&i| !lines[i].is_blank() && !lines[i].is_comment())
                .and_then(|first| machine_function(document, first)),
        };
        match function {
            Some(function) => functions.push(function),
            None => functions.extend(ir::functions(document, first)),
        }
        start = end;
    }
    functions
}

fn machine_function<'a>(lines: &[Line<'a>], first: usize) -> Option<Function<'a>> {
    let first_key = lines[first..].iter().find(|line| !line.is_blank() && !line.is_comment())?;
    let depth = indent(first_key.text);
    let value_of = |key: &str| {
        (first..lines.len()).find_map(|index| {
            let rest =
                lines[index].text.get(depth..).filter(|_| indent(lines[index].text) == depth)?;
            Some((index, rest.strip_prefix(key)?.trim_start().strip_prefix(':')?.trim_start()))
        })
    };
    let (name_line, value) = value_of("name")?;
    let body_line = value_of("body").filter(|(_, value)| value.starts_with('|')).map(|(i, _)| i);
    let name = scalar(value);
    let form = Form::Mir { name_line, body_line };
    (!name.is_empty()).then_some(Function { name, span: first..lines.len(), part: None, form })
}

/// A YAML scalar without its quotes or a comment after it.
pub fn scalar(value: &str) -> &str {
    match value.chars().next() {
        Some(quote @ ('\'' | '"')) => take_while(&value[1..], |c| c != quote).0,
        _ if value.starts_with(['#', ';']) => "",
        _ => value.split(" #").next().unwrap_or(value).trim_end(),
    }
}
