//! What RUN lines and groups of them are called: `prefixes.toml`.

mod format;
pub mod source;

use std::collections::{BTreeMap, BTreeSet};

use toml::Spanned;

use super::profile::Profile;
use crate::syntax::directive::is_prefix_char;
pub use format::Axis;
use format::{Document, Glob, Mistake, Rule, Rules};
pub use source::FamilySource;

/// Whether FileCheck, lit and LLVM's scripts all take `name` for a prefix and for nothing else.
pub fn is_valid_name(name: &str) -> bool {
    const SUFFIXES: &[&str] = &["NEXT", "SAME", "EMPTY", "DAG", "NOT", "LABEL", "COUNT"];
    const LIT_KEYWORDS: &[&str] = &["RUN", "XFAIL", "REQUIRES", "UNSUPPORTED", "DEFINE"];
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(is_prefix_char)
        && !name.split('-').skip(1).any(|part| SUFFIXES.contains(&part))
        && !LIT_KEYWORDS.iter().any(|keyword| name.ends_with(keyword))
        && !matches!(name, "COM" | "NOTE" | "TODO" | "FIXME")
}

#[derive(Clone, Debug)]
pub struct Family {
    pub name: String,
    rule: Rule,
}

impl Family {
    pub fn axis(&self) -> Axis {
        self.rule.axis
    }

    pub fn is_legacy(&self) -> bool {
        self.rule.legacy
    }

    /// The families that it is the opposite of, as `W32` is of `W64`.
    pub fn opposites(&self) -> impl Iterator<Item = &String> {
        self.rule.not.iter().map(Spanned::get_ref)
    }

