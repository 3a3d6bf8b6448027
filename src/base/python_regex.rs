//! Regular expressions as LLVM's scripts and lit's configurations write them.

use fancy_regex::Regex;

pub fn compile(pattern: &str) -> Result<Regex, String> {
    Regex::new(&from_python(pattern)).map_err(|error| error.to_string())
}

/// Respells what Python takes literally but Rust's syntax does not.
fn from_python(pattern: &str) -> String {
    let mut out = String::new();
    let mut class_start = None;
    let mut chars = pattern.char_indices();
    while let Some((at, c)) = chars.next() {
        match (c, class_start) {
            ('\\', _) => match chars.next().map(|(_, escaped)| escaped) {
                Some('Z') => out.push_str(r"\z"),
                Some(plain @ ('<' | '>')) => out.push(plain),
                escaped => out.extend([Some('\\'), escaped].into_iter().flatten()),
            },
            ('[', None) => {
                class_start = Some(at + 1 + usize::from(pattern[at + 1..].starts_with('^')));
                out.push(c);
            }
            (']', Some(start)) if at > start => {
                class_start = None;
                out.push(c);
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', c]),
            ('{', None) if !is_repetition(&pattern[at + 1..]) => out.push_str(r"\{"),
            _ => out.push(c),
        }
    }
    out
}

fn is_repetition(after_brace: &str) -> bool {
    let (bounds, rest) =
        crate::base::text::take_while(after_brace, |c| c.is_ascii_digit() || c == ',');
    !bounds.is_empty() && rest.starts_with('}')
}
