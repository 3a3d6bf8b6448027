//! Finds one pattern in a text, where FileCheck would: leftmost, and then longest.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use memchr::{memmem, memrchr};

use super::Flags;
use super::ere::Ere;
use super::numeric::{Format, Number, Numeric};
use super::pattern::{Pattern, Piece};

/// How many ways of splitting a text among a pattern's pieces are tried from one start.
const STEPS: usize = 200_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Text(String),
    Number(i128, Format),
}

pub type Variables = BTreeMap<String, Value>;

/// A piece of a pattern once its variables have their values.
#[derive(Clone, Debug)]
pub enum Atom {
    Text(String),
    Regex(Rc<Ere>),
    /// The text that an earlier atom of the same pattern took.
    Again(usize),
}

/// A pattern that is ready to be looked for.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// One for each piece, and then the anchor that `--match-full-lines` adds.
    pub atoms: Vec<Atom>,
    /// The anchor that `--match-full-lines` puts first.
    lead: Option<Rc<Ere>>,
    /// Which atom defines which variable, and its format if it is a number.
    definitions: Vec<(usize, String, Option<Format>)>,
    ignore_case: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub range: Range<usize>,
    /// Where the first atom starts, and where each ends.
    pub bounds: Vec<usize>,
}

impl Match {
    pub(super) fn shifted(mut self, by: usize) -> Self {
        self.bounds.iter_mut().for_each(|bound| *bound += by);
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }
}

/// What to do about a variable that has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Undefined {
    Fails,
    MatchesAnything,
}

/// Turns patterns into searches. It compiles each regular expression once.
#[derive(Debug, Default)]
pub struct Matcher {
    pub flags: Flags,
    regexes: RefCell<HashMap<String, Rc<Ere>>>,
}

impl Matcher {
    pub fn new(flags: Flags) -> Self {
        Self { flags, regexes: RefCell::default() }
    }

    /// Whether the pattern could match somewhere in this line, whatever its variables hold.
    pub fn could_match(&self, pattern: &Pattern, line: &str) -> bool {
        let search = self.prepare(pattern, &Variables::new(), None, Undefined::MatchesAnything);
        search.is_ok_and(|search| search.find(self.flags.canonical(line).as_bytes()).is_some())
    }

    /// The variables that `-D` defines. FileCheck itself reports a malformed one.
    pub fn predefined(&self) -> Variables {
        let mut variables = Variables::new();
        for (name, text) in self.flags.definitions.iter().filter_map(|d| d.split_once('=')) {
            let Some(name) = name.strip_prefix('#') else {
                variables.insert(name.to_owned(), Value::Text(text.to_owned()));
                continue;
            };
            let block = format!("{name}:{text}");
            if let Ok(numeric) = Numeric::parse(&block)
                && let Some((value, format)) = numeric.evaluate(|name| number(&variables, name))
                && let Some(name) = numeric.defines
            {
                variables.insert(name.to_owned(), Value::Number(value, format));
            }
        }
        variables
    }

    fn regex(&self, source: &str) -> Result<Rc<Ere>, String> {
        if let Some(regex) = self.regexes.borrow().get(source) {
            return Ok(Rc::clone(regex));
        }
        let regex = Rc::new(Ere::new(&self.flags.canonical(source), self.flags.ignore_case)?);
        self.regexes.borrow_mut().insert(source.to_owned(), Rc::clone(&regex));
        Ok(regex)
    }

