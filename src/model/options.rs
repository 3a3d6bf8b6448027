//! The options that hold at each line: those of the NOTE, as `UTC_ARGS` in mid-file change them.

use memchr::memmem;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::syntax::note::{ADVERT, ARGUMENTS_KEY, arguments_in};
use crate::syntax::options::{Key, Options};
use crate::syntax::{Note, TestFile};

/// A value for each stretch of a test.
#[derive(Debug, Default)]
pub struct ByLine<T> {
    pub first: T,
    /// Each from its line on.
    later: Vec<(usize, T)>,
}

impl<T> ByLine<T> {
    /// The same value at every line.
    pub fn constant(first: T) -> Self {
        Self { first, later: Vec::new() }
    }

    pub fn at(&self, line: usize) -> &T {
        let passed = self.later.partition_point(|(from, _)| *from <= line);
        self.later[..passed].last().map_or(&self.first, |(_, value)| value)
    }

    pub fn last(&self) -> &T {
        self.at(usize::MAX)
    }

    /// `convert` is also given what it made of the stretch before. An error points at its stretch.
    pub fn try_map<U>(
        self,
        convert: impl Fn(T, Option<&U>) -> Result<U, Halt>,
        first_line: usize,
    ) -> Result<ByLine<U>, Halt> {
        let mut mapped = ByLine::constant(convert(self.first, None).map_err(|s| s.at(first_line))?);
        for (line, value) in self.later {
            let converted = convert(value, Some(mapped.last())).map_err(|stop| stop.at(line))?;
            mapped.later.push((line, converted));
        }
        Ok(mapped)
    }
}

impl ByLine<Options> {
    /// `first` holds from the top.
    pub fn read(file: &TestFile, first: Options) -> Result<Self, Halt> {
        let changes: Result<Vec<_>, Halt> = changes(file).collect();
        Ok(Self::changed_by(first, changes?))
    }

    fn changed_by(first: Options, changes: impl IntoIterator<Item = (usize, Options)>) -> Self {
        let mut options = Self::constant(first);
        for (index, change) in changes {
            options.later.push((index, options.last().followed_by(&change)));
        }
        options
    }

    /// Those that the text itself gives one generator. Options that cannot be read count as none;
    /// an update reports them.
    pub fn saved_for(file: &TestFile, script: &str) -> Self {
        let first =
            file.note_of(script).and_then(|note| saved_options(note).ok()).unwrap_or_default();
        Self::changed_by(first, changes(file).flatten())
    }

    pub fn is_enabled(&self, line: usize) -> bool {
        self.at(line).is_on(Key::Enabled)
    }
}

/// The `UTC_ARGS` in mid-file, each with the index of its line.
fn changes(file: &TestFile) -> impl Iterator<Item = Result<(usize, Options), Halt>> {
    let key = memmem::Finder::new(ARGUMENTS_KEY);
    (file.lines.iter().enumerate())
        .filter(move |(_, line)| {
            key.find(line.text.as_bytes()).is_some() && !line.text.contains(ADVERT)
        })
        .map(|(index, line)| {
            Ok((index, parse(arguments_in(line.text).unwrap_or_default(), index)?))
        })
}

/// The options that a NOTE line saves.
pub fn saved_options(note: &Note) -> Result<Options, Halt> {
    parse(note.arguments, note.line)
}

fn parse(arguments: &str, line: usize) -> Result<Options, Halt> {
    Options::parse(arguments).map_err(|why| {
        Diagnostic::error(Code::BadOption, format!("{ARGUMENTS_KEY} {why}"))
            .at(line)
            .help(
                "correct or remove it; if it comes from a newer script, update this test with that",
            )
            .fail()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unreadable_line_leaves_the_others_in_force() {
        let file = TestFile::parse("t.ll", "; UTC_ARGS: --no-such\n; UTC_ARGS: --disable\nret\n");
        assert!(ByLine::read(&file, Options::default()).is_err());
        let saved = ByLine::saved_for(&file, "update_llc_test_checks.py");
        assert!(saved.is_enabled(0) && !saved.is_enabled(2));
    }
}
