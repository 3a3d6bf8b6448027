//! Whether a family's rule is true of a RUN line.

use std::collections::BTreeSet;

use toml::Spanned;

use super::Target;
use super::format::{FeatureTest, Glob, Rule};
use crate::prefix::profile::Profile;

/// A RUN line's options, with its target's aliases and implied features filled in: `-mcpu=fiji` is
/// also `gfx803`, and `-mattr=+avx2` also enables `avx`.
pub struct ResolvedProfile<'a> {
    triple: &'a String,
    /// As written, and what that is an alias of.
    cpus: Vec<String>,
    enabled: BTreeSet<String>,
    /// Whether a feature that is not `enabled` is known to be off.
    knows_all_features: bool,
    /// With each item of `-mattr` as `mattr=+name` or `mattr=-name`.
    flags: Vec<String>,
}

impl<'a> ResolvedProfile<'a> {
    pub fn new(profile: &'a Profile, target: &Target) -> Self {
        let mut cpus = vec![profile.cpu.clone().unwrap_or_else(|| "generic".to_owned())];
        cpus.extend(target.aliases.get(&cpus[0]).cloned());
        let arch = profile.triple.split('-').next().unwrap_or_default();
        let cpu_features = match profile.cpu {
            Some(_) => cpus.iter().find_map(|cpu| target.cpus.get(cpu)),
            None => target.cpus.get(arch),
        };
        let mut enabled: BTreeSet<String> =
            cpu_features.into_iter().flatten().flat_map(|name| target.implied_by(name)).collect();
        let mut flags = profile.flags.clone();
        for (feature, is_on) in &profile.features {
            if *is_on {
                enabled.extend(target.implied_by(feature));
                flags.push(format!("mattr=+{feature}"));
            } else {
                enabled.retain(|other| !target.implied_by(other).contains(feature));
                flags.push(format!("mattr=-{feature}"));
            }
        }
        let knows_all_features = profile.cpu.is_none() || cpu_features.is_some();
        Self { triple: &profile.triple, cpus, enabled, knows_all_features, flags }
    }

    /// `true_families` must have been worked out for all that the rule refers to.
    pub fn matches(&self, rule: &Rule, true_families: &BTreeSet<&str>) -> bool {
        let is_true = |name: &Spanned<String>| true_families.contains(name.get_ref().as_str());
        allows(&rule.triple, std::slice::from_ref(self.triple))
            && allows(&rule.cpu, &self.cpus)
            && allows(&rule.flag, &self.flags)
            && rule.features.iter().all(|test| self.passes(test))
            && (rule.any.is_empty() || rule.any.iter().any(is_true))
            && rule.all.iter().all(is_true)
            && !rule.not.iter().any(is_true)
    }

    fn passes(&self, test: &FeatureTest) -> bool {
        let is_enabled = self.enabled.iter().any(|feature| test.name.matches(feature));
        if test.is_on { is_enabled } else { !is_enabled && self.knows_all_features }
    }
}

/// Whether there is no pattern, or one matches one of the texts.
fn allows(patterns: &[Glob], texts: &[String]) -> bool {
    patterns.is_empty() || patterns.iter().any(|glob| texts.iter().any(|text| glob.matches(text)))
}

impl Target {
    /// A feature and all that it turns on.
    fn implied_by(&self, feature: &str) -> BTreeSet<String> {
        let (mut all, mut pending) = (BTreeSet::new(), vec![feature]);
        while let Some(feature) = pending.pop() {
            if all.insert(feature.to_owned()) {
                pending.extend(self.implies.get(feature).into_iter().flatten().map(String::as_str));
            }
        }
        all
    }
}