    /// `line` is the index of the directive's line, for `@LINE`.
    pub fn prepare(
        &self,
        pattern: &Pattern,
        variables: &Variables,
        line: Option<usize>,
        undefined: Undefined,
    ) -> Result<Search, String> {
        let mut search = Search { ignore_case: self.flags.ignore_case, ..Search::default() };
        let number = |name: &str| match name {
            "@LINE" => line.map(|line| (line as i128 + 1, None)),
            _ => number(variables, name),
        };
        for (index, (span, piece)) in pattern.pieces.iter().enumerate() {
            let without_value = |anything: &str| match undefined {
                Undefined::Fails => Err(format!("`{}` has no value", &pattern.text[span.clone()])),
                Undefined::MatchesAnything => self.regex(anything).map(Atom::Regex),
            };
            let mut format = None;
            search.atoms.push(match piece {
                Piece::Literal(text) => Atom::Text(self.flags.canonical(text).into_owned()),
                Piece::Regex(regex) | Piece::Define { regex, .. } => {
                    Atom::Regex(self.regex(regex)?)
                }
                Piece::Use(name) => {
                    let here = search.definitions.iter().rfind(|(_, own, _)| own == name);
                    match (here, variables.get(*name)) {
                        (Some((atom, ..)), _) => Atom::Again(*atom),
                        (_, Some(Value::Text(text))) => Atom::Text(text.clone()),
                        _ => without_value(".*")?,
                    }
                }
                Piece::Numeric(numeric) if numeric.matches_any_number() => Atom::Regex(
                    self.regex(&format.insert(numeric.format.unwrap_or_default()).regex())?,
                ),
                Piece::Numeric(numeric) => {
                    let value = numeric.evaluate(number);
                    format = Some(value.map(|(_, format)| format).unwrap_or_default());
                    match value.and_then(|(value, format)| format.print(value)) {
                        Some(text) => Atom::Text(text),
                        None => without_value("-?(0x)?[0-9a-fA-F]+")?,
                    }
                }
            });
            search.definitions.extend(piece.defines().map(|name| (index, name.to_owned(), format)));
        }
        Ok(search)
    }

    /// Makes a search cover whole lines, if the flags ask for that.
    pub fn anchor(&self, mut search: Search) -> Result<Search, String> {
        if self.flags.match_full_lines {
            let (lead, tail) =
                if self.flags.strict_whitespace { ("^", "$") } else { ("^ *", " *$") };
            search.lead = Some(self.regex(lead)?);
            search.atoms.push(Atom::Regex(self.regex(tail)?));
        }
        Ok(search)
    }
}

fn number(variables: &Variables, name: &str) -> Option<Number> {
    match variables.get(name)? {
        Value::Number(value, format) => Some((*value, Some(*format))),
        Value::Text(_) => None,
    }
}

impl Search {
    pub fn spans_lines(&self) -> bool {
        self.atoms.iter().any(|atom| match atom {
            Atom::Text(text) => text.contains('\n'),
            Atom::Regex(regex) => regex.spans_lines,
            Atom::Again(_) => false,
        })
    }

