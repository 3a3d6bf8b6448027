//! The last resort for a literal directive: the one line in its reach that starts as it does.

use super::candidate::Candidate;
use super::expand::Expander;
use crate::filecheck::{Check, Pattern};
use crate::mend::edit::Action;
use crate::mend::problem::CheckId;
use crate::mend::rewrite::absolute_paths;
use crate::mend::words::{is_extension, words};
use crate::syntax::Kind;

const WHOLE_LINE_COST: u32 = 60;
/// How many lines are looked at. In more, a line is seldom the only one of its kind by design.
const REACH: usize = 400;

impl Expander<'_> {
    pub fn take_whole_line(&mut self, candidate: &Candidate, id: CheckId) -> Option<Candidate> {
        let (old, simulation) = (self.check(), self.problem.simulation(id));
        let is_literal = old.pattern.literals().eq([old.pattern.text]);
        (self.is_lenient && is_literal && matches!(old.kind, Kind::Plain | Kind::Next))
            .then_some(())?;
        let mut own = words(old.pattern.text);
        let name = own.next().filter(|_| own.next().is_some())?;
        let cursor = &candidate.cursors[id.call];
        let lines = match simulation.required_line(cursor, old.kind) {
            Some(line) => line..line + 1,
            None => simulation.remaining_lines(cursor),
        };
        let text_of = |line| simulation.matcher.flags.trim(simulation.input.line(line));
        let starts_alike =
            |first: &str| first == name || (is_extension(name, first) && first.ends_with(name));
        let mut alike =
            lines.take(REACH).filter(|&line| words(text_of(line)).next().is_some_and(starts_alike));
        let line = alike.next().filter(|_| alike.next().is_none())?;
        let text = text_of(line);
        (!self.problem.calls[id.call].belongs_to_another(old, line)).then_some(())?;

        let symbols = &self.problem.symbols;
        let is_lost =
            |word| (symbols.defines(word) || symbols.is_processor(word)) && !text.contains(word);
        let pattern =
            Pattern::parse(text, old.literal).ok().filter(|new| new.literals().eq([text]))?;
        if absolute_paths(text).next().is_some()
            || words(old.pattern.text).any(is_lost)
            || symbols.loses_name(old.pattern.text, text)
        {
            return None;
        }
        let next =
            self.try_check(candidate, &Check { pattern, ..old.clone() }, id.call, WHOLE_LINE_COST)?;
        Some(next.with_edit(
            old.line,
            Action::Rewrite(old.pattern_span(), text.to_owned()),
            WHOLE_LINE_COST,
        ))
    }
}
