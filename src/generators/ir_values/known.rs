//! The variables that outlive a block: those of globals, attribute groups and metadata.

use std::collections::{HashMap, HashSet};

use super::scan::Class;
use crate::syntax::Prefixes;

/// A value of the output.
pub type Value = (Class, String);

/// Who reads the checks that are being written.
pub struct Audience<'a> {
    /// The prefixes whose variables LLVM's scripts would use here. The last is the checks' own.
    pub visible: Vec<&'a str>,
    /// The prefixes of each RUN line that reads them.
    pub runs: Vec<Vec<&'a str>>,
    /// The prefixes of the RUN lines that do not.
    pub others: Prefixes<'a>,
    /// Whether FileCheck forgets its variables at each label.
    pub forgets_at_labels: bool,
}

impl<'a> Audience<'a> {
    pub fn prefix(&self) -> &'a str {
        self.visible.last().copied().unwrap_or_default()
    }
}

#[derive(Debug, Default)]
struct OfPrefix {
    name_of: HashMap<Value, String>,
    names: HashSet<String>,
    /// What FileCheck holds under each name at this point.
    bound: HashMap<String, Value>,
}

#[derive(Debug, Default)]
pub struct Known {
    by_prefix: HashMap<String, OfPrefix>,
    /// Addresses differ from run to run, so their variables are counted instead.
    addresses: HashMap<String, usize>,
}

impl Known {
    fn tables<'s>(&'s self, prefixes: &'s [&str]) -> impl Iterator<Item = &'s OfPrefix> {
        prefixes.iter().rev().filter_map(|prefix| self.by_prefix.get(*prefix))
    }

    pub fn name_of<'s>(&'s self, value: &Value, audience: &'s Audience) -> Option<&'s str> {
        self.tables(&audience.visible).find_map(|table| table.name_of.get(value)).map(|n| &**n)
    }

    pub fn has_name(&self, name: &str, audience: &Audience) -> bool {
        self.tables(&audience.visible).any(|table| table.names.contains(name))
    }

    /// Whether the name stands for the value on every RUN line.
    pub fn is_bound(&self, name: &str, value: &Value, audience: &Audience) -> bool {
        let binds = |table: &OfPrefix| table.bound.get(name) == Some(value);
        audience.runs.iter().all(|prefixes| self.tables(prefixes).any(binds))
    }

    /// The texts of the values of one class that these prefixes have named.
    pub fn texts<'s>(&'s self, class: Class, prefixes: &'s [&str]) -> Vec<&'s str> {
        let values = self.tables(prefixes).flat_map(|table| table.name_of.keys());
        values.filter(|value| value.0 == class).map(|value| &*value.1).collect()
    }

    pub fn define(&mut self, name: &str, value: Value, audience: &Audience) {
        self.unbind(name, audience);
        let table = self.by_prefix.entry(audience.prefix().to_owned()).or_default();
        table.names.insert(name.to_owned());
        table.name_of.insert(value.clone(), name.to_owned());
        table.bound.insert(name.to_owned(), value);
    }

    /// Notes that a name has come to stand for something else.
    pub fn unbind(&mut self, name: &str, audience: &Audience) {
        for prefix in &audience.visible {
            self.by_prefix.get_mut(*prefix).map(|table| table.bound.remove(name));
        }
    }

    pub fn pass_label(&mut self, audience: &Audience) {
        for prefix in audience.runs.iter().flatten().filter(|_| audience.forgets_at_labels) {
            if let Some(table) = self.by_prefix.get_mut(*prefix) {
                table.bound = HashMap::new();
            }
        }
    }

    /// Forgets every variable, but not how addresses are counted.
    pub fn forget(&mut self) {
        self.by_prefix.clear();
    }

    pub fn number_of_address(&mut self, address: &str) -> usize {
        let next = self.addresses.len() + 1;
        *self.addresses.entry(address.to_owned()).or_insert(next)
    }
}
