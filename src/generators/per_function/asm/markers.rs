//! Finds functions by the marks that llc leaves on every target, where a layout does not.

use std::ops::Range;

use super::headers::announcement;
use super::layout::{Layout, Shape, Step, Trim};
use crate::base::text::{Cursor, after_digits};

/// What symbol names gain in front, by object format and linkage.
const LEADS: &[&str] = &["", "_", ".L", "L_", "l_", ".", "#", "@", "L..", ".L..", "$", "L", "__"];

/// What stands between the label and the first block on any target.
const PREAMBLE: Shape = Shape::Starts(&[
    ".cfi_startproc",
    ".cfi_personality",
    ".cfi_lsda",
    ".fnstart",
    ".seh_proc",
    ".seh_handler",
    ".Lfunc_begin",
    "Lfunc_begin",
    "$func_begin",
    ".weak_anti_dep",
]);

#[derive(Debug, PartialEq, Eq)]
pub struct Marked<'a> {
    pub name: &'a str,
    /// The label as printed, without its colon.
    pub symbol: &'a str,
    /// The offset of the label's line.
    pub line: usize,
    pub body: Range<usize>,
    /// All from its label to the next function's.
    pub region: Range<usize>,
}

/// Each function whose label llc marks as one, or that `defined` knows. `defined` gives the name as
/// the test spells it.
pub fn scan<'a>(
    output: &'a str,
    layout: Option<&Layout>,
    defined: impl Fn(&str) -> Option<&'a str>,
) -> Vec<Marked<'a>> {
    let mut found: Vec<Marked> = Vec::new();
    let mut announced = None;
    let mut cursor = Cursor::new(output, 0);
    while let (offset, Some(line)) = (cursor.offset(), cursor.next()) {
        announced = announcement(line).or(announced);
        let Some((symbol, comment)) = split_label(line) else { continue };
        // On z/OS a marker that names the function stands before its label.
        if symbol.starts_with("L#EPM_") {
            continue;
        }
        // AIX encodes a name that its assembler could not read.
        let renamed = announced.filter(|_| symbol.starts_with("._Renamed.."));
        let spellings = || comment.into_iter().chain(renamed).chain(spellings(symbol));
        let is_announced = |name: &&str| announced == Some(*name);
        let Some(name) = spellings().find_map(&defined).or_else(|| spellings().find(is_announced))
        else {
            continue;
        };
        // A second entry point, or a descriptor before the code, repeats the name.
        if let Some(previous) = found.last_mut() {
            if previous.name == name {
                continue;
            }
            previous.region.end = offset;
        }
        let region = cursor.offset()..output.len();
        found.push(Marked { name, symbol, line: offset, body: region.clone(), region });
    }
    for function in &mut found {
        let region = Cursor::new(&output[..function.region.end], function.region.start);
        let by_layout = layout.and_then(|layout| layout.body(&mut { region }, function.name).ok());
        function.body = match by_layout {
            Some(body) if !output[body.clone()].contains("-- End function") => body,
            _ => common_body(region, function.name),
        };
    }
    found
}

/// The symbol that a line defines, and the name in its `@name` comment.
fn split_label(line: &str) -> Option<(&str, Option<&str>)> {
    let length = match line.as_bytes().first()? {
        b'"' => line.find("\":")? + 1,
        b' ' | b'\t' | b';' | b'/' => return None,
        _ => line.find([':', ' '])?,
    };
    let (symbol, rest) = (&line[..length], line[length..].strip_prefix(':')?);
    let name = rest.split_once(" @").and_then(|(_, named)| {
        let named = named.strip_prefix(" @").unwrap_or(named);
        match named.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => named.split(' ').next(),
        }
    });
    Some((symbol, name))
}

/// The names that a symbol may stand for, likeliest first.
fn spellings(symbol: &str) -> impl Iterator<Item = &str> {
    let bare = symbol.trim_matches('"');
    // Windows adds the size of the arguments: `_f@8`, `f@@8`.
    let sized = bare.rsplit_once('@').filter(|(_, size)| after_digits(size) == Some(""));
    let stems = [Some(bare), sized.map(|(stem, _)| stem.trim_end_matches('@'))];
    let undecorated = |stem| LEADS.iter().filter_map(move |lead| str::strip_prefix(stem, lead));
    stems.into_iter().flatten().flat_map(undecorated)
}

fn common_body(mut region: Cursor, name: &str) -> Range<usize> {
    const ENDS: &[Shape] = &[
        Shape::EndLabel,
        Shape::Starts(&[".cfi_endproc", ".seh_endproc", ".fnend", ".size"]),
        Shape::Starts(&["Lfunc_end", "L#func_end"]),
        Shape::Starts(&["end_function", ".globl", ".subsections_via_symbols", ".def"]),
        Shape::EndComment("#"),
        Shape::EndComment("//"),
        Shape::EndComment(";"),
        Shape::EndComment("@"),
        Shape::EndComment("!"),
        Shape::EndComment("*"),
    ];
    let mut ahead = region;
    // The first block says where the code starts. Without comments, known directives are passed.
    while let (here, Some(line)) = (ahead, ahead.next()) {
        if line.contains(" %bb.") {
            region = here;
        }
        if line.contains(" %bb.") || is_instruction(line) || ENDS[0].fits(here, name) {
            break;
        }
    }
    region = after_preamble(region, name);
    let layout = Layout {
        header: super::headers::Header::Never,
        prologue: &[] as &[Step],
        ends: ENDS,
        epilogue: None,
        trim: Trim::BlankLines,
        scrub: super::scrub::Scrub::Space,
    };
    let rest = region.offset()..region.text().trim_ascii_end().len().max(region.offset());
    layout.body(&mut region, name).unwrap_or(rest)
}

pub fn after_preamble<'a>(mut cursor: Cursor<'a>, name: &str) -> Cursor<'a> {
    let is_local = |cursor: Cursor| { cursor }.next().is_some_and(|line| line.contains("$local"));
    while PREAMBLE.fits(cursor, name) || is_local(cursor) {
        cursor.next();
    }
    cursor
}

fn is_instruction(line: &str) -> bool {
    line.starts_with(['\t', ' '])
        && line.trim_ascii_start().starts_with(|c: char| c.is_alphabetic())
}

/// Where the last instruction ends that follows a body before its function does. Only verbose
/// output can tell.
pub fn end_of_code_after(output: &str, body_end: usize) -> Option<usize> {
    let (mut cursor, mut end) = (Cursor::new(output, body_end), None);
    while let (start, Some(line)) = (cursor.offset(), cursor.next()) {
        if line.contains("-- End function") || line.trim_ascii() == "end_function" {
            return end;
        }
        if announcement(line).is_some() {
            break;
        }
        end = is_instruction(line).then_some(start + line.len()).or(end);
    }
    None
}
