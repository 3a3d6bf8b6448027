//! One call of FileCheck, a directive at a time, so that a caller can try other directives.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use super::{Check, Flags, Input, Matcher, Pattern, Search, Undefined, Variables};
use crate::syntax::Kind;

/// Why a directive fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    NotFound,
    /// A `-NOT` on this line, or `--implicit-check-not`, matches at this offset.
    Excluded {
        line: Option<usize>,
        offset: usize,
    },
    /// A variable has no value, or a regular expression is broken.
    Invalid(String),
}

/// All that the directives so far mean for those to come.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// Where the next search starts.
    pub at: usize,
    /// The number of labels passed.
    pub block: usize,
    pub variables: Rc<Variables>,
    /// What the open group of `-DAG`s has matched, in order.
    pub group: Vec<Range<usize>>,
    /// The `-NOT`s that wait for the next match, as indices of checks.
    nots: Vec<usize>,
    /// Whether `--implicit-check-not` has been applied since the last ordered match.
    past_implicit: bool,
}

/// A group can be long, so only its end counts.
impl Hash for Cursor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.at, &self.variables, self.group.last()).hash(state);
    }
}

#[derive(Debug)]
pub struct Run<'a> {
    pub checks: Vec<Check<'a>>,
    pub input: Input,
    pub matcher: Matcher,
    /// Where each label's match ends, up to the first label that is missing.
    label_ends: Vec<usize>,
}

impl<'a> Run<'a> {
    pub fn new(checks: Vec<Check<'a>>, input: &str, flags: Flags) -> Self {
        let (input, matcher) = (Input::new(input, &flags), Matcher::new(flags));
        let mut run = Self { checks, input, matcher, label_ends: Vec::new() };
        let mut cursor = run.start();
        let labels = run.checks.iter().filter(|check| check.kind == Kind::Label);
        run.label_ends = labels
            .map_while(|label| {
                let search = run.prepare(&cursor, label).ok()?;
                cursor.at = run.input.find(&search, cursor.at..run.input.text.len())?.range.end;
                Some(cursor.at)
            })
            .collect();
        run
    }

    pub fn start(&self) -> Cursor {
        Cursor { variables: Rc::new(self.matcher.predefined()), ..Cursor::default() }
    }

    /// Where the cursor's block ends: after the next label.
    pub fn limit(&self, cursor: &Cursor) -> usize {
        self.label_ends.get(cursor.block).copied().unwrap_or(self.input.text.len())
    }

    /// Where the cursor's block starts: after the last label.
    pub fn block_start(&self, cursor: &Cursor) -> usize {
        let last = cursor.block.checked_sub(1);
        last.map_or(0, |last| self.label_ends.get(last).copied().unwrap_or(self.input.text.len()))
    }

    pub fn prepare(&self, cursor: &Cursor, check: &Check) -> Result<Search, Miss> {
        (self.matcher.prepare(
            &check.pattern,
            &cursor.variables,
            Some(check.line),
            Undefined::Fails,
        ))
        // FileCheck does not hold a `{LITERAL}` pattern to whole lines.
        .and_then(|search| if check.literal { Ok(search) } else { self.matcher.anchor(search) })
        .map_err(Miss::Invalid)
    }

    /// Passes the check with this index, whatever its kind.
    pub fn pass(&self, cursor: &mut Cursor, index: usize) -> Result<(), Miss> {
        let check = &self.checks[index];
        if check.kind == Kind::Not {
            self.close_group(cursor)?;
            cursor.nots.push(index);
            return Ok(());
        }
        let found = self.step(cursor, check).map(drop);
        if check.kind == Kind::Label {
            self.enter_next_block(cursor);
        }
        found
    }

    /// Matches a check that is not a `-NOT`, and returns what it matched.
    pub fn step(&self, cursor: &mut Cursor, check: &Check) -> Result<Range<usize>, Miss> {
        if check.kind == Kind::Dag {
            return self.step_dag(cursor, check);
        }
        self.close_group(cursor)?;
        let from = cursor.at;
        let mut found = self.find_ordered(cursor, check)?;
        if let Kind::Count(count) = check.kind {
            for _ in 1..count {
                let before = std::mem::replace(&mut cursor.at, found.end);
                found.end = self.find_ordered(cursor, check)?.end;
                if found.end == before {
                    break;
                }
            }
        }
        self.exclude(cursor, from..found.start)?;
        (cursor.at, cursor.past_implicit) = (found.end, false);
        Ok(found)
    }

