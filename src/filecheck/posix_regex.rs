//! FileCheck's regular expressions: POSIX extended syntax, over bytes, with `^` and `$` by line.
//!
//! POSIX takes the longest match where the regex crate takes the first alternative, so this asks
//! an automaton for every place where a match can end and leaves the choice to the matcher.

use std::cell::RefCell;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

const MAX_NFA_BYTES: usize = 1 << 20;

/// The regular expression of a `{{...}}` or a `[[NAME:...]]`, compiled.
#[derive(Debug)]
pub struct PosixRegex {
    automaton: DFA,
    cache: RefCell<Cache>,
    /// Whether a match can hold a line break.
    pub spans_lines: bool,
}

impl PosixRegex {
    pub fn new(source: &str, ignore_case: bool) -> Result<Self, String> {
        let unreadable = || format!("cannot read the regular expression `{source}`");
        let syntax = syntax::Config::new().unicode(false).utf8(false).multi_line(true);
        let automaton = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All))
            .syntax(syntax.case_insensitive(ignore_case))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(MAX_NFA_BYTES)))
            .build(&translate(source.as_bytes()).ok_or_else(unreadable)?)
            .map_err(|_| unreadable())?;
        let spans_lines = source.contains("[:space:]") || source.contains("[:cntrl:]");
        Ok(Self { cache: RefCell::new(automaton.create_cache()), automaton, spans_lines })
    }

    /// Whether a match can start with several words, whatever they are, as for `.*` or `[^,]+`.
    pub fn is_wildcard(&self) -> bool {
        const ARBITRARY_WORDS: &[u8] = b"q7 Z_w";
        self.scan(ARBITRARY_WORDS, 0, |_| {}) == ARBITRARY_WORDS.len()
    }

    /// Appends every offset at which a match that starts at `start` ends, in rising order.
    /// For `a|abc` at the start of `abcd`, they are 1 and 3.
    pub fn ends(&self, text: &[u8], start: usize, ends: &mut Vec<usize>) {
        self.scan(text, start, |end| ends.push(end));
    }

    /// Reports the ends of matches, and returns the offset at which no more were possible.
    fn scan(&self, text: &[u8], start: usize, mut found: impl FnMut(usize)) -> usize {
        let (automaton, cache) = (&self.automaton, &mut *self.cache.borrow_mut());
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        let Ok(mut state) = automaton.start_state_forward(cache, &input) else { return start };
        for at in start..=text.len() {
            let next = match text.get(at) {
                Some(&byte) => automaton.next_state(cache, state, byte),
                None => automaton.next_eoi_state(cache, state),
            };
            match next {
                Ok(next) if !next.is_dead() => state = next,
                _ => return at,
            }
            // The automaton reports a match one byte late.
            if state.is_match() {
                found(at);
            }
        }
        text.len()
    }
}

/// The same expression in the regex crate's syntax. `None` if it is malformed or has a `\1`.
fn translate(mut rest: &[u8]) -> Option<String> {
    let mut out = String::new();
    while let [byte, after @ ..] = rest {
        rest = after;
        match (*byte, after) {
            (b'\\', [] | [b'1'..=b'9', ..]) => return None,
            // There are no classes such as `\d`: a backslash only quotes.
            (b'\\', [quoted, after @ ..]) => {
                push_escaped(&mut out, *quoted);
                rest = after;
            }
            (b'[', _) => rest = translate_bracket(after, &mut out)?,
            (b'{', [b'0'..=b'9', ..]) => {
                let bounds;
                (bounds, rest) = after.split_at(memchr::memchr(b'}', after)? + 1);
                out.push('{');
                out.push_str(str::from_utf8(bounds).ok()?);
            }
            // `(?i)` and `a*?` mean something to the regex crate, but are errors in POSIX.
            (b'(' | b'*' | b'+' | b'?', [b'?' | b'*' | b'+', ..]) => return None,
            (b'(' | b')' | b'|' | b'*' | b'+' | b'?' | b'.' | b'^' | b'$', _) => {
                out.push(char::from(*byte));
            }
            _ => push_escaped(&mut out, *byte),
        }
    }
    Some(out)
}

/// Translates what follows a `[`, and returns what follows its `]`.
fn translate_bracket<'a>(inside: &'a [u8], out: &mut String) -> Option<&'a [u8]> {
    for (boundary, translated) in [(b"[:<:]]", r"\b{start}"), (b"[:>:]]", r"\b{end}")] {
        if let Some(rest) = inside.strip_prefix(boundary) {
            out.push_str(translated);
            return Some(rest);
        }
    }
    let negated = inside.strip_prefix(b"^");
    out.push_str(if negated.is_some() { r"[^\n" } else { "[" });
    let mut rest = negated.unwrap_or(inside);
    // A `]` that comes first is a member of the set.
    let initial_length = rest.len();
    loop {
        rest = match rest {
            [] => return None,
            [b']', after @ ..] if rest.len() < initial_length => {
                out.push(']');
                return Some(after);
            }
            [b'[', b':', ..] => {
                let (class, after) = rest.split_at(memchr::memmem::find(rest, b":]")? + 2);
                out.push_str(str::from_utf8(class).ok()?);
                after
            }
            [b'[', b'.', byte, b'.', b']', after @ ..] => {
                push_escaped(out, *byte);
                after
            }
            [low, b'-', high, after @ ..] if *high != b']' => {
                push_escaped(out, *low);
                out.push('-');
                push_escaped(out, *high);
                after
            }
            [byte, after @ ..] => {
                push_escaped(out, *byte);
                after
            }
        };
    }
}

fn push_escaped(out: &mut String, byte: u8) {
    out.push_str(&format!(r"\x{byte:02x}"));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(source: &str, text: &str) -> Vec<usize> {
        let mut ends = Vec::new();
        PosixRegex::new(source, false).unwrap().ends(text.as_bytes(), 0, &mut ends);
        ends
    }

    #[test]
    fn every_alternative_is_reported() {
        assert_eq!(ends("a|abc|ab", "abcd"), [1, 2, 3]);
        assert_eq!(ends("a{2,3}$", "aaa\na"), [3]);
    }

    #[test]
    fn posix_spellings() {
        assert_eq!(ends(r"\d[\][]x-]{", r"d\-{"), [4]);
        assert_eq!(ends("[^,]+", "ab\nc"), [1, 2]);
        assert_eq!(ends("[[:space:]]+[[:<:]]", " \nc"), [2]);
        for broken in ["[a", "(a", "a{2", "(?i)a", "a\\"] {
            assert!(PosixRegex::new(broken, false).is_err(), "{broken}");
        }
    }
}
