//! The values of a call's variables. A copy shares them, so many states can be kept at once.

use std::hash::{Hash, Hasher};

use rpds::RedBlackTreeMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::numeric::Format;

/// The value of a string variable or of a numeric one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Text(String),
    Number(i128, Format),
}

/// Copying, comparing and hashing take constant time, however many variables there are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variables {
    local: Scope,
    /// Those that start with `$`.
    global: Scope,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        let scope = if name.starts_with('$') { &self.global } else { &self.local };
        scope.values.get(name)
    }

    pub fn insert(&mut self, name: String, value: Value) {
        self.remove(&name);
        let scope = self.scope_mut(&name);
        scope.digest ^= digest(&name, &value);
        scope.values.insert_mut(name, value);
    }

    pub fn remove(&mut self, name: &str) {
        let scope = self.scope_mut(name);
        if let Some(value) = scope.values.get(name) {
            scope.digest ^= digest(name, value);
            scope.values.remove_mut(name);
        }
    }

    pub fn clear_local(&mut self) {
        self.local = Scope::default();
    }

    fn scope_mut(&mut self, name: &str) -> &mut Scope {
        if name.starts_with('$') { &mut self.global } else { &mut self.local }
    }
}

#[derive(Clone, Debug, Default)]
struct Scope {
    values: RedBlackTreeMap<String, Value>,
    /// The XOR of the digests of the entries, which stands for them in comparisons.
    digest: u128,
}

impl PartialEq for Scope {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Scope {}

impl Hash for Scope {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

fn digest(name: &str, value: &Value) -> u128 {
    let mut hasher = Xxh3Default::new();
    (name, value).hash(&mut hasher);
    hasher.digest128()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(entries: &[(&str, &str)]) -> Variables {
        let mut variables = Variables::default();
        for &(name, text) in entries {
            variables.insert(name.to_owned(), Value::Text(text.to_owned()));
        }
        variables
    }

    #[test]
    fn equality_depends_on_the_values_and_not_on_their_history() {
        let both = with(&[("A", "1"), ("$B", "2")]);
        assert_eq!(both, with(&[("$B", "2"), ("A", "7"), ("A", "1")]));
        assert_ne!(both, with(&[("A", "2"), ("$B", "1")]));
        let (mut removed, mut cleared) = (both.clone(), both.clone());
        removed.remove("A");
        cleared.clear_local();
        assert_eq!([&removed, &cleared], [&with(&[("$B", "2")]); 2]);
        assert_eq!((removed.get("A"), both.get("A").is_some()), (None, true));
    }
}