    /// Applies the `-NOT`s that follow the last match.
    pub fn finish(&self, cursor: &mut Cursor) -> Result<(), Miss> {
        self.close_group(cursor)?;
        self.exclude(cursor, cursor.at..self.input.text.len())
    }

    /// Moves past the next label, as FileCheck also does after a failure.
    pub fn enter_next_block(&self, cursor: &mut Cursor) {
        let mut variables = Rc::clone(&cursor.variables);
        if self.matcher.flags.scoped_variables {
            Rc::make_mut(&mut variables).retain(|name, _| name.starts_with('$'));
        }
        let (at, block) = (self.limit(cursor), cursor.block + 1);
        *cursor = Cursor { at, block, variables, ..Cursor::default() };
    }

    fn find_ordered(&self, cursor: &mut Cursor, check: &Check) -> Result<Range<usize>, Miss> {
        let (line, limit) = (self.input.line_at(cursor.at), self.limit(cursor));
        let wanted_line = match check.kind {
            Kind::Next | Kind::Empty => Some(line + 1),
            Kind::Same => Some(line),
            _ => None,
        };
        if check.kind == Kind::Empty {
            let span = self.input.span(line + 1..line + 2);
            let exists = line + 1 < self.input.line_count() && span.start <= limit;
            return (exists && span.is_empty()).then_some(span).ok_or(Miss::NotFound);
        }
        let search = self.prepare(cursor, check)?;
        let end = match wanted_line {
            Some(wanted) if !search.spans_lines() => self.input.span(line..wanted + 1).end,
            _ => limit,
        };
        let found = self.find(cursor, &search, cursor.at..end.min(limit))?;
        let is_placed = wanted_line.is_none_or(|line| self.input.line_at(found.start) == line);
        is_placed.then_some(found).ok_or(Miss::NotFound)
    }

    fn find(
        &self,
        cursor: &mut Cursor,
        search: &Search,
        within: Range<usize>,
    ) -> Result<Range<usize>, Miss> {
        let found = self.input.find(search, within).ok_or(Miss::NotFound)?;
        for (name, value) in search.captures(&self.input.text, &found) {
            Rc::make_mut(&mut cursor.variables).insert(name, value);
        }
        Ok(found.range)
    }

    fn step_dag(&self, cursor: &mut Cursor, check: &Check) -> Result<Range<usize>, Miss> {
        let (search, mut from) = (self.prepare(cursor, check)?, cursor.at);
        loop {
            let found = self.find(cursor, &search, from..self.limit(cursor))?;
            let place = cursor.group.partition_point(|taken| taken.end <= found.start);
            match cursor.group.get_mut(place).filter(|taken| taken.start < found.end) {
                Some(taken) if self.matcher.flags.overlapping_dags => {
                    *taken = taken.start.min(found.start)..taken.end.max(found.end);
                }
                Some(taken) => {
                    from = taken.end;
                    continue;
                }
                None => cursor.group.insert(place, found.clone()),
            }
            return Ok(found);
        }
    }

    /// Ends the open group of `-DAG`s, if there is one.
    pub fn close_group(&self, cursor: &mut Cursor) -> Result<(), Miss> {
        let group = std::mem::take(&mut cursor.group);
        if let (Some(first), Some(end)) = (group.first(), group.iter().map(|m| m.end).max()) {
            self.exclude(cursor, cursor.at..first.start)?;
            cursor.at = end;
        }
        Ok(())
    }

