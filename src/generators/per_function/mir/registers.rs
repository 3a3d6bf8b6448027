//! Names virtual registers after the opcodes that define them, so that checks survive renumbering.

use foldhash::{HashMap, HashSet};

use crate::base::release::{Behaviour, Release};
use crate::base::text::{after_digits, is_word, lines_with_endings, take_while};

const DEFINITION_END: &str = ":%[0-9]+]]";
const ANY_REGISTER: &str = "{{%[0-9]+}}";
/// FileCheck lets a line use only the first so many of the variables that it defines.
const MAX_BACK_REFERENCES: usize = 9;

const SHORT_NAMES: &[(&str, &[&str])] = &[
    ("C", &["CONSTANT", "FCONSTANT"]),
    ("DEF", &["IMPLICIT_DEF"]),
    ("EVEC", &["EXTRACT_VECTOR_ELT"]),
    ("GV", &["GLOBAL_VALUE"]),
    ("INT", &["INTRINSIC", "INTRINSIC_W_SIDE_EFFECTS"]),
    ("IVEC", &["INSERT_VECTOR_ELT"]),
    ("MV", &["MERGE_VALUES"]),
    ("SHUF", &["SHUFFLE_VECTOR"]),
    ("UV", &["UNMERGE_VALUES"]),
];

#[derive(Default)]
struct Names<'a> {
    of_register: HashMap<&'a str, String>,
    /// How many registers have a name with this stem.
    in_use: HashMap<String, usize>,
}

impl<'a> Names<'a> {
    fn assign(&mut self, register: &'a str, opcode: &str) {
        let stem = stem(opcode);
        let earlier = self.in_use.get(&stem).copied().unwrap_or(0);
        let name = if earlier == 0 { stem.clone() } else { format!("{stem}{earlier}") };
        self.in_use.insert(stem, earlier + 1);
        if let Some(replaced) = self.of_register.insert(register, name)
            && let Some(count) =
                self.in_use.get_mut(replaced.trim_end_matches(|c: char| c.is_ascii_digit()))
        {
            *count -= 1;
        }
    }
}

fn stem(opcode: &str) -> String {
    let mut stem = opcode.strip_prefix("G_").unwrap_or(opcode);
    if opcode.ends_with("_PSEUDO") {
        // LLVM's script means to drop the suffix, but keeps as many characters as that has.
        stem = &stem[..stem.len().min("_PSEUDO".len())];
    }
    let short = SHORT_NAMES.iter().find(|(_, opcodes)| opcodes.contains(&stem));
    let stem = short.map_or(stem, |(short, _)| short);
    // A number after the stem counts registers.
    if stem.ends_with(|c: char| c.is_ascii_digit()) { format!("{stem}_") } else { stem.to_owned() }
}

/// The body with a FileCheck variable for each register, from its definition on.
pub fn named(body: &str, release: Release) -> String {
    let mut names = Names::default();
    let mut out = String::with_capacity(body.len() * 2);
    let mut defined = Vec::new();
    let keeps_first_name = release.has(Behaviour::MirRedefinitions);
    for line in lines_with_endings(body) {
        defined.clear();
        let mut renames = false;
        match definition(line, release, &mut defined) {
            Some(opcode) => {
                for register in &defined {
                    if !(keeps_first_name && names.of_register.contains_key(register)) {
                        names.assign(register, opcode);
                        renames = true;
                    }
                }
            }
            None => defined.clear(),
        }
        // Variables that have their values already need not be defined again.
        let is_used_here = |register: &&str| {
            let ends = line.match_indices(register).map(|(at, _)| &line[at + register.len()..]);
            ends.filter(|after| !after.starts_with(is_word)).count() > 1
        };
        if !renames && defined.iter().skip(MAX_BACK_REFERENCES).any(is_used_here) {
            defined.clear();
        }
        let mut position = 0;
        let mut rest = line;
        while let Some(at) = memchr::memchr(b'%', rest.as_bytes()) {
            let after = after_digits(&rest[at + 1..]).filter(|after| !after.starts_with(is_word));
            let end = after.map_or(at + 1, |after| rest.len() - after.len());
            match names.of_register.get(&rest[at..end]) {
                Some(name) => {
                    let is_definition = position < defined.len();
                    let is_out_of_reach = !is_definition
                        && defined.iter().skip(MAX_BACK_REFERENCES).any(|r| *r == &rest[at..end]);
                    out.push_str(&rest[..at]);
                    match (is_definition, is_out_of_reach) {
                        (true, _) => out.extend(["[[", name, DEFINITION_END]),
                        (_, true) => out.push_str(ANY_REGISTER),
                        _ => out.extend(["[[", name, "]]"]),
                    }
                    position += 1;
                }
                None => out.push_str(&rest[..end]),
            }
            rest = &rest[end..];
        }
        out.push_str(rest);
    }
    out
}