    /// The texts that every match holds, byte for byte.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.atoms.iter().filter_map(|atom| match atom {
            Atom::Text(text) if !self.ignore_case && !text.is_empty() => Some(text.as_str()),
            _ => None,
        })
    }

    /// The first match. `^` and `$` also match at the ends of `bytes`.
    pub fn find(&self, bytes: &[u8]) -> Option<Match> {
        let mut attempt = Attempt::new(self, bytes);
        let Some(longest) = self.texts().max_by_key(|text| text.len()) else {
            return (0..=bytes.len()).find_map(|start| attempt.at(start));
        };
        let (finder, spans_lines) = (memmem::Finder::new(longest), self.spans_lines());
        let mut untried = 0;
        loop {
            // A match starts no later than its longest text does, and on the same line.
            let hit = untried + finder.find(bytes.get(untried..)?)?;
            let line_start = memrchr(b'\n', &bytes[untried..hit]).filter(|_| !spans_lines);
            let first = line_start.map_or(untried, |newline| untried + newline + 1);
            if let Some(found) = (first..=hit).find_map(|start| attempt.at(start)) {
                return Some(found);
            }
            untried = hit + 1;
        }
    }

    /// The variables that a match in `text` defines.
    pub fn captures(&self, text: &str, found: &Match) -> Vec<(String, Value)> {
        let capture = |(atom, name, format): &(usize, String, Option<Format>)| {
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

/// Splits a text among the atoms, giving each as much as it can take.
struct Attempt<'a> {
    search: &'a Search,
    text: &'a [u8],
    /// Pairs of an atom and an offset that lead to nothing better. Unsound with back-references.
    seen: Option<HashSet<(usize, usize)>>,
    bounds: Vec<usize>,
    /// The atoms still to be tried, each with its start.
    pending: Vec<(usize, usize)>,
    ends: Vec<usize>,
}

impl<'a> Attempt<'a> {
    fn new(search: &'a Search, text: &'a [u8]) -> Self {
        let refers_back = search.atoms.iter().any(|atom| matches!(atom, Atom::Again(_)));
        let (bounds, pending, ends) = Default::default();
        Self { search, text, seen: (!refers_back).then(HashSet::new), bounds, pending, ends }
    }

    fn at(&mut self, start: usize) -> Option<Match> {
        match (&self.search.lead, self.search.atoms.first()) {
            (Some(lead), _) => {
                lead.ends(self.text, start, &mut self.ends);
                self.pending.extend(self.ends.drain(..).map(|end| (0, end)));
            }
            (_, Some(Atom::Text(text))) if !self.holds(start, text.as_bytes()) => return None,
            _ => self.pending.push((0, start)),
        }
        let mut best: Option<Match> = None;
        for _ in 0..STEPS {
            let Some((index, at)) = self.pending.pop() else { break };
            self.bounds.truncate(index);
            self.bounds.push(at);
            let wanted = match self.search.atoms.get(index) {
                Some(Atom::Text(text)) => text.as_bytes(),
                Some(Atom::Again(atom)) => &self.text[self.bounds[*atom]..self.bounds[atom + 1]],
                Some(Atom::Regex(regex)) => {
                    // The first atom never meets an offset twice.
                    if index == 0 || self.seen.as_mut().is_none_or(|seen| seen.insert((index, at)))
                    {
                        regex.ends(self.text, at, &mut self.ends);
                        self.pending.extend(self.ends.drain(..).map(|end| (index + 1, end)));
                    }
                    continue;
                }
                None => {
                    if best.as_ref().is_none_or(|best| at > best.range.end) {
                        best = Some(Match { range: start..at, bounds: self.bounds.clone() });
                    }
                    continue;
                }
            };
            if self.holds(at, wanted) {
                self.pending.push((index + 1, at + wanted.len()));
            }
        }
        self.pending.clear();
        best
    }

    fn holds(&self, at: usize, wanted: &[u8]) -> bool {
        self.text.get(at..at + wanted.len()).is_some_and(|found| {
            found == wanted || (self.search.ignore_case && found.eq_ignore_ascii_case(wanted))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(pattern: &str, text: &'a str) -> Option<(&'a str, Vec<(String, Value)>)> {
        let pattern = Pattern::parse(pattern, false).unwrap();
        let matcher = Matcher::default();
        let search =
            matcher.prepare(&pattern, &Variables::new(), Some(6), Undefined::Fails).unwrap();
        search
            .find(text.as_bytes())
            .map(|found| (&text[found.range.clone()], search.captures(text, &found)))
    }

    #[test]
    fn the_leftmost_match_is_as_long_as_can_be() {
        let (text, captures) = found("[[R:r|r1|r12]]{{2?}}", "x r122 r1").unwrap();
        assert_eq!((text, &captures[0].1), ("r122", &Value::Text("r12".to_owned())));
        assert_eq!(found("a{{.*}}b", "a\nb ab b").unwrap().0, "ab b");
        assert_eq!(found("a{{[[:space:]]+}}bb", "a\nbb").unwrap().0, "a\nbb");
    }

    #[test]
    fn a_variable_is_used_on_its_own_line() {
        assert_eq!(found("[[R:r[0-9]]], [[R]]", "r1, r2, r2").unwrap().0, "r2, r2");
        assert_eq!(found(":[[@LINE+1]]:[[#%x,N:]]", ":7:a :8:ff").unwrap().0, ":8:ff");
    }

    #[test]
    fn unknown_variables_could_be_anything() {
        let pattern = Pattern::parse("add  [[A]], [[#N+1]]{{$}}", false).unwrap();
        assert!(Matcher::default().could_match(&pattern, "\tadd\tr1, 17"));
        assert!(!Matcher::default().could_match(&pattern, "\tadd\tr1, 17, r2"));
    }
}
