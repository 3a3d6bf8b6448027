//! Finds one pattern in a text, where FileCheck would: leftmost, and then longest.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use memchr::{memmem, memrchr};

use super::numeric::Format;
use super::posix_regex::PosixRegex;
use super::variables::Value;

/// How many ways of splitting a text among a pattern's atoms are tried from one start.
const MAX_STEPS: usize = 200_000;

/// A piece of a pattern once its variables have their values.
#[derive(Clone, Debug)]
pub enum Atom {
    Text(String),
    Regex(Rc<PosixRegex>),
    /// The text that the atom with this index took, as for the second `R` of `[[R:r.]], [[R]]`.
    BackReference(usize),
}

/// A variable that a pattern defines.
#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub name: String,
    /// The index of the atom whose match is its value.
    pub atom: usize,
    /// `None` for a string variable.
    pub format: Option<Format>,
}

/// A pattern that is ready to be looked for. Where `A` is `r1`, the atoms of `[[A]], {{.*}}` are
/// the texts `r1` and `, ` and a regular expression.
#[derive(Clone, Debug, Default)]
pub struct ResolvedPattern {
    /// One for each piece of the pattern, and then the anchor that `--match-full-lines` adds.
    pub atoms: Vec<Atom>,
    /// The anchor that `--match-full-lines` puts first. It is not an atom, so that atoms and pieces
    /// have the same indices.
    pub(super) start_anchor: Option<Rc<PosixRegex>>,
    pub(super) definitions: Vec<Definition>,
    pub(super) ignore_case: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub range: Range<usize>,
    /// Atom `i` took the bytes from `bounds[i]` to `bounds[i + 1]`.
    bounds: Vec<usize>,
}

impl Match {
    pub(super) fn shifted(mut self, by: usize) -> Self {
        self.bounds.iter_mut().for_each(|bound| *bound += by);
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }
}

impl ResolvedPattern {
    /// Whether a match can hold a line break.
    pub fn spans_lines(&self) -> bool {
        self.atoms.iter().any(|atom| match atom {
            Atom::Text(text) => text.contains('\n'),
            Atom::Regex(regex) => regex.spans_lines,
            Atom::BackReference(_) => false,
        })
    }

    /// Its literal text and the values of the variables that it uses.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.atoms.iter().filter_map(|atom| match atom {
            Atom::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// The texts that every match holds, byte for byte.
    pub fn required_texts(&self) -> impl Iterator<Item = &str> {
        self.texts().filter(|text| !self.ignore_case && !text.is_empty())
    }

    /// The first match. `^` and `$` also match at the ends of `bytes`.
    pub fn find(&self, bytes: &[u8]) -> Option<Match> {
        let mut backtracker = Backtracker::new(self, bytes);
        let Some(longest) = self.required_texts().max_by_key(|text| text.len()) else {
            return (0..=bytes.len()).find_map(|start| backtracker.match_at(start));
        };
        let (finder, spans_lines) = (memmem::Finder::new(longest), self.spans_lines());
        let mut untried = 0;
        loop {
            // A match starts no later than its longest text does, and on the same line.
            let hit = untried + finder.find(bytes.get(untried..)?)?;
            let newline = memrchr(b'\n', &bytes[untried..hit]).filter(|_| !spans_lines);
            let first = newline.map_or(untried, |newline| untried + newline + 1);
            if let Some(found) = (first..=hit).find_map(|start| backtracker.match_at(start)) {
                return Some(found);
            }
            untried = hit + 1;
        }
    }

    /// The variables that a match in `text` defines.
    pub fn captures(&self, text: &str, found: &Match) -> Vec<(String, Value)> {
        let capture = |Definition { name, atom, format }: &Definition| {
            let taken = text.get(*found.bounds.get(*atom)?..*found.bounds.get(atom + 1)?)?;
            let value = match format {
                Some(format) => Value::Number(format.read(taken)?, *format),
                None => Value::Text(taken.to_owned()),
            };
            Some((name.clone(), value))
        };
        self.definitions.iter().filter_map(capture).collect()
    }
}

/// The index of an atom, and the offset at which it is to match.
type State = (usize, usize);

/// Splits a text among the atoms, depth first, giving each as much as it can take.
struct Backtracker<'a> {
    pattern: &'a ResolvedPattern,
    text: &'a [u8],
    /// States that need no second try. `None` with back-references, where what can follow a state
    /// depends on the way to it.
    visited: Option<HashSet<State>>,
    /// Where each atom starts, on the way to the current state.
    bounds: Vec<usize>,
    stack: Vec<State>,
    /// A buffer for [`PosixRegex::ends`].
    ends: Vec<usize>,
}

impl<'a> Backtracker<'a> {
    fn new(pattern: &'a ResolvedPattern, text: &'a [u8]) -> Self {
        let refers_back = pattern.atoms.iter().any(|atom| matches!(atom, Atom::BackReference(_)));
        let (bounds, stack, ends) = Default::default();
        Self { pattern, text, visited: (!refers_back).then(HashSet::new), bounds, stack, ends }
    }

    /// The longest match that starts exactly here.
    fn match_at(&mut self, start: usize) -> Option<Match> {
        let pattern = self.pattern;
        match (&pattern.start_anchor, pattern.atoms.first()) {
            (Some(anchor), _) => self.push_ends(anchor, start, 0),
            (_, Some(Atom::Text(text))) if !self.has_text_at(start, text.as_bytes()) => {
                return None;
            }
            _ => self.stack.push((0, start)),
        }
        let mut longest: Option<Match> = None;
        for _ in 0..MAX_STEPS {
            let Some((index, at)) = self.stack.pop() else { break };
            self.bounds.truncate(index);
            self.bounds.push(at);
            if let Some(atom) = pattern.atoms.get(index) {
                self.try_atom(atom, (index, at));
            } else if longest.as_ref().is_none_or(|longest| at > longest.range.end) {
                longest = Some(Match { range: start..at, bounds: self.bounds.clone() });
            }
        }
        self.stack.clear();
        longest
    }

    /// Pushes a state for each way in which the atom matches.
    fn try_atom(&mut self, atom: &Atom, state @ (index, at): State) {
        let wanted = match atom {
            Atom::Text(text) => text.as_bytes(),
            Atom::BackReference(atom) => &self.text[self.bounds[*atom]..self.bounds[atom + 1]],
            Atom::Regex(regex) => {
                // The first atom never meets an offset twice.
                if index == 0 || self.visited.as_mut().is_none_or(|visited| visited.insert(state)) {
                    self.push_ends(regex, at, index + 1);
                }
                return;
            }
        };
        if self.has_text_at(at, wanted) {
            self.stack.push((index + 1, at + wanted.len()));
        }
    }

    /// Lets `next_atom` go on from each end of a match of `regex`, the farthest first.
    fn push_ends(&mut self, regex: &PosixRegex, at: usize, next_atom: usize) {
        regex.ends(self.text, at, &mut self.ends);
        self.stack.extend(self.ends.drain(..).map(|end| (next_atom, end)));
    }

    fn has_text_at(&self, at: usize, wanted: &[u8]) -> bool {
        self.text.get(at..at + wanted.len()).is_some_and(|found| {
            found == wanted || (self.pattern.ignore_case && found.eq_ignore_ascii_case(wanted))
        })
    }
}