/// The opcode of a line that defines virtual registers alone, which go into `registers`.
fn definition<'a>(
    line: &'a str,
    release: Release,
    registers: &mut Vec<&'a str>,
) -> Option<&'a str> {
    let is_lower = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    let after_word = |text: &'a str, sign: char| {
        let (word, rest) = take_while(text.strip_prefix(sign)?, is_lower);
        (!word.is_empty()).then_some(rest)
    };
    let has_parts = release.has(Behaviour::MirRedefinitions);
    let flags = [("dead ", release.has(Behaviour::MirDeadDefinitions)), ("undef ", has_parts)];
    let mut rest = line.trim_start_matches(' ');
    loop {
        while let Some(after) =
            flags.iter().find_map(|(flag, is_known)| rest.strip_prefix(flag).filter(|_| *is_known))
        {
            rest = after;
        }
        let after = after_digits(rest.strip_prefix('%')?)?;
        registers.push(&rest[..rest.len() - after.len()]);
        rest = after_word(after, '.').filter(|_| has_parts).unwrap_or(after);
        rest = after_word(rest, ':').unwrap_or(rest);
        if let Some(inner) = rest.strip_prefix('(') {
            let in_type = |c: char| (is_lower(c) && c != '_') || "<> ".contains(c);
            rest = take_while(inner, in_type).1.strip_prefix(')')?;
        }
        match rest.strip_prefix(", ") {
            Some(after) => rest = after,
            None => break,
        }
    }
    rest = rest.strip_prefix(" = ")?;
    while let Some((_, after)) = rest.split_once(' ').filter(|(f, _)| release.knows_mir_flag(f)) {
        rest = after;
    }
    let (opcode, _) = take_while(rest, |c| c.is_ascii_alphanumeric() || c == '_');
    let is_opcode = opcode.starts_with(|c: char| c.is_ascii_uppercase() || c == 't');
    (is_opcode && opcode.len() > 1).then_some(opcode)
}

/// Makes the first use of a variable its definition, where a filter has dropped that.
pub fn define_on_first_use(body: &str) -> String {
    let mut defined = HashSet::default();
    let mut out = String::with_capacity(body.len());
    let mut rest = body;
    while let Some((before, after)) = rest.split_once("[[") {
        let brackets = after.len() - after.trim_start_matches('[').len();
        let (name, tail) = take_while(&after[brackets..], is_word);
        out.extend([before, "[[", &after[..brackets], name]);
        rest = tail;
        if defined.insert(name)
            && let Some(tail) = tail.strip_prefix("]]")
        {
            out.push_str(DEFINITION_END);
            rest = tail;
        }
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(body: &str, release: u32) -> String {
        named(body, Release::nearest(release)).replace(DEFINITION_END, ":]]")
    }

    #[test]
    fn names_count_up_and_apply_from_the_definition_on() {
        assert_eq!(
            short(
                "%1:gpr = PHI %10\n%10:_(<2 x s32>), %2 = nsw G_UNMERGE_VALUES %1, %1x\n%3 = MOV32 %10.lo",
                21
            ),
            "[[PHI:]]:gpr = PHI %10\n[[UV:]]:_(<2 x s32>), [[UV1:]] = nsw G_UNMERGE_VALUES [[PHI]], %1x\n\
             [[MOV32_:]] = MOV32 [[UV]].lo"
        );
    }

    #[test]
    fn a_second_definition_keeps_the_name_only_since_18() {
        let body = "%0 = COPY $a\n%0 = ADD %0\nundef %1.lo = COPY %0";
        assert_eq!(
            short(body, 18),
            "[[COPY:]] = COPY $a\n[[COPY:]] = ADD [[COPY]]\nundef [[COPY1:]].lo = COPY [[COPY]]"
        );
        assert_eq!(
            short(body, 13),
            "[[COPY:]] = COPY $a\n[[ADD:]] = ADD [[ADD]]\nundef %1.lo = COPY [[ADD]]"
        );
    }

    #[test]
    fn each_flag_is_known_from_its_release_on() {
        for (flag, release) in [
            ("disjoint", 20),
            ("samesign", 22),
            ("inbounds", 22),
            ("lr-split", 23),
            ("nonnull", 24),
        ] {
            let line = format!("%0 = {flag} G_OR");
            assert_eq!(short(&line, release - 1), line);
            assert_eq!(short(&line, release), format!("[[OR:]] = {flag} G_OR"));
        }
    }

    #[test]
    fn a_use_without_a_definition_becomes_one() {
        assert_eq!(
            define_on_first_use("[[A:%[0-9]+]] = X [[B]], [[B]], [[A]]"),
            "[[A:%[0-9]+]] = X [[B:%[0-9]+]], [[B]], [[A]]"
        );
    }
}
