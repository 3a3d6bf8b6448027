//! What RUN lines and groups of them are called: `prefixes.toml`.

mod format;
mod matching;
pub mod source;

use std::collections::{BTreeMap, BTreeSet};

use toml::Spanned;

use super::profile::Profile;
use crate::syntax::directive::{LIT_KEYWORDS, SUFFIXES, is_prefix_char};
pub use format::Axis;
use format::{Document, FormatError, Glob, Rule, Rules, TargetTable};
use matching::ResolvedProfile;
pub use source::FamilySource;

/// Whether FileCheck, lit and LLVM's scripts all take `name` for a prefix and for nothing else.
pub fn is_valid_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(is_prefix_char)
        && !name.split('-').skip(1).any(|part| SUFFIXES.contains(&part) || part == "COUNT")
        && !LIT_KEYWORDS.iter().any(|keyword| name.ends_with(keyword))
        && !matches!(name, "COM" | "NOTE" | "TODO" | "FIXME")
}

/// A name such as `GFX9` or `GISEL`, with the rule that says which RUN lines it is true of.
#[derive(Clone, Debug)]
pub struct Family {
    pub name: String,
    rule: Rule,
    /// Whether it serves only the families that are made from it.
    is_removed: bool,
}

impl Family {
    pub fn axis(&self) -> Axis {
        self.rule.axis
    }

    /// Whether new names may build on it only in a test that already uses it.
    pub fn is_legacy(&self) -> bool {
        self.rule.legacy
    }

    /// The families that it is the opposite of, as `W32` is of `W64`.
    pub fn opposites(&self) -> impl Iterator<Item = &String> {
        self.rule.not.iter().map(Spanned::get_ref)
    }

    pub fn is_negative(&self) -> bool {
        !self.rule.not.is_empty()
    }

    /// Whether it has no condition, as `CHECK` and `GCN` have none.
    pub fn is_universal(&self) -> bool {
        let Rule { triple, cpu, flag, features, .. } = &self.rule;
        [triple, cpu, flag].iter().all(|patterns| patterns.is_empty())
            && features.is_empty()
            && self.rule.references().next().is_none()
    }

    /// Whether it is a union of other families, as `GFX10PLUS` is.
    pub fn is_range(&self) -> bool {
        !self.rule.any.is_empty()
    }
}

/// A `[targets.NAME]` table, merged from all files.
#[derive(Clone, Debug, Default)]
struct Target {
    name: String,
    triple: Vec<Glob>,
    aliases: BTreeMap<String, String>,
    cpus: BTreeMap<String, Vec<String>>,
    implies: BTreeMap<String, Vec<String>>,
    families: Vec<Family>,
}

/// The built-in `prefixes.toml`, perhaps extended by a user's. Every family that a rule refers to
/// exists, and none depends on itself. In each list, the earlier item is preferred.
#[derive(Clone, Debug, Default)]
pub struct Families {
    targets: Vec<Target>,
    common: Vec<Family>,
}

impl Families {
    /// Adds, redefines and removes families as the text of a `prefixes.toml` says.
    fn extended(mut self, text: &str) -> Result<Self, FormatError> {
        let document = Document::parse(text)?;
        // Where this file defines names, to show a mistake at its line.
        let common_names: Vec<_> = document.families.keys().cloned().collect();
        let mut target_names: BTreeMap<String, Vec<_>> = BTreeMap::new();

        merge(&mut self.common, document.families, &document.remove)?;
        for (name, table) in document.targets {
            let target = self.find_or_add_target(&name, &table)?;
            target_names.insert(name.into_inner(), table.families.keys().cloned().collect());
            target.triple.extend(table.triple);
            target.aliases.extend(table.aliases);
            target.cpus.extend(table.cpus);
            target.implies.extend(table.implies);
            merge(&mut target.families, table.families, &table.remove)?;
        }

        check_references(&self.scope(None), &common_names)?;
        for target in &self.targets {
            let own_names = target_names.remove(&target.name).unwrap_or_default();
            let defined = [common_names.clone(), own_names].concat();
            check_references(&self.scope(Some(target)), &defined)?;
        }
        Ok(self)
    }

