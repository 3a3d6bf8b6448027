//! Chooses the prefixes for the blocks at one position of the reports, and writes their checks.

use super::MARKER;
use crate::generators::runs::{Runs, Variants};
use crate::prefix::assign::PrefixTable;
use crate::prefix::{Agreement, FunctionAgreement};
use crate::syntax::Prefixes;

pub struct Writer<'w, 'a> {
    runs: &'w Runs<'a>,
    /// The prefixes whose checks are hand-written.
    kept: &'w Prefixes<'a>,
    /// The prefixes of each RUN line, in alphabetical order.
    sorted: PrefixTable<'a>,
    /// The first prefix, alphabetically, that every RUN line has.
    common: Option<usize>,
    width: usize,
    /// Whether filters may have dropped lines, so that none is sure to be the next.
    has_gaps: bool,
    file_name: &'a str,
    /// Each block ends with a blank line.
    pub text: String,
    pub written: Prefixes<'a>,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(runs: &'w Runs<'a>, kept: &'w Prefixes<'a>, has_gaps: bool, path: &'a str) -> Self {
        let mut sorted = runs.table.clone();
        sorted.of_run.iter_mut().for_each(|list| list.sort_by_key(|&p| runs.table.names[p]));
        let is_common = |prefix: &usize| sorted.runs[*prefix].len() == sorted.of_run.len();
        Self {
            common: sorted.of_run.first().and_then(|list| list.iter().copied().find(is_common)),
            width: sorted.names.iter().map(|name| name.len()).max().unwrap_or(0),
            file_name: path.rsplit('/').next().unwrap_or(path),
            text: String::new(),
            written: Prefixes::new(),
            runs,
            kept,
            sorted,
            has_gaps,
        }
    }

    /// What blocks under hand-written prefixes leave before the first check.
    pub fn leading_blanks(&self) -> &str {
        &self.text[..self.text.len() - self.text.trim_start_matches('\n').len()]
    }

    /// Returns the RUN lines whose block no prefix can check.
    pub fn write(&mut self, variants: &Variants<&str>, agreement: &mut Agreement) -> Vec<usize> {
        let chosen = self.choose(variants);
        let left_out = self.runs.left_out(variants, &chosen);
        let is_shared = shared_lines(variants);
        let shared_count = is_shared.iter().flatten().filter(|&&is_shared| is_shared).count();
        let mut own_lines = variants.agreement(0);
        if shared_count > 0 {
            own_lines.lines.iter_mut().for_each(|lines| *lines -= shared_count);
            let bodies = vec![Some(0); variants.class_of_run.len()];
            agreement.functions.push(FunctionAgreement { bodies, lines: vec![shared_count] });
        }
        agreement.functions.push(own_lines);

        let runs = self.runs;
        let lines_of = |prefix: usize| variants.of(runs.table.runs[prefix][0]);
        let is_written = |prefix: &usize| !self.kept.contains(self.sorted.names[*prefix]);
        // A `-NEXT` must not follow a line that goes unchecked.
        let can_interleave = left_out.is_empty()
            && chosen.iter().chain(&self.common).all(is_written)
            && !self.has_gaps;
        let (Some(common), Some(is_shared), true) = (self.common, is_shared, can_interleave) else {
            for prefix in chosen {
                self.push(&[(prefix, lines_of(prefix))]);
            }
            return left_out;
        };
        let (mut stretches, mut start) = (Vec::new(), 0);
        for stretch in is_shared.chunk_by(|one, other| one == other) {
            let span = start..start + stretch.len();
            start = span.end;
            match stretch[0] {
                true => stretches.push((common, &variants.classes[0][span])),
                false => stretches.extend(chosen.iter().map(|&p| (p, &lines_of(p)[span.clone()]))),
            }
        }
        self.push(&stretches);
        left_out
    }

    /// A prefix of all RUN lines that print a block, or else one for each. The result is in
    /// alphabetical order, which also settles ties.
    fn choose(&self, variants: &Variants<&str>) -> Vec<usize> {
        let class_of = |prefix: usize| variants.class_of_run[self.sorted.runs[prefix][0]];
        let mut usable = self.runs.agreeing(variants);
        for class in (0..variants.classes.len()).map(Some) {
            let size = variants.class_of_run.iter().filter(|&&own| own == class).count();
            let own: Vec<usize> = (0..usable.len()).filter(|&p| class_of(p) == class).collect();
            let covers_class = |prefix: usize| self.sorted.runs[prefix].len() == size;
            if own.iter().any(|&prefix| usable[prefix] && covers_class(prefix)) {
                own.iter().for_each(|&prefix| usable[prefix] &= covers_class(prefix));
            }
        }
        (0..usable.len()).for_each(|prefix| usable[prefix] &= class_of(prefix).is_some());
        let mut chosen = self.sorted.choose(&usable);
        chosen.sort_by_key(|&prefix| self.sorted.names[prefix]);
        chosen
    }

    /// Appends one block, given as stretches of lines under one prefix each. Blank lines part the
    /// stretches, except for single lines that stand for each other.
    fn push(&mut self, stretches: &[(usize, &[&str])]) {
        let mut previous: Option<(usize, usize)> = None;
        for &(prefix, lines) in stretches {
            let name = self.sorted.names[prefix];
            if self.kept.contains(name) {
                continue;
            }
            if previous.is_some_and(|(before, count)| {
                count > 1 || [Some(before), Some(prefix)].contains(&self.common)
            }) {
                self.text.push('\n');
            }
            let padding = " ".repeat(self.width - name.len());
            for (index, line) in lines.iter().enumerate() {
                let is_next = !self.has_gaps && (index > 0 || previous.is_some());
                let suffix = if is_next { "-NEXT: " } else { ":      " };
                let pattern = self.runs.pattern(prefix, line.trim_end());
                let pattern = self.without_folder(&pattern).unwrap_or(pattern);
                self.text.extend([MARKER, " ", name, suffix, &padding, &pattern, "\n"]);
            }
            self.written.insert(name);
            previous = Some((prefix, lines.len()));
        }
        self.text.push('\n');
    }

    /// A message that starts with the test's path must match in any checkout.
    fn without_folder(&self, pattern: &str) -> Option<String> {
        let (_, rest) = pattern.strip_prefix('/')?.split_once(&format!("{}:", self.file_name))?;
        Some(format!("{{{{.*}}}}{}:{rest}", self.file_name))
    }
}

/// For each line, whether all RUN lines print it. `None` unless their blocks differ, have one
/// length and start alike.
fn shared_lines(variants: &Variants<&str>) -> Option<Vec<bool>> {
    let (first, others) = variants.classes.split_first()?;
    let is_shared = |at: usize| others.iter().all(|other| other[at] == first[at]);
    let is_parallel = !others.is_empty()
        && !variants.class_of_run.contains(&None)
        && others.iter().all(|other| other.len() == first.len());
    (is_parallel && is_shared(0)).then(|| (0..first.len()).map(is_shared).collect())
}