    fn exclude(&self, cursor: &mut Cursor, gap: Range<usize>) -> Result<(), Miss> {
        let forbid = |pattern: &Pattern, line: Option<usize>| {
            let search = self.matcher.prepare(pattern, &cursor.variables, line, Undefined::Fails);
            match self.input.find(&search.map_err(Miss::Invalid)?, gap.clone()) {
                Some(found) => Err(Miss::Excluded { line, offset: found.range.start }),
                None => Ok(()),
            }
        };
        let flags = &self.matcher.flags;
        for text in flags.implicit_nots.iter().filter(|_| !cursor.past_implicit) {
            forbid(&Pattern::parse(flags.trim(text), false).map_err(Miss::Invalid)?, None)?;
        }
        for check in cursor.nots.iter().map(|&index| &self.checks[index]) {
            forbid(&check.pattern, Some(check.line))?;
        }
        cursor.nots.clear();
        cursor.past_implicit = true;
        Ok(())
    }

    /// The blocks in which a directive fails, in order. Each label ends a block.
    pub fn failing_blocks(&self) -> Vec<usize> {
        let (mut cursor, mut failing) = (self.start(), Vec::new());
        for (index, check) in self.checks.iter().enumerate() {
            let block = cursor.block;
            if failing.last() != Some(&block) {
                failing.extend(self.pass(&mut cursor, index).err().map(|_| block));
            } else if check.kind == Kind::Label {
                self.enter_next_block(&mut cursor);
            }
        }
        if failing.last() != Some(&cursor.block) && self.finish(&mut cursor).is_err() {
            failing.push(cursor.block);
        }
        failing
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::filecheck::sample;
    use crate::filecheck::scan;

    const KINDS: &[&str] =
        &[":", ":", "-NEXT:", "-SAME:", "-DAG:", "-DAG:", "-NOT:", "-COUNT-2:", "{LITERAL}:"];
    const PATTERNS: &[&str] = &[
        "a",
        "b",
        "a 1",
        "A  1",
        "1",
        "{{a|b}} {{[12]}}",
        "{{^}}b",
        "2{{$}}",
        "[[V:[ab]]]",
        "[[V]]",
        "[[W:.]] [[W]]",
        "[[$G:[12]]]",
        "[[$G]]",
        "[[#N:]]",
        "[[#N+1]]",
        "[[#%x,N+9]]",
        "{{[[:space:]]}}b",
    ];
    const WHOLE_LINES: &[&str] = &["CHECK-EMPTY:", "CHECK-LABEL: f:", "COM: CHECK: z"];
    const OUTPUT: &[&str] = &["a 1", "a 2", "b 1", "b  2", " b", "a a", "1 1 2", "f:", ""];
    const FLAGS: &[&str] = &[
        "--match-full-lines",
        "--strict-whitespace",
        "--ignore-case",
        "--enable-var-scope",
        "--allow-deprecated-dag-overlap",
        "--implicit-check-not=2",
    ];

    fn directive() -> impl Strategy<Value = String> {
        prop_oneof![
            5 => (select(KINDS), select(PATTERNS)).prop_map(|(kind, text)| format!("CHECK{kind}{text}")),
            1 => select(WHOLE_LINES).prop_map(str::to_owned),
        ]
    }

    proptest! {
        #[test]
        fn the_real_filecheck_gives_the_same_verdict(
            directives in prop::collection::vec(directive(), 1..4),
            output in prop::collection::vec(select(OUTPUT), 4..14),
            flags in proptest::sample::subsequence(FLAGS, 0..3),
        ) {
            let flags = [&["-DV=a", "-D$G=2", "-D#N=1"], &flags[..]].concat();
            let (directives, output) = (directives.join("\n"), output.join("\n") + "\n");
            let text = format!("; RUN: FileCheck %s {}\n{directives}\n", flags.join(" "));
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("test"), &text).unwrap();
            std::fs::write(folder.path().join("input"), &output).unwrap();
            let mut real = Command::new("FileCheck");
            let real = real.args(["test", "--input-file=input"]).args(&flags).current_dir(&folder);
            let status = real.output().expect("scripts/test puts FileCheck on PATH").status;
            // Status 2 is for a test that FileCheck cannot read, such as one that starts with -NEXT.
            prop_assume!(status.code() != Some(2));

            let test = sample(&text);
            let flags = Flags::of(&test.checkers[0]);
            let run = Run::new(scan(&test.file, &test.checkers[0], &flags).unwrap(), &output, flags);
            prop_assert_eq!(run.failing_blocks().is_empty(), status.success());
        }
    }
}
