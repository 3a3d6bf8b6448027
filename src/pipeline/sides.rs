//! Gives each side of a merge conflict what the other side added, where both can have it.

use std::collections::HashSet;
use std::ops::Range;

use crate::base::diagnostic::Halt;
use crate::model::Test;
use crate::prefix::run_line::Site;
use crate::syntax::{Edits, TestFile};

/// Both texts with the functions that the two sides added at one place, ours first. `base` is what
/// they started from.
pub fn with_all_functions(sides: [&TestFile; 2], base: &TestFile) -> Result<[String; 2], Halt> {
    let [ours, theirs, old] = [sides[0], sides[1], base]
        .map(|file| HashSet::<&str>::from_iter(file.functions.iter().map(|f| f.name)));
    let mut edits = sides.map(Edits::new);
    // A function that neither side has any more may have been renamed by both.
    if old.iter().all(|name| ours.contains(name) || theirs.contains(name)) {
        let our_runs = added(sides[0], |name| !theirs.contains(name) && !old.contains(name));
        for other in added(sides[1], |name| !ours.contains(name) && !old.contains(name)) {
            let Some(own) = our_runs.iter().find(|own| own.after == other.after) else { continue };
            let lines = |side: usize, lines: Range<usize>| &sides[side].lines[lines];
            let leads = lines(0, own.lead.clone()).iter().zip(lines(1, other.lead.clone()));
            let shared = Vec::from_iter(leads.take_while(|(a, b)| a.text == b.text));
            let shared =
                shared.iter().rposition(|(line, _)| !line.is_blank()).map_or(0, |at| at + 1);
            let text = |side: usize, run: &Added| -> String {
                let own = lines(side, run.lead.start + shared..run.end);
                own.iter().flat_map(|line| [line.content(), "\n"]).collect()
            };
            edits[0].insert(own.end, text(1, &other));
            edits[1].insert(other.lead.start + shared, text(0, own));
        }
    }
    let [ours, theirs] = edits;
    Ok([ours.apply()?, theirs.apply()?])
}

/// Adjacent functions that one side added.
struct Added<'a> {
    /// The function above them.
    after: Option<&'a str>,
    /// The lines between that and the first of them.
    lead: Range<usize>,
    end: usize,
}

fn added<'a>(file: &TestFile<'a>, is_added: impl Fn(&str) -> bool) -> Vec<Added<'a>> {
    let (mut runs, mut after, mut start) = (Vec::<Added>::new(), None, 0);
    for function in &file.functions {
        match runs.last_mut().filter(|run| run.after == after) {
            _ if !is_added(function.name) => {
                (after, start) = (Some(function.name), function.span.end)
            }
            Some(run) => run.end = function.span.end,
            None => {
                runs.push(Added { after, lead: start..function.span.start, end: function.span.end })
            }
        }
    }
    runs
}

/// Both texts with each RUN line naming the prefixes that it has on either side.
pub fn with_all_prefixes(sides: [&Test; 2]) -> Result<[String; 2], Halt> {
    let [ours, theirs] = sides.map(|test| &test.checkers);
    let mut edits = sides.map(|test| Edits::new(&test.file));
    let pairs = || ours.iter().zip(theirs).filter(|_| ours.len() == theirs.len());
    for (index, (own, other)) in pairs().enumerate().filter(|(_, (a, b))| a.prefixes != b.prefixes)
    {
        let mut all = own.prefixes.clone();
        all.extend(other.prefixes.iter().filter(|prefix| !own.has_prefix(prefix)).cloned());
        // Generators take the first prefix that will do, so the widest comes first.
        let readers =
            |name: &str| pairs().filter(|(a, b)| a.has_prefix(name) || b.has_prefix(name)).count();
        all.sort_by_key(|prefix| std::cmp::Reverse(readers(prefix)));
        for (test, edits) in sides.iter().zip(&mut edits) {
            Site::find(test, index).inspect(|site| site.rewrite(test, &all, None, edits));
        }
    }
    let [ours, theirs] = edits;
    Ok([ours.apply()?, theirs.apply()?])
}
