//! Anchors a `-LABEL` where FileCheck would otherwise find it too early, and only there.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

use super::body::Format;
use super::listing::Printed;
use crate::base::text::{Cursor, lines};
use crate::generators::filter::Filters;

/// How far FileCheck has come through one RUN line's output.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The end of the last label's match.
    label_end: usize,
    /// The last body that is checked.
    body: Range<usize>,
    filters: Arc<Filters>,
}

/// The first match of a function's label from `start` on, at the latest on its own line.
fn first_match(output: &str, function: &Printed, start: usize) -> Option<Range<usize>> {
    let mut line_end = Cursor::new(output, function.line);
    line_end.next();
    let searched = output.get(start..line_end.offset())?;
    // FileCheck takes the padding after `name:` for one space.
    let name = function.label.strip_prefix("name: ").filter(|_| function.format == Format::Mir);
    let needle = name.unwrap_or(&function.label);
    let has_key = |&at: &usize| {
        let before = &searched[..at];
        name.is_none() || (before.ends_with(' ') && before.trim_end_matches(' ').ends_with("name:"))
    };
    let at = start + memmem::find_iter(searched.as_bytes(), needle).find(has_key)?;
    Some(at..at + needle.len())
}

impl Progress {
    /// Whether the plain label would match elsewhere, in a way that fails the test.
    pub fn matches_too_early(&self, output: &str, function: &Printed, has_gaps: bool) -> bool {
        let Some(found) = first_match(output, function, self.label_end) else { return false };
        if found.start >= function.line {
            return false;
        }
        if found.end < self.body.end {
            // The previous function's checks must all match before this label does.
            let checked = self.filters.cut(&output[self.body.clone()]).unwrap_or_default();
            let rest = checked.get(found.end.saturating_sub(self.body.start)..).unwrap_or_default();
            if lines(rest).any(|line| !line.is_empty() && self.filters.keeps(line).unwrap_or(true))
            {
                return true;
            }
        }
        if function.format == Format::Ir {
            // The first check is expected right below the label.
            return !has_gaps;
        }
        // This function's checks would then be tried on a function in between.
        let body = &output[function.body.clone()];
        let first_line = lines(body).next().filter(|_| !has_gaps);
        let start = first_line.and_then(|line| output[found.end..function.line].find(line));
        start.is_some_and(|start| !output[found.end + start..].starts_with(body))
    }

    /// Moves past a function whose checks are not known.
    pub fn pass_label(&mut self, function: &Printed) {
        *self = Self { label_end: function.body.start, ..Self::default() };
    }

    /// Moves past a function that has a block.
    pub fn pass(
        &mut self,
        output: &str,
        function: &Printed,
        filters: &Arc<Filters>,
        is_anchored: bool,
    ) {
        let start = if is_anchored { function.line } else { self.label_end };
        self.label_end =
            first_match(output, function, start).map_or(self.label_end, |found| found.end);
        (self.body, self.filters) = (function.body.clone(), filters.clone());
    }
}

/// A pattern that matches `label` only where each of these outputs defines the function.
pub fn anchored(label: &str, places: &[(&str, &Printed)]) -> Option<String> {
    if places.first()?.1.format == Format::Mir {
        return Some(format!("{{{{^}}}}{label}{{{{$}}}}"));
    }
    let lead_of = |(output, function): &(&str, &Printed)| {
        let line = lines(&output[function.line..]).next()?;
        Some(line[..line.find(&function.label)?].to_owned())
    };
    let mut leads: Vec<String> = places.iter().filter_map(lead_of).collect();
    leads.sort();
    leads.dedup();
    match &leads[..] {
        // A PTX signature has keywords before the name.
        _ if label.ends_with('(') => Some(format!("{{{{[ ]}}}}{label}")),
        _ if leads.iter().any(|lead| lead.contains(' ')) => None,
        [lead] => Some(format!("{{{{^}}}}{lead}{label}")),
        _ => {
            let choices: Vec<_> =
                leads.iter().filter(|l| !l.is_empty()).map(|l| regex::escape(l)).collect();
            Some(format!("{{{{^({})?}}}}{label}", choices.join("|")))
        }
    }
}
