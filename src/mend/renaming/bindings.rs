//! Which new number stands for which old one. It stays one for one, and can be taken back.

use std::collections::HashMap;

use crate::mend::names::{Family, Name};

/// The index of a function of the output, for a name that each function counts for itself.
pub type Scope = Option<usize>;

#[derive(Default)]
pub struct Bindings<'a> {
    new: HashMap<(Scope, Name<'a>), String>,
    old: HashMap<(Scope, Family<'a>, String), &'a str>,
    /// In the order in which they were bound.
    pub trail: Vec<(Scope, Name<'a>)>,
}

impl<'a> Bindings<'a> {
    pub fn key(function: Scope, name: Name<'a>) -> (Scope, Name<'a>) {
        (function.filter(|_| name.is_local()), name)
    }

    pub fn get(&self, function: Scope, name: Name<'a>) -> Option<&str> {
        self.new.get(&Self::key(function, name)).map(String::as_str)
    }

    /// Whether another name has got this one's number.
    pub fn is_taken(&self, function: Scope, name: Name<'a>) -> bool {
        let scope = Self::key(function, name).0;
        self.old
            .get(&(scope, name.family, name.number.to_owned()))
            .is_some_and(|old| *old != name.number)
    }

    /// False if the name has another number already, or the number another name.
    pub fn bind(&mut self, function: Scope, name: Name<'a>, number: &str) -> bool {
        let key = Self::key(function, name);
        let reverse = (key.0, name.family, number.to_owned());
        if let Some(known) = self.new.get(&key) {
            return known == number;
        }
        if self.old.contains_key(&reverse) {
            return false;
        }
        self.old.insert(reverse, name.number);
        self.new.insert(key, number.to_owned());
        self.trail.push(key);
        true
    }

    /// Takes back all but the first `kept`.
    pub fn undo(&mut self, kept: usize) {
        for key @ (scope, name) in self.trail.drain(kept..) {
            self.old.remove(&(scope, name.family, self.new.remove(&key).unwrap_or_default()));
        }
    }
}
