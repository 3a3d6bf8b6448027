//! The options of LLVM's scripts, as `UTC_ARGS` and the command line give them.

mod read;
mod table;
mod write;

pub use read::{find_spec, has_unknown_option};
pub use table::{Key, SPECS, Spec, Takes};

/// One use of an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub spec: &'static Spec,
    pub values: Vec<String>,
}

impl Setting {
    pub fn is_filter(&self) -> bool {
        self.spec.key.is_filter()
    }

    /// The value. The scripts drop quotes around a pattern.
    pub fn value(&self) -> &str {
        let value = self.values.first().map_or("", String::as_str);
        if self.is_filter() { value.trim_matches('"') } else { value }
    }
}

fn is_on_by_default(key: Key) -> bool {
    matches!(key, Key::ScrubSp | Key::Enabled | Key::Trailer)
}

/// Options in the order given. Of two with one key the later wins, but filters add up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(pub Vec<Setting>);

impl Options {
    /// These options and one more, by its full name.
    pub fn with(mut self, name: &str, value: Option<&str>) -> Self {
        let spec = SPECS.iter().find(|spec| spec.name == name);
        let values = value.map(str::to_owned).into_iter().collect();
        self.0.extend(spec.map(|spec| Setting { spec, values }));
        self
    }

    /// These options under `stronger` ones, whose filters are also tried first.
    pub fn overridden_by(&self, stronger: &Self) -> Self {
        let (filters, rest): (Vec<_>, Vec<_>) = stronger.0.iter().partition(|s| s.is_filter());
        Self(filters.into_iter().chain(&self.0).chain(rest).cloned().collect())
    }

    pub fn followed_by(&self, later: &Self) -> Self {
        let is_outdated = |old: &Setting| {
            later.0.iter().any(|new| !new.is_filter() && new.spec.key == old.spec.key)
        };
        let kept = self.0.iter().filter(|old| !is_outdated(old));
        let added = later.0.iter().filter(|new| !(new.is_filter() && self.0.contains(new)));
        Self(kept.chain(added).cloned().collect())
    }

    pub fn only(&self, wanted: impl Fn(Key) -> bool) -> Self {
        Self(self.0.iter().filter(|setting| wanted(setting.spec.key)).cloned().collect())
    }

    fn last(&self, key: Key) -> Option<&Setting> {
        self.0.iter().rfind(|setting| setting.spec.key == key)
    }

    pub fn is_on(&self, key: Key) -> bool {
        self.last(key).map_or(is_on_by_default(key), |s| s.spec.takes == Takes::Switch(true))
    }

    pub fn value(&self, key: Key) -> Option<&str> {
        self.last(key).map(Setting::value)
    }

    pub fn values(&self, key: Key) -> &[String] {
        self.last(key).map_or(&[], |setting| &setting.values)
    }

    pub fn version(&self) -> i64 {
        self.value(Key::Version).and_then(|number| number.parse().ok()).unwrap_or(1)
    }

    pub fn checks_signatures(&self) -> bool {
        self.is_on(Key::FunctionSignature) || self.version() >= 2
    }

    /// `none`, `smart` or `all`.
    pub fn checked_globals(&self) -> &str {
        self.value(Key::CheckGlobals).unwrap_or(self.usual_globals())
    }

    fn usual_globals(&self) -> &'static str {
        if self.version() < 4 { "none" } else { "smart" }
    }

    pub fn filters(&self) -> impl Iterator<Item = &Setting> {
        self.0.iter().filter(|setting| setting.is_filter())
    }
}