    /// A new target comes first, so that it can take triples from a built-in one.
    fn find_or_add_target(
        &mut self,
        name: &Spanned<String>,
        table: &TargetTable,
    ) -> Result<&mut Target, FormatError> {
        if let Some(index) = self.targets.iter().position(|known| known.name == *name.get_ref()) {
            return Ok(&mut self.targets[index]);
        }
        if table.triple.is_empty() {
            return Err(FormatError::at(name, format!("the new target `{name}` needs a `triple`")));
        }
        self.targets.insert(0, Target { name: name.get_ref().clone(), ..Target::default() });
        Ok(&mut self.targets[0])
    }

    /// The families that a target's RUN lines may belong to. Its own hide common ones of that name.
    fn scope<'a>(&'a self, target: Option<&'a Target>) -> Vec<&'a Family> {
        let all = target.iter().flat_map(|target| &target.families).chain(&self.common);
        let mut seen = BTreeSet::new();
        all.filter(|family| seen.insert(&family.name)).collect()
    }

    /// Whether a name is true of every RUN line of its target.
    pub fn is_universal(&self, name: &str) -> bool {
        let mut all = self.targets.iter().flat_map(|target| &target.families).chain(&self.common);
        all.any(|family| family.name == name && family.is_universal())
    }

    /// Each family that is known for a RUN line's target, and whether it is true of that line.
    pub fn evaluate(&self, profile: &Profile) -> Vec<(&Family, bool)> {
        let is_own = |target: &&Target| target.triple.iter().any(|t| t.matches(&profile.triple));
        let target = self.targets.iter().find(is_own);
        let resolved = ResolvedProfile::new(profile, target.unwrap_or(&Target::default()));
        let scope = self.scope(target);
        let mut true_families = BTreeSet::new();
        for family in dependency_order(&scope) {
            if resolved.matches(&family.rule, &true_families) {
                true_families.insert(family.name.as_str());
            }
        }
        let is_true = |family: &Family| true_families.contains(family.name.as_str());
        scope
            .into_iter()
            .filter(|f| !f.is_removed)
            .map(|family| (family, is_true(family)))
            .collect()
    }

    /// The names that no new prefix may have.
    pub fn removed(&self) -> impl Iterator<Item = &str> {
        let all = self.targets.iter().flat_map(|target| &target.families).chain(&self.common);
        all.filter(|family| family.is_removed).map(|family| family.name.as_str())
    }
}

/// A redefined family keeps its place, and new ones come first, in the order of their file.
fn merge(
    list: &mut Vec<Family>,
    rules: Rules,
    remove: &[Spanned<String>],
) -> Result<(), FormatError> {
    for name in remove {
        let family = list.iter_mut().find(|family| family.name == *name.get_ref());
        family
            .ok_or_else(|| FormatError::at(name, format!("no family `{name}` is here")))?
            .is_removed = true;
    }
    let mut rules: Vec<_> = rules.into_iter().collect();
    rules.sort_by_key(|(name, _)| name.span().start);
    let mut new = Vec::new();
    for (name, rule) in rules {
        match list.iter_mut().find(|family| family.name == *name.get_ref()) {
            Some(family) => (family.rule, family.is_removed) = (rule, false),
            None => new.push(Family { name: name.into_inner(), rule, is_removed: false }),
        }
    }
    list.splice(..0, new);
    Ok(())
}

/// Each family after those that it refers to. One in a cycle, or built on one, is left out.
fn dependency_order<'a>(scope: &[&'a Family]) -> Vec<&'a Family> {
    let mut done: BTreeSet<&str> = BTreeSet::new();
    let (mut ordered, mut waiting) = (Vec::new(), scope.to_vec());
    loop {
        let before = ordered.len();
        waiting.retain(|&family| {
            let is_ready = family.rule.references().all(|r| done.contains(r.get_ref().as_str()));
            if is_ready {
                done.insert(&family.name);
                ordered.push(family);
            }
            !is_ready
        });
        if ordered.len() == before {
            return ordered;
        }
    }
}

