//! Which functions each RUN line checks, worked out from the test's text alone.

use std::collections::{BTreeSet, HashMap};

use crate::base::text::take_while;
use crate::model::Test;
use crate::syntax::{Directive, Kind, Prefixes, TestFile, is_name_char};

/// The directives of one prefix from a `-LABEL` up to the next, or up to the edge of a function.
#[derive(Clone, Debug)]
pub struct Block<'a> {
    pub prefix: &'a str,
    /// The index of the function that holds it or, outside any, that its label names.
    pub function: Option<usize>,
    /// Whether it stands inside that function.
    pub inside: bool,
    /// Each with its line's index. Never empty.
    pub directives: Vec<(usize, Directive<'a>)>,
}

impl<'a> Block<'a> {
    pub fn label(&self) -> Option<&'a str> {
        self.directives
            .first()
            .filter(|(_, d)| d.kind == Kind::Label)
            .map(|(_, d)| d.pattern.trim())
    }

    pub fn line(&self) -> usize {
        self.directives.first().map_or(0, |(line, _)| *line)
    }
}

/// The blocks of these prefixes, in the order of their first lines. Placeholders are left out.
pub fn blocks<'a>(file: &TestFile<'a>, prefixes: &Prefixes) -> Vec<Block<'a>> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, function) in file.functions.iter().enumerate() {
        by_name.entry(function.name).or_default().push(index);
    }
    let mut blocks: Vec<Block> = Vec::new();
    // For each prefix, its latest block and the function that holds that.
    let mut open: HashMap<&str, (usize, Option<usize>)> = HashMap::new();
    // What the latest label of any prefix outside the functions names.
    let mut labelled = None;
    for (line, directive) in file.checks(0..file.lines.len(), prefixes) {
        if directive.is_placeholder() {
            continue;
        }
        let holder = file.function_at(line);
        if holder.is_some() {
            labelled = None;
        } else if directive.kind == Kind::Label {
            labelled = names_in(directive.pattern).find_map(|name| {
                // Parts may reuse a name, and a label stands above its function or at the end.
                let same = by_name.get(name)?;
                same.iter().find(|&&f| file.functions[f].span.start > line).or(same.last()).copied()
            });
        }
        let function = holder.or(labelled);
        match open.get(directive.prefix) {
            Some(&(block, held))
                if directive.kind != Kind::Label
                    && held == holder
                    && blocks[block].function == function =>
            {
                blocks[block].directives.push((line, directive));
            }
            _ => {
                open.insert(directive.prefix, (blocks.len(), holder));
                let directives = vec![(line, directive)];
                blocks.push(Block {
                    prefix: directive.prefix,
                    function,
                    inside: holder.is_some(),
                    directives,
                });
            }
        }
    }
    blocks
}

/// The function names that the pattern of a label could stand for, likeliest first.
pub fn names_in(pattern: &str) -> impl Iterator<Item = &str> {
    let mut text = pattern.trim();
    let mut bare = None;
    while bare != Some(text) {
        bare = Some(text);
        for lead in ["name:", "'", "\"", "#", "@"] {
            text = text.strip_prefix(lead).unwrap_or(text).trim_start();
        }
        text = text
            .strip_prefix("{{")
            .and_then(|rest| rest.split_once("}}"))
            .map_or(text, |(_, rest)| rest);
    }
    let whole = text.strip_suffix("{{$}}").unwrap_or(text).trim_end_matches([':', '(', '"', '\'']);
    let (word, _) = take_while(text, is_name_char);
    let undecorated =
        [".L", "_", ".", "L_", "l_"].into_iter().filter_map(move |lead| word.strip_prefix(lead));
    [whole, word]
        .into_iter()
        .chain(undecorated)
        .chain(text.rsplit_once('@').map(|(_, name)| name.trim_end_matches('(')))
}

/// A function's name with its `split-file` part. IR and MIR of one name are one function.
pub type FunctionKey<'a> = (Option<&'a str>, &'a str);

/// For each of the test's checkers, the functions that it has a directive for.
pub fn coverage<'a>(test: &Test<'a>) -> Vec<BTreeSet<FunctionKey<'a>>> {
    coverage_with(test, |_| false)
}

/// Also counts the labels of those functions that the compiler creates.
pub fn coverage_with<'a>(
    test: &Test<'a>,
    is_created: impl Fn(FunctionKey) -> bool,
) -> Vec<BTreeSet<FunctionKey<'a>>> {
    let mut by_prefix: HashMap<&str, Vec<FunctionKey>> = HashMap::new();
    for block in blocks(&test.file, &test.prefixes()) {
        let function = block.function.map(|index| &test.file.functions[index]);
        let created =
            || names_in(block.label()?).map(|name| (None, name)).find(|key| is_created(*key));
        let key = function.map(|f| (f.part, f.name)).or_else(created);
        by_prefix.entry(block.prefix).or_default().extend(key);
    }
    (test.checkers.iter())
        .map(|checker| {
            let functions =
                checker.prefixes.iter().filter_map(|prefix| by_prefix.get(prefix.as_str()));
            functions.flatten().copied().filter(|(part, _)| checker.sees(*part)).collect()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_count_inside_a_function_or_under_its_label() {
        let text = "; RUN: llc | FileCheck %s --check-prefixes=ALL,A\n; RUN: llc | FileCheck %s --check-prefix=B\n\
                    ; ALL-LABEL: {{^}}_f:\n; B: x\ndefine void @f() {\n}\n\
                    define void @g() {\n; A: y\n}\ndefine void @h() {\n}\n; B: {{.*}}\n";
        let names: Vec<Vec<&str>> = (coverage(&Test::read("t.ll", text).unwrap()).iter())
            .map(|functions| functions.iter().map(|key| key.1).collect())
            .collect();
        assert_eq!(names, [vec!["f", "g"], vec!["f"]]);
    }
}
