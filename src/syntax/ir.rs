//! Finds function definitions in LLVM IR.

use super::{Form, Function, Line};
use crate::base::text::{is_word, take_while};

pub fn target_triple(line: &str) -> Option<&str> {
    let rest = line.trim_ascii_start().strip_prefix("target")?.trim_start();
    let value = rest.strip_prefix("triple")?.trim_start().strip_prefix('=')?.trim_start();
    let (triple, _) = value.strip_prefix('"')?.split_once('"')?;
    (!triple.is_empty()).then_some(triple)
}

fn starts_definition(line: &Line) -> bool {
    let rest = line.text.trim_ascii_start().strip_prefix("define");
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
}

/// The definitions in `lines[start..]`.
pub fn functions<'a>(lines: &[Line<'a>], start: usize) -> Vec<Function<'a>> {
    let starts: Vec<usize> =
        (start..lines.len()).filter(|&i| starts_definition(&lines[i])).collect();
    let limits = starts.iter().skip(1).copied().chain([lines.len()]);
    starts
        .iter()
        .zip(limits)
        .filter_map(|(&start, limit)| definition(&lines[..limit], start))
        .collect()
}

fn definition<'a>(lines: &[Line<'a>], start: usize) -> Option<Function<'a>> {
    let (header_end, (name, quoted)) = (start..lines.len())
        .filter(|&index| !lines[index].is_comment())
        .find_map(|index| Some((index, global_name(lines[index].text)?)))?;
    let mut braces = Braces::default();
    let last = (start..lines.len()).find(|&i| braces.close_body(&lines[i]) && i >= header_end);
    let mut end = last.map_or(lines.len(), |last| last + 1);
    if last == Some(header_end) {
        // There is no room inside a definition on one line, so its checks follow it.
        let comments = lines[end..].iter().take_while(|l| l.is_blank() || l.is_comment()).count();
        end += lines[end..end + comments].iter().rposition(Line::is_comment).map_or(0, |i| i + 1);
    }
    Some(Function { name, span: start..end, part: None, form: Form::Ir { header_end, quoted } })
}

/// Whether `c` can be part of a global's name without quotes.
pub fn is_name_char(c: char) -> bool {
    is_word(c) || matches!(c, '.' | '$' | '-')
}

/// The first `@name` of a line, and whether it is quoted.
fn global_name(line: &str) -> Option<(&str, bool)> {
    let (_, rest) = line.split_once('@')?;
    match rest.strip_prefix('"') {
        Some(quoted) => Some((quoted.split_once('"')?.0, true)),
        None => {
            let (name, _) = take_while(rest, is_name_char);
            (!name.is_empty()).then_some((name, false))
        }
    }
}

/// Follows the nesting of braces through a definition, outside strings and comments.
#[derive(Default)]
struct Braces {
    depth: usize,
    in_string: bool,
    /// Braces also enclose struct types and constants, but only a body holds a terminator.
    in_body: bool,
}

impl Braces {
    fn close_body(&mut self, line: &Line) -> bool {
        if !self.in_string && line.directive.is_some() {
            return false;
        }
        let mut last = 0;
        for byte in line.text.bytes() {
            match byte {
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b';' => break,
                b'{' => self.depth += 1,
                b'}' => self.depth = self.depth.saturating_sub(1),
                b' ' | b'\t' => continue,
                _ => {}
            }
            last = byte;
        }
        let terminates = |word| matches!(word, "ret" | "unreachable" | "br" | "resume");
        self.in_body = self.in_body
            || last == b'{'
            || line.text.trim_ascii_start().starts_with('}')
            || line.text.split(|c| !is_word(c) && !"%@.".contains(c)).any(terminates);
        self.in_body && self.depth == 0 && last == b'}'
    }
}