/// `defined` are the names of the file at hand, so a mistake is among them.
fn check_references(scope: &[&Family], defined: &[Spanned<String>]) -> Result<(), FormatError> {
    let known: BTreeSet<&String> = scope.iter().map(|family| &family.name).collect();
    for family in scope {
        if let Some(missing) = family.rule.references().find(|r| !known.contains(r.get_ref())) {
            let message = format!("`{}` refers to `{missing}`, which is no family", family.name);
            return Err(FormatError::at(missing, message));
        }
    }
    let ordered: BTreeSet<&String> = dependency_order(scope).iter().map(|f| &f.name).collect();
    match defined.iter().find(|name| !ordered.contains(name.get_ref())) {
        Some(name) => {
            Err(FormatError::at(name, format!("the definition of `{name}` goes in a circle")))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Test;

    fn true_names(extension: &str, flags: &str) -> Vec<String> {
        let families = source::load(Some(("own.toml", extension))).unwrap();
        let text = format!("; RUN: llc {flags} | FileCheck %s");
        let test = Test::read("t.ll", &text).unwrap();
        let memberships = families.evaluate(&Profile::of(&test, &test.checkers[0]));
        memberships
            .into_iter()
            .filter(|(_, is_true)| *is_true)
            .map(|(f, _)| f.name.clone())
            .collect()
    }

    #[test]
    fn the_shipped_names_are_true_of_what_they_name_and_of_nothing_else() {
        for (flags, yes, no) in [
            ("-mtriple=amdgcn -mcpu=fiji", "GFX8 GFX89 GCN SDAG PREGFX10", "GFX9 GFX9PLUS GISEL"),
            ("-march=amdgcn -mcpu=gfx90a -global-isel", "GFX9 GFX90APLUS GISEL", "SDAG GFX10"),
            ("-mtriple=amdgcn -mcpu=gfx1100 -mattr=-real-true16", "GFX10PLUS FAKE16", "TRUE16"),
            ("-mtriple=x86_64--", "X64 SSE SSE2", "X86 AVX SSE41"),
            ("-mtriple=x86_64 -mattr=-sse2", "SSE SSE1", "SSE2"),
            ("-mtriple=i686 -mcpu=skx", "X86 AVX AVX512 AVX512BW", "SSE AVX2 AVX1OR2"),
            ("-mtriple=x86_64 -mcpu=novel -mattr=+avx2", "AVX", "AVX2 SSE"),
            ("-mtriple=riscv32 -mattr=+d", "RV32 RV32IFD", "RV64 RV32I RV32IF"),
            ("-mtriple=aarch64 -O0 -mattr=+sve2", "SVE SVE2 LE", "SDAG BE"),
        ] {
            let names = true_names("version = 1", flags);
            let has = |name: &str| names.iter().any(|own| own == name);
            assert!(yes.split(' ').all(has) && !no.split(' ').any(has), "{flags}: {names:?}");
        }
    }

    #[test]
    fn a_second_file_adds_redefines_and_removes() {
        let own = "version = 1\n[targets.amdgpu]\nremove = ['GCN']\naliases.mine = 'gfx803'\n\
                   families.OLD.any = ['GFX8']\nfamilies.GFX89.cpu = ['gfx9*']";
        let names = true_names(own, "-mtriple=amdgcn -mcpu=mine");
        assert_eq!(names[..2], ["OLD", "GFX8"]);
        assert!(!names.iter().any(|name| name == "GCN" || name == "GFX89"), "{names:?}");
    }

    #[test]
    fn a_removed_name_still_serves_the_families_made_from_it() {
        let own = "version = 1\n[targets.riscv]\nremove = ['RV64']";
        let names = true_names(own, "-mtriple=riscv64");
        assert!(names.contains(&"RV64I".to_owned()) && !names.contains(&"RV64".to_owned()));
    }

    #[test]
    fn a_mistake_is_shown_at_its_line() {
        for (text, place, word) in [
            ("[families]", "1:1", "version = 1"),
            ("\nversion = 2\nnovel = 1", "2:11", "version 1"),
            ("version = 1\n[families]\nA = { cpus = [] }", "3:7", "cpus"),
            ("version = 1\n[families]\nA = { cpu = ['[a'] }", "3:", "[a"),
            ("version = 1\n[families]\nA.features = ['avx']", "3:", "+avx"),
            ("version = 1\n[families]\nA-NEXT = {}", "3:1", "cannot be a prefix"),
            ("version = 1\n[families]\nA.any = ['B']", "3:10", "no family"),
            ("version = 1\n[families]\nA.any = ['B']\nB.not = ['A']", "3:1", "circle"),
            ("version = 1\n[targets.amdgpu]\nremove = ['GFX0']", "3:11", "no family `GFX0`"),
            ("version = 1\n[targets.novel]", "2:10", "triple"),
            ("version = 1\n[families", "2:", ""),
        ] {
            let message =
                source::load(Some(("own.toml", text))).unwrap_err().into_diagnostic().message;
            assert!(message.contains(&format!("own.toml:{place}")), "{message}");
            assert!(message.contains(word), "{message}");
        }
    }
}
