//! Turns the values in some lines of output into FileCheck variables.

use std::collections::{HashMap, HashSet};

use super::known::{Audience, Known};
use super::old_names;
use super::scan::{Class, Grammar, Mention, NAMED, mentions};
use super::stable::Numberer;
use crate::base::release::{Behaviour, Release};
use crate::base::text::after_digits;
use crate::syntax::directive::LIT_KEYWORDS;

/// The pattern that LLVM's scripts write for the name of a global.
const GLOBAL_NAME: &str = r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#;

/// A local's name that stops before a comment.
pub const ONE_WORD: &str = "[^ ]+";

/// How the variables of some lines are named.
pub struct Naming<'a> {
    pub grammar: Grammar,
    pub release: Release,
    /// Goes before a name such as `%tmp1`, which looks like that of a numbered value.
    pub clash_prefix: &'a str,
    pub type_names: &'a HashMap<&'a str, String>,
    /// The number of a node of metadata that is not counted when later ones are named.
    pub skipped_node: Option<u64>,
    pub audience: &'a Audience<'a>,
}

/// Some lines of output, which are named together.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub lines: &'a [&'a str],
    /// How many of them are a signature.
    pub heading: usize,
    /// The comment that was cut from each line, if any was.
    pub comments: &'a [&'a str],
}

impl<'a> Text<'a> {
    pub fn plain(lines: &'a [&'a str]) -> Self {
        Self { lines, heading: 0, comments: &[] }
    }
}

pub struct Variable<'a> {
    /// Its first mention, with only the lead and tail that all mentions have.
    first: Mention<'a>,
    pub name: String,
    /// Whether FileCheck knows it before these lines.
    is_bound: bool,
    /// Whether it is named outside these lines, or above the body.
    pub is_fixed: bool,
}

/// Lines of output with their values found.
pub struct Scanned<'a> {
    pub lines: &'a [&'a str],
    /// Each with the index of its variable.
    mentions: Vec<(Mention<'a>, usize)>,
    /// For each line, the end of its mentions.
    ends: Vec<usize>,
    pub variables: Vec<Variable<'a>>,
}

impl Naming<'_> {
    /// Whether lit or another RUN line would take the variable's definition for a directive.
    pub fn is_reserved(&self, name: &str) -> bool {
        LIT_KEYWORDS.iter().any(|keyword| name.ends_with(keyword))
            || self.audience.others.contains(name)
    }

    /// Early scripts spell `%.a` as `%dota`, and so take the label `.a:` for another value.
    fn spells_dot(&self, mention: &Mention) -> bool {
        mention.text.starts_with('.')
            && (mention.lead.ends_with('%') || self.release.has(Behaviour::IrSpellsEveryDot))
    }

    fn name_for(&self, mention: &Mention, known: &mut Known) -> String {
        let Mention { class, stem, text, .. } = *mention;
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        let text = text.trim_start_matches(['!', '%']);
        let looks_numbered = (text.split_at_checked(stem.len()))
            .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(stem) && is_number(rest));
        let is_later = |node: &u64| self.skipped_node.is_some_and(|skipped| skipped < *node);
        if let Some(node) = text.parse().ok().filter(|n| class == Class::Metadata && is_later(n)) {
            return format!("{stem}{}", node - 1);
        }
        let (start, rest) = match class {
            Class::Address => return format!("{stem}{}", known.number_of_address(text)),
            _ if is_number(text) => (stem, text),
            _ if looks_numbered => (self.clash_prefix, text),
            _ if self.spells_dot(mention) => ("dot", &text[1..]),
            _ => ("", text),
        };
        let capital = |c: char| if c.is_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
        let mut name: String = start.chars().chain(rest.chars()).map(capital).collect();
        name.extend(self.is_reserved(&name).then_some('_'));
        name
    }

    /// The lines as checks. `old` are the patterns that checked those below the signature before.
    pub fn apply(&self, known: &mut Known, text: Text, old: &[&str]) -> Vec<String> {
        let Text { lines, heading, comments } = text;
        let mut scanned = self.scan(known, lines, heading);
        scanned.separate(|name| known.has_name(name, self.audience));
        if !old.is_empty() {
            old_names::restore(&mut scanned, heading, old, self, known);
        }
        let written = scanned.write(self, &scanned.spoilt_by(comments));
        // LLVM's scripts forget what the signature of a function without checked lines defines.
        if lines.len() > heading {
            scanned.remember(known, self.audience);
        }
        written
    }

    fn scan<'a>(&self, known: &mut Known, lines: &'a [&'a str], heading: usize) -> Scanned<'a> {
        let (mut all, mut ends, mut variables) = (Vec::new(), Vec::new(), Vec::<Variable>::new());
        let mut numbers = HashMap::with_capacity(lines.len());
        for (index, line) in lines.iter().enumerate() {
            for mention in mentions(line, self.grammar) {
                let key = (mention.class, mention.text, self.spells_dot(&mention));
                let number = *numbers.entry(key).or_insert(variables.len());
                match variables.get_mut(number) {
                    Some(Variable { first, .. }) => {
                        first.lead = if first.lead == mention.lead { first.lead } else { "" };
                        first.tail = if first.tail == mention.tail { first.tail } else { "" };
                    }
                    None => variables.push(self.variable(known, &mention, index < heading)),
                }
                all.push((mention, number));
            }
            ends.push(all.len());
        }
        Scanned { lines, mentions: all, ends, variables }
    }

    fn variable<'a>(&self, known: &mut Known, first: &Mention<'a>, is_fixed: bool) -> Variable<'a> {
        if first.class == Class::Local {
            let name = self.name_for(first, known);
            return Variable { first: first.clone(), name, is_bound: false, is_fixed };
        }
        let value = (first.class, first.text.to_owned());
        let name = known.name_of(&value, self.audience).map(str::to_owned);
        let is_bound = name.as_ref().is_some_and(|n| known.is_bound(n, &value, self.audience));
        let name = name.unwrap_or_else(|| self.name_for(first, known));
        let first = Mention { lead: "", tail: "", ..first.clone() };
        Variable { first, name, is_bound, is_fixed: true }
    }
}

