//! The flags, attributes and metadata that an instruction had and no longer has.
//!
//! Each is read as the facts that it promises, so that a stronger one loses nothing: `align 8`
//! holds all the facts of `align 4`, and `fast` those of `nnan`.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::line::{Line, Role};
use super::token::Token;
use crate::codediff::code::hash;

/// The name to report, and which of its promises this is.
type Fact<'a> = (&'a str, u32);

const FAST_MATH: &[&str] = &["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
const FLOAT_CLASSES: &[&str] =
    &["snan", "qnan", "ninf", "pinf", "nzero", "pzero", "nsub", "psub", "nnorm", "pnorm"];
/// Attachments that promise nothing.
const PLAIN_METADATA: &[&str] = &["!dbg", "!srcloc", "!llvm.loop", "!DIAssignID", "!annotation"];

/// Whether a word is a flag of an instruction, or an attribute of an argument or a result.
#[rustfmt::skip]
pub fn is_flag(word: &str) -> bool {
    matches!(
        word,
        "nsw" | "nuw" | "nusw" | "exact" | "disjoint" | "nneg" | "samesign" | "inbounds" | "inrange"
            | "fast" | "tail" | "volatile" | "align" | "noundef" | "nonnull" | "noalias" | "nofree"
            | "nocapture" | "captures" | "readonly" | "readnone" | "writeonly" | "returned"
            | "dereferenceable" | "dereferenceable_or_null" | "range" | "nofpclass" | "initializes"
            | "writable" | "dead_on_unwind" | "dead_on_return" | "signext" | "zeroext"
    ) || FAST_MATH.contains(&word)
        || (word.len() > 1 && word.starts_with('!') && !word.starts_with("!DI"))
}

fn add_facts<'a>(word: &'a str, arguments: &[&str], facts: &mut Vec<Fact<'a>>) {
    let mut plain = |names: &[&'a str]| facts.extend(names.iter().map(|name| (*name, 0)));
    let levels = || {
        let bytes = arguments.first().and_then(|bytes| bytes.parse::<u64>().ok());
        0..=bytes.and_then(u64::checked_ilog2).unwrap_or(0)
    };
    let never = |access: &str| !arguments.iter().any(|word| word.contains(access));
    let promises = match word {
        "fast" => return plain(FAST_MATH),
        "inbounds" => return plain(&[word, "nusw"]),
        "readnone" => return plain(&[word, "readonly", "writeonly"]),
        "align" | "dereferenceable_or_null" => return facts.extend(levels().map(|n| (word, n))),
        "dereferenceable" => {
            return facts
                .extend(levels().flat_map(|n| [(word, n), ("dereferenceable_or_null", n)]));
        }
        "nocapture" => return facts.extend([("captures", 0), ("captures", 1)]),
        "captures" => vec![true, arguments == ["none"]],
        "memory" => {
            let is_confined = arguments == ["none"] || arguments.get(1) == Some(&":");
            vec![true, never("read"), never("write"), is_confined]
        }
        "nofpclass" => {
            let excludes = |class: &&str| {
                arguments.iter().any(|word| ["all", class, &class[1..]].contains(word))
            };
            FLOAT_CLASSES.iter().map(excludes).collect()
        }
        _ if PLAIN_METADATA.contains(&word) => return,
        _ => return plain(&[word.trim_matches('"')]),
    };
    facts.extend((0..).zip(promises).filter(|(_, holds)| *holds).map(|(n, _)| (word, n)));
}

/// Adds a line's facts, and gives a hash of all else in it but its names.
fn split<'a>(line: &Line<'a>, facts: &mut Vec<Fact<'a>>) -> u64 {
    let (mut shape, mut rest) = (0, &line.tokens[..]);
    let is_list = line.role == Role::Attributes;
    while let [first, after @ ..] = rest {
        rest = after;
        let word = match *first {
            // A string with a value is a setting rather than a promise.
            Token::Text(_) if is_list && after.first() == Some(&Token::Text("=")) => {
                rest = after.get(2..).unwrap_or_default();
                continue;
            }
            Token::Text(word) if is_flag(word) || (is_list && word.len() > 1) => word,
            // These come and go with flags.
            Token::Numbered | Token::Text(",") => continue,
            Token::Name(_) => {
                shape = hash(shape);
                continue;
            }
            // A header may be spelt with more or less detail.
            Token::Text(_) if line.role != Role::Instruction => continue,
            Token::Text(text) => {
                shape = hash((shape, text));
                continue;
            }
        };
        // Generators hide a function's own metadata behind a wildcard.
        if line.role == Role::Header && word.starts_with('!') {
            continue;
        }
        let length = match rest {
            [Token::Text("("), ..] => bracketed(rest),
            [_, ..] if word == "align" => 1,
            _ => 0,
        };
        let arguments = rest[..length].iter().filter_map(|token| match token {
            Token::Text(text) if !matches!(*text, "(" | ")") => Some(*text),
            _ => None,
        });
        add_facts(word, &arguments.collect::<Vec<_>>(), facts);
        rest = &rest[length..];
    }
    // The two halves of a header are told apart, and so are the two lists of attributes.
    let opening = ["define ", "attributes "].map(|word| line.text.starts_with(word));
    hash((shape, line.role as u8, opening))
}

/// How many tokens it takes to close the bracket that is the first.
fn bracketed(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(*token == Token::Text("(")) - i32::from(*token == Token::Text(")"));
        depth == 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |at| at + 1)
}

/// The names of what is lost. Lines are matched by their shape, and one that is gone loses nothing.
pub fn lost<'a>(old: &[Line<'a>], new: &[Line<'a>]) -> BTreeSet<&'a str> {
    let mut lines: HashMap<u64, [usize; 2]> = HashMap::default();
    // On each side how often a shape has a fact, and the most that one old line has it.
    let mut counts: HashMap<(u64, Fact), ([usize; 2], usize)> = HashMap::default();
    let mut facts = Vec::new();
    let is_same = |(old, new): &(&Line, &Line)| old.text == new.text;
    let head = old.iter().zip(new).take_while(is_same).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    for (side, body) in [old, new].into_iter().enumerate() {
        for line in body.iter().filter(|line| !matches!(line.role, Role::Label | Role::Other)) {
            facts.clear();
            let shape = split(line, &mut facts);
            lines.entry(shape).or_default()[side] += 1;
            facts.sort_unstable();
            for same in facts.chunk_by(|one, other| one == other) {
                let (counts, most) = counts.entry((shape, same[0])).or_default();
                counts[side] += same.len();
                *most = (*most).max(if side == 0 { same.len() } else { 0 });
            }
        }
    }
    let mut lost = BTreeSet::new();
    for ((shape, (name, _)), ([before, after], most)) in counts {
        let [old_lines, new_lines] = lines[&shape];
        if before > after + most * old_lines.saturating_sub(new_lines) {
            lost.insert(name);
        }
    }
    // What another implies goes without saying.
    for (flag, implied) in [("inbounds", "nusw"), ("dereferenceable", "dereferenceable_or_null")] {
        if lost.contains(flag) {
            lost.remove(implied);
        }
    }
    lost
}
