//! What happened to each candidate, stored so that copying a candidate copies none of it.

use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::edit::Edit;

pub enum Event {
    Edit(Edit),
    /// Another candidate was just as good. If this one wins, its edit to this line is unsafe.
    Ambiguity(usize, Doubt),
}

/// A later event has a greater id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventId(usize);

/// A tree of events, in which each points to the one before it. A candidate holds only the id of
/// its last event, and shares the earlier ones with the candidates that it branched from.
#[derive(Default)]
pub struct History(Vec<Entry>);

struct Entry {
    previous: Option<EventId>,
    event: Event,
}

impl History {
    /// Adds an event after `last`, and points `last` at it.
    pub fn record(&mut self, last: &mut Option<EventId>, event: Event) {
        let previous = last.replace(EventId(self.0.len()));
        self.0.push(Entry { previous, event });
    }

    /// The events that led to `last`, that one included.
    pub fn newest_first(&self, last: Option<EventId>) -> impl Iterator<Item = &Event> {
        let ids = std::iter::successors(last, |id| self.0[id.0].previous);
        ids.map(|id| &self.0[id.0].event)
    }

    /// The edits on each of two branches since they parted, newest first.
    pub fn edits_since_fork(&self, mut branches: [Option<EventId>; 2]) -> [Vec<&Edit>; 2] {
        let mut edits = [Vec::new(), Vec::new()];
        while branches[0] != branches[1] {
            let newer = if branches[0] > branches[1] { 0 } else { 1 };
            let Some(EventId(id)) = branches[newer] else { break };
            branches[newer] = self.0[id].previous;
            if let Event::Edit(edit) = &self.0[id].event {
                edits[newer].push(edit);
            }
        }
        edits
    }
}