    /// Whether it is a union of other families, as `GFX10PLUS` is.
    pub fn is_range(&self) -> bool {
        !self.rule.any.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
struct Target {
    name: String,
    triple: Vec<Glob>,
    aliases: BTreeMap<String, String>,
    cpus: BTreeMap<String, Vec<String>>,
    implies: BTreeMap<String, Vec<String>>,
    families: Vec<Family>,
}

/// Wherever there is a list, the earlier item is preferred.
#[derive(Clone, Debug, Default)]
pub struct Families {
    targets: Vec<Target>,
    common: Vec<Family>,
}

impl Families {
    /// These families under those of another file.
    fn extended(mut self, text: &str) -> Result<Self, Mistake> {
        let document = Document::parse(text)?;
        let mut defined: Vec<_> = document.families.keys().map(|n| (None, n.clone())).collect();
        let mut removed: Vec<_> = document.remove.clone();
        merge(&mut self.common, document.families, &document.remove)?;
        for (name, table) in document.targets {
            let known = self.targets.iter().position(|target| target.name == *name.get_ref());
            if known.is_none() && table.triple.is_empty() {
                return Err(Mistake::at(
                    &name,
                    format!("the new target `{name}` needs a `triple`"),
                ));
            }
            let name = name.into_inner();
            if known.is_none() {
                self.targets.insert(0, Target { name: name.clone(), ..Target::default() });
            }
            defined.extend(table.families.keys().map(|own| (Some(name.clone()), own.clone())));
            let target = &mut self.targets[known.unwrap_or(0)];
            target.triple.extend(table.triple);
            target.aliases.extend(table.aliases);
            target.cpus.extend(table.cpus);
            target.implies.extend(table.implies);
            merge(&mut target.families, table.families, &table.remove)?;
            removed.extend(table.remove);
        }
        for target in [None].into_iter().chain(self.targets.iter().map(Some)) {
            let is_seen = |owner: &Option<String>| {
                owner.is_none() || owner.as_ref() == target.map(|target| &target.name)
            };
            let own = defined.iter().filter(|(owner, _)| is_seen(owner)).map(|(_, name)| name);
            check_references(&self.scope(target), &own.collect::<Vec<_>>(), &removed)?;
        }
        Ok(self)
    }

    /// The families that a target's RUN lines may belong to.
    fn scope<'a>(&'a self, target: Option<&'a Target>) -> Vec<&'a Family> {
        let all = target.iter().flat_map(|target| &target.families).chain(&self.common);
        let mut seen = BTreeSet::new();
        all.filter(|family| seen.insert(&family.name)).collect()
    }

    /// Each family that is known for a RUN line's target, and whether it is true of that line.
    pub fn judge(&self, profile: &Profile) -> Vec<(&Family, bool)> {
        let is_own = |target: &&Target| target.triple.iter().any(|t| t.matches(&profile.triple));
        let target = self.targets.iter().find(is_own);
        let subject = Subject::new(profile, target.unwrap_or(&Target::default()));
        let scope = self.scope(target);
        let mut truth: BTreeMap<&str, bool> = BTreeMap::new();
        for family in dependency_order(&scope) {
            truth.insert(&family.name, subject.obeys(&family.rule, &truth));
        }
        let is_true = |family: &Family| truth.get(family.name.as_str()) == Some(&true);
        scope.into_iter().map(|family| (family, is_true(family))).collect()
    }
}

/// A redefined family keeps its place, and new ones come first, in the order of their file.
fn merge(list: &mut Vec<Family>, rules: Rules, remove: &[Spanned<String>]) -> Result<(), Mistake> {
    for name in remove {
        let place = list.iter().position(|family| family.name == *name.get_ref());
        list.remove(place.ok_or_else(|| Mistake::at(name, format!("no family `{name}` is here")))?);
    }
    let mut rules: Vec<_> = rules.into_iter().collect();
    rules.sort_by_key(|(name, _)| name.span().start);
    let mut new = Vec::new();
    for (name, rule) in rules {
        match list.iter_mut().find(|family| family.name == *name.get_ref()) {
            Some(family) => family.rule = rule,
            None => new.push(Family { name: name.into_inner(), rule }),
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

/// `defined` and `removed` are the names of the file at hand, so a mistake is among them.
fn check_references(
    scope: &[&Family],
    defined: &[&Spanned<String>],
    removed: &[Spanned<String>],
) -> Result<(), Mistake> {
    let known: BTreeSet<&String> = scope.iter().map(|family| &family.name).collect();
    for family in scope {
        if let Some(missing) = family.rule.references().find(|r| !known.contains(r.get_ref())) {
            let place = removed.iter().find(|name| *name == missing).unwrap_or(missing);
            let message = format!("`{}` refers to `{missing}`, which is no family", family.name);
            return Err(Mistake::at(place, message));
        }
    }
    let ordered: BTreeSet<&String> = dependency_order(scope).iter().map(|f| &f.name).collect();
    match defined.iter().find(|name| !ordered.contains(name.get_ref())) {
        Some(name) => {
            Err(Mistake::at(name, format!("the definition of `{name}` goes in a circle")))
        }
        None => Ok(()),
    }
}

/// A RUN line as its target's tables see it.
struct Subject<'a> {
    profile: &'a Profile,
    /// As written, and what that is an alias of.
    cpus: Vec<String>,
    enabled: BTreeSet<String>,
    /// Whether a feature that is not `enabled` is known to be off.
    knows_all_features: bool,
    flags: Vec<String>,
}

impl<'a> Subject<'a> {
    fn new(profile: &'a Profile, target: &Target) -> Self {
        let written = profile.cpu.clone().unwrap_or_else(|| "generic".to_owned());
        let cpus: Vec<String> =
            target.aliases.get(&written).cloned().into_iter().chain([written]).collect();
        let arch = profile.triple.split('-').next().unwrap_or_default();
        let built_in = match profile.cpu {
            Some(_) => cpus.iter().rev().find_map(|cpu| target.cpus.get(cpu)),
            None => target.cpus.get(arch),
        };
        let mut enabled = BTreeSet::new();
        let settings = built_in.into_iter().flatten().map(|feature| (feature, true));
        for (feature, is_on) in settings.chain(profile.features.iter().map(|(f, on)| (f, *on))) {
            if is_on {
                enabled.extend(target.implied_by(feature));
            } else {
                enabled.retain(|other: &String| !target.implied_by(other).contains(feature));
            }
        }
        let signed = |(name, is_on): &(String, bool)| {
            format!("mattr={}{name}", if *is_on { '+' } else { '-' })
        };
        Self {
            profile,
            cpus,
            enabled,
            knows_all_features: profile.cpu.is_none() || built_in.is_some(),
            flags: profile.features.iter().map(signed).chain(profile.flags.clone()).collect(),
        }
    }

    fn obeys(&self, rule: &Rule, truth: &BTreeMap<&str, bool>) -> bool {
        let one_of = |globs: &[Glob], texts: &[String]| {
            globs.is_empty() || globs.iter().any(|glob| texts.iter().any(|text| glob.matches(text)))
        };
        let holds = |name: &Spanned<String>| truth.get(name.get_ref().as_str()) == Some(&true);
        one_of(&rule.triple, std::slice::from_ref(&self.profile.triple))
            && one_of(&rule.cpu, &self.cpus)
            && one_of(&rule.flag, &self.flags)
            && rule.features.iter().all(|test| {
                let is_on = self.enabled.iter().any(|feature| test.name.matches(feature));
                is_on == test.is_on && (is_on || self.knows_all_features)
            })
            && (rule.any.is_empty() || rule.any.iter().any(holds))
            && rule.all.iter().all(holds)
            && !rule.not.iter().any(holds)
    }
}

impl Target {
    /// A feature and all that it turns on.
    fn implied_by(&self, feature: &str) -> BTreeSet<String> {
        let (mut all, mut open) = (BTreeSet::new(), vec![feature]);
        while let Some(feature) = open.pop() {
            if all.insert(feature.to_owned()) {
                open.extend(self.implies.get(feature).into_iter().flatten().map(String::as_str));
            }
        }
        all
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
        let judged = families.judge(&Profile::of(&test, &test.checkers[0]));
        judged.into_iter().filter(|(_, is_true)| *is_true).map(|(f, _)| f.name.clone()).collect()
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
            ("version = 1\n[targets.amdgpu]\nremove = ['GFX8']", "3:11", "refers to `GFX8`"),
            ("version = 1\n[targets.novel]", "2:10", "triple"),
            ("version = 1\n[families", "2:", ""),
        ] {
            let message = source::load(Some(("own.toml", text))).unwrap_err().message;
            assert!(message.contains(&format!("own.toml:{place}")), "{message}");
            assert!(message.contains(word), "{message}");
        }
    }
}
