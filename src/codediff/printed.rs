//! Where each function stands in any tool's output.

use std::collections::HashSet;
use std::ops::Range;

use crate::filecheck::Input;
use crate::syntax::TestFile;

/// Each function's name with its lines of output, in order.
pub struct Printed<'a>(pub Vec<(&'a str, Range<usize>)>);

impl<'a> Printed<'a> {
    pub fn of(file: &TestFile, input: &'a Input) -> Self {
        Self::in_lines(file, (0..input.line_count()).map(|line| input.line(line)))
    }

    pub fn in_lines(file: &TestFile, lines: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let count = lines.len();
        let (defined, mut printed) = (defined_in(file), Vec::<(&str, Range<usize>)>::new());
        for (line, text) in lines.enumerate() {
            let label = label_of(text).filter(|label| defined.contains(bare(label)));
            let open = printed.last_mut().filter(|(_, lines)| lines.end > line);
            match (function_started_by(text).or(label).map(bare), open) {
                (Some(name), Some((current, _))) if name == *current => {}
                (Some(name), open) => {
                    open.into_iter().for_each(|(_, lines)| lines.end = line);
                    printed.push((name, line..count));
                }
                (None, Some((_, lines))) if ends_function(text) => lines.end = line + 1,
                (None, _) => {}
            }
        }
        Self(printed)
    }

    /// The index of the function that holds a line.
    pub fn at(&self, line: usize) -> Option<usize> {
        let after = self.0.partition_point(|(_, lines)| lines.end <= line);
        self.0.get(after).filter(|(_, lines)| lines.contains(&line)).map(|_| after)
    }

    /// The index of the first function that starts below a line.
    pub fn next_from(&self, line: usize) -> Option<usize> {
        Some(self.0.partition_point(|(_, lines)| lines.start <= line))
            .filter(|&at| at < self.0.len())
    }

    pub fn lines(&self, function: usize) -> Range<usize> {
        self.0[function].1.clone()
    }
}

pub fn defined_in<'a>(file: &TestFile<'a>) -> HashSet<&'a str> {
    file.functions.iter().map(|each| bare(each.name)).collect()
}

/// A symbol without the quotes and the underscores that some targets add.
pub fn bare(name: &str) -> &str {
    name.trim_matches('"').trim_start_matches(['_', '.', '#'])
}

/// The function whose assembly, IR, MIR or disassembly starts with this line of output.
fn function_started_by(line: &str) -> Option<&str> {
    if let Some((_, name)) = line.split_once("-- Begin function ") {
        Some(name.trim())
    } else if let Some(header) = line.strip_prefix("define ") {
        Some(header.split_once('@')?.1.split_once('(')?.0)
    } else if let Some(name) = line.strip_prefix("name:") {
        Some(name.trim())
    } else {
        let name = line.strip_suffix(">:")?.split_once(" <")?.1;
        (!name.starts_with(['.', '$'])).then_some(name)
    }
}

/// The label that a line of output defines, if at most a comment follows it.
fn label_of(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let label = words.next()?.strip_suffix(':')?;
    words.next().is_none_or(|rest| rest.starts_with([';', '#', '/', '@', '!'])).then_some(label)
}

fn ends_function(line: &str) -> bool {
    line == "}" || line == "..." || line.contains("-- End function")
}
