//! Reads what llvm-mc prints: its messages, and its listing.

use crate::base::text::{after_digits, lines, take_while};

/// The names that a message gives its source, when llvm-mc reads from stdin.
const SOURCES: &[&str] = &["<stdin>:", "<instantiation>:", "<unknown>:"];

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The index of the input line that caused it.
    pub line: Option<usize>,
    /// From the colon before the column on, or from `error:` on if it arose inside a macro.
    pub text: String,
}

/// Takes the messages out of an output, and returns them with the rest. llvm-mc buffers its
/// listing, so a message may stand in the middle of a line.
pub fn take_messages(output: &str) -> (Vec<Message>, String) {
    let (mut messages, mut listing) = (Vec::<Message>::new(), String::new());
    let (mut copied, mut is_in_macro) = (0, false);
    for at in memchr::memchr_iter(b'<', output.as_bytes()) {
        let mut rest = lines(&output[at..]);
        let heading = rest.next().filter(|_| at >= copied).unwrap_or_default();
        let Some((line, place, text)) = parse_heading(heading) else { continue };
        let is_caret =
            |line: &&str| line.contains('^') && line.chars().all(|c| " \t^~".contains(c));
        let quote = rest.next().zip(rest.next().filter(is_caret));
        let length = heading.len() + quote.map_or(0, |(code, caret)| code.len() + caret.len() + 2);
        listing.push_str(&output[copied..at]);
        copied = output.len().min(at + length + 1);
        if !text.starts_with("note: ") {
            is_in_macro = heading.starts_with("<instantiation>");
            let text = if line.is_some() { place } else { text };
            messages.push(Message { line, text: text.trim_end().to_owned() });
        } else if let Some(message) = messages.last_mut().filter(|_| is_in_macro) {
            message.line = message.line.or(line);
        }
    }
    listing.push_str(&output[copied..]);
    (messages, listing)
}

/// Of `<stdin>:3:7: error: why`, the line's index, `:7: error: why` and `error: why`.
fn parse_heading(heading: &str) -> Option<(Option<usize>, &str, &str)> {
    let rest = SOURCES.iter().find_map(|source| heading.strip_prefix(source))?;
    let (number, place) = take_while(rest, |c| c.is_ascii_digit());
    let text =
        place.strip_prefix(':').and_then(after_digits).unwrap_or(place).strip_prefix(": ")?;
    let line = number.parse::<usize>().ok()?.checked_sub(1);
    let is_known = ["error: ", "warning: ", "note: "].iter().any(|kind| text.starts_with(kind));
    is_known.then_some((line.filter(|_| heading.starts_with(SOURCES[0])), place, text))
}

/// What a RUN line prints for one statement.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// Their lines are rows of the source.
    pub messages: Vec<Message>,
    pub lines: Vec<Listed>,
}

/// A line of the listing.
#[derive(Clone, Debug)]
pub struct Listed {
    pub text: String,
    /// Whether LLVM's script would give it no check.
    pub is_hidden: bool,
}

impl Listed {
    pub fn new(line: &str) -> Self {
        Self { text: line.to_owned(), is_hidden: holds_text(line) }
    }
}

/// Whether it is a directive or a label with `text` in it, which the script passes over.
fn holds_text(line: &str) -> bool {
    let code = line.trim();
    (code.starts_with('.') || code.ends_with(':'))
        && line.match_indices("text").any(|(at, _)| at > 0)
}

/// The lines of a listing without marks that come from statements. Older releases start with a
/// directive for the text section that none has asked for.
pub fn checked_lines(listing: &str) -> impl Iterator<Item = &str> {
    lines(listing).filter(|line| !line.trim().is_empty() && !holds_text(line))
}

/// The instructions of a listing, each with the comment lines below it. `None` if it holds more.
pub fn instructions(listing: &str) -> Option<Vec<Vec<&str>>> {
    let mut instructions: Vec<Vec<&str>> = Vec::new();
    for line in checked_lines(listing) {
        match line.strip_prefix('\t') {
            Some(code) if code.starts_with('.') => return None,
            Some(_) => instructions.push(vec![line]),
            None if line.starts_with(' ') => instructions.last_mut()?.push(line),
            None => return None,
        }
    }
    Some(instructions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_cut_out_of_the_line_that_they_interrupt() {
        let output = "\tno<stdin>:3:2: error: bad\n <stdin>:9:9: error: quoted\n ^~\n\
                      <stdin>:1:1: note: see here\nx\n^\n\
                      <instantiation>:2:1: warning: deep\ny\n^\n\
                      <stdin>:7:1: note: while in macro instantiation\nm\n^\np\n";
        let (messages, listing) = take_messages(output);
        let found: Vec<_> = messages.iter().map(|m| (m.line, m.text.as_str())).collect();
        assert_eq!(found, [(Some(2), ":2: error: bad"), (Some(6), "warning: deep")]);
        assert_eq!(listing, "\tnop\n");
    }
}
