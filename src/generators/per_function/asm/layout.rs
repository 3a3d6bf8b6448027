//! The vocabulary in which a target's functions are described, and the scanner that reads by it.
//!
//! A layout says where LLVM's script starts and ends a body. That decides the bytes of the checks,
//! so a layout also fails to find a function where the script does; `markers` then finds it.

use std::ops::Range;

use super::headers::{Header, Opening};
use super::scrub::Scrub;
use crate::base::text::{Cursor, after_digits};

#[derive(Debug)]
pub struct Layout {
    pub header: Header,
    /// What lies between the header and the body, in order.
    pub prologue: &'static [Step],
    /// The first line of one of these shapes ends the body.
    pub ends: &'static [Shape],
    /// Lines of this shape are dropped from the end of the body.
    pub epilogue: Option<Shape>,
    pub trim: Trim,
    pub scrub: Scrub,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Skips one such line, if it is there.
    Maybe(Shape),
    /// Skips any number.
    Any(Shape),
    /// Skips one that must be there.
    One(Shape),
    /// The next line must have this shape.
    At(Shape),
    /// Skips to the next line of this shape, passing no label.
    Seek(Shape),
    /// Skips to the first line with a `#`.
    SeekHash,
    /// Skips one such line, if it is there, and the white space after it.
    MaybeWithSpace(Shape),
}

/// A kind of line. Indentation does not count, except where a column is named.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Is(&'static str),
    Starts(&'static [&'static str]),
    /// A `}` in the first column.
    ClosingBrace,
    /// `.Lf$local:`
    LocalLabel,
    /// `.type .Lf$local,@function`
    LocalType,
    /// A comment in the first column, such as `# %bb.0:`.
    BlockComment(char),
    /// `.Lfunc_end0:`
    EndLabel,
    /// `L..f0:`, on AIX.
    NamedEndLabel,
    /// `# -- End function`, with this comment marker.
    EndComment(&'static str),
    /// A label that a `.size` follows.
    SizedLabel,
}

/// What the body loses at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trim {
    Nothing,
    /// One line break, so that one blank line there is not checked.
    LineBreak,
    BlankLines,
}

impl Shape {
    /// Whether the line at the cursor has this shape, in the function with this name.
    pub fn fits(self, mut cursor: Cursor, name: &str) -> bool {
        cursor.next().is_some_and(|line| self.fits_line(line, cursor, name))
    }

    fn fits_line(self, line: &str, mut rest: Cursor, name: &str) -> bool {
        let text = line.trim_ascii_start();
        let after_local = |text: &'_ str, tail: &str| {
            let symbol = text.strip_prefix('.').unwrap_or(text).strip_prefix('L');
            symbol.and_then(|s| s.strip_prefix(name)?.strip_prefix("$local")) == Some(tail)
        };
        let is_numbered = |rest: Option<&str>| rest.and_then(after_digits) == Some(":");
        match self {
            Self::Is(whole) => text == whole,
            Self::Starts(starts) => starts.iter().any(|start| text.starts_with(start)),
            Self::ClosingBrace => line == "}",
            Self::LocalLabel => after_local(text, ":"),
            Self::LocalType => (text.strip_prefix(".type"))
                .is_some_and(|rest| after_local(rest.trim_ascii_start(), ",@function")),
            Self::BlockComment(marker) => {
                line.starts_with(marker) && line.trim_start_matches(marker).starts_with([' ', '\t'])
            }
            Self::EndLabel => {
                // The comment of the last instruction may stand here.
                let text = text.split_ascii_whitespace().next().unwrap_or_default();
                is_numbered(text.strip_prefix(".Lfunc_end").or(text.strip_prefix("$func_end")))
            }
            Self::NamedEndLabel => {
                is_numbered(text.strip_prefix("L..").and_then(|rest| rest.strip_prefix(name)))
            }
            Self::EndComment(marker) => {
                text.starts_with(marker)
                    && text.trim_start_matches(marker).starts_with(" -- End function")
            }
            Self::SizedLabel => {
                text.trim_ascii_end().strip_suffix(':').is_some_and(|label| !label.contains(':'))
                    && (rest.next_filled().is_some_and(|next| next.starts_with(".size")))
            }
        }
    }
}

impl Step {
    /// Moves the cursor past this step. `None` if the text does not fit it.
    fn take(self, cursor: &mut Cursor, name: &str) -> Option<()> {
        match self {
            Self::Maybe(shape) | Self::MaybeWithSpace(shape) if !shape.fits(*cursor, name) => {}
            Self::Maybe(_) => drop(cursor.next()),
            Self::MaybeWithSpace(_) => {
                cursor.next();
                cursor.skip_space();
            }
            Self::Any(shape) => {
                while shape.fits(*cursor, name) {
                    cursor.next();
                }
            }
            Self::One(shape) => drop(shape.fits(*cursor, name).then(|| cursor.next())?),
            Self::At(shape) => shape.fits(*cursor, name).then_some(())?,
            Self::Seek(shape) => {
                while !shape.fits(*cursor, name) {
                    cursor.next().filter(|line| !line.contains(':'))?;
                }
            }
            Self::SeekHash => {
                let mut ahead = *cursor;
                while !ahead.next()?.contains('#') {
                    *cursor = ahead;
                }
            }
        }
        Some(())
    }
}

/// Why a header leads to no body.
pub enum NoBody {
    Prologue,
    /// Nothing below ends a body.
    End,
}

impl Layout {
    /// The functions that LLVM's script finds, each with its body.
    pub fn scan<'a>(&self, output: &'a str) -> Vec<(Opening<'a>, Range<usize>)> {
        let mut found = Vec::new();
        let mut cursor = Cursor::new(output, 0);
        while let Some(opening) = self.header.next(&mut cursor) {
            let mut ahead = cursor;
            match self.body(&mut ahead, opening.name) {
                Ok(body) => {
                    found.push((opening, body));
                    cursor = ahead;
                }
                Err(NoBody::Prologue) => {}
                Err(NoBody::End) => break,
            }
        }
        found
    }

    /// The body of the function whose header ends at the cursor, which moves past its last line.
    pub fn body(&self, cursor: &mut Cursor, name: &str) -> Result<Range<usize>, NoBody> {
        self.prologue
            .iter()
            .try_for_each(|step| step.take(cursor, name))
            .ok_or(NoBody::Prologue)?;
        let start = cursor.offset();
        let end = loop {
            let offset = cursor.offset();
            let line = cursor.next().ok_or(NoBody::End)?;
            if self.ends.iter().any(|shape| shape.fits_line(line, *cursor, name)) {
                break offset;
            }
        };
        let mut body = &cursor.text()[start..end];
        while let Some(shape) = self.epilogue
            && let Some(last) = body.trim_ascii_end().rfind('\n').map(|at| at + 1)
            && shape.fits(Cursor::new(body, last), name)
        {
            body = &body[..last];
        }
        body = match self.trim {
            Trim::Nothing => body,
            Trim::LineBreak => body.strip_suffix('\n').unwrap_or(body),
            Trim::BlankLines => body.trim_ascii_end(),
        };
        Ok(start..start + body.len())
    }
}