impl<'a> Scanned<'a> {
    pub fn mentions_in(&self, line: usize) -> &[(Mention<'a>, usize)] {
        &self.mentions[line.checked_sub(1).map_or(0, |above| self.ends[above])..self.ends[line]]
    }

    /// Two values may have one name, as `%1` and `%tmp1` do. That stands unless one is used after
    /// the other has replaced it. Then one of them is renamed.
    pub fn separate(&mut self, is_in_use: impl Fn(&str) -> bool) {
        let mut holders: HashMap<&str, usize> = HashMap::with_capacity(self.variables.len());
        let groups: Vec<usize> = (self.variables.iter().enumerate())
            .map(|(number, variable)| *holders.entry(&variable.name).or_insert(number))
            .collect();
        if holders.len() == groups.len() {
            return;
        }
        let mut is_defined: Vec<bool> = self.variables.iter().map(|v| v.is_bound).collect();
        let mut latest: HashMap<usize, usize> = HashMap::new();
        let mut harmed = HashSet::new();
        for &(_, number) in &self.mentions {
            if !std::mem::replace(&mut is_defined[number], true) {
                latest.insert(groups[number], number);
            } else if latest.get(&groups[number]).is_some_and(|&holder| holder != number) {
                harmed.insert(groups[number]);
            }
        }
        // A variable that earlier checks define keeps the name, or else the first one does.
        let mut keepers = HashMap::new();
        for number in (0..groups.len()).filter(|&number| self.variables[number].is_bound) {
            keepers.entry(groups[number]).or_insert(number);
        }
        let mut numberer = Numberer::default();
        let is_taken = |name: &str| holders.contains_key(name) || is_in_use(name);
        let is_renamed = |&number: &usize| {
            let group = groups[number];
            harmed.contains(&group) && number != keepers.get(&group).copied().unwrap_or(group)
        };
        let renamed: Vec<(usize, String)> = ((0..groups.len()).filter(is_renamed))
            .map(|n| (n, numberer.next(&format!("{}_", self.variables[n].name), is_taken)))
            .collect();
        for (number, name) in renamed {
            (self.variables[number].name, self.variables[number].is_bound) = (name, false);
        }
    }

    /// The variables whose `.*` would take in a comment, so that a later use could not match.
    fn spoilt_by(&self, comments: &[&str]) -> HashSet<usize> {
        let (mut taken_in, mut spoilt) = (vec![None; self.variables.len()], HashSet::new());
        for (index, (line, &comment)) in self.lines.iter().zip(comments).enumerate() {
            for (mention, number) in self.mentions_in(index) {
                let is_last = mention.span.end == line.len() && mention.tail.is_empty();
                let after = if is_last && mention.class == Class::Local { comment } else { "" };
                if !after.starts_with(*taken_in[*number].get_or_insert(after)) {
                    spoilt.insert(*number);
                }
            }
        }
        spoilt
    }

    fn write(&self, naming: &Naming, spoilt: &HashSet<usize>) -> Vec<String> {
        let mut is_defined: Vec<bool> = self.variables.iter().map(|v| v.is_bound).collect();
        let write_line = |(index, line): (usize, &&str)| {
            let mentions = self.mentions_in(index);
            let mut out = String::with_capacity(line.len() + 16 * mentions.len());
            let mut copied = 0;
            for (mention, number) in mentions {
                let Variable { first, name, .. } = &self.variables[*number];
                let is_tag = first.class == Class::Metadata
                    && name.strip_prefix("TBAA").and_then(after_digits) == Some("");
                let type_name = is_tag.then(|| naming.type_names.get(first.text)).flatten();
                let start = mention.span.start + mention.lead.len() - first.lead.len();
                out.extend([&line[copied..start], "[[", type_name.map_or("", |t| t), name]);
                if !std::mem::replace(&mut is_defined[*number], true) {
                    let pattern = if spoilt.contains(number) { ONE_WORD } else { pattern(first) };
                    out.extend([":", first.lead, pattern, first.tail]);
                }
                out.push_str("]]");
                copied = mention.span.end - mention.tail.len() + first.tail.len();
            }
            out + &line[copied..]
        };
        self.lines.iter().enumerate().map(write_line).collect()
    }

    fn remember(&self, known: &mut Known, audience: &Audience) {
        for Variable { first, name, .. } in self.variables.iter().filter(|v| !v.is_bound) {
            match first.class {
                Class::Local => known.unbind(name, audience),
                class => known.define(name, (class, first.text.to_owned()), audience),
            }
        }
    }
}

fn pattern(mention: &Mention) -> &'static str {
    match mention.class {
        Class::Local => ".*",
        Class::Global if mention.stem == NAMED => GLOBAL_NAME,
        Class::Global | Class::Attributes => "[0-9]+",
        Class::Metadata => "![0-9]+",
        Class::Address => "0x[0-9a-f]+",
        Class::Planned => "%[0-9]+",
    }
}
