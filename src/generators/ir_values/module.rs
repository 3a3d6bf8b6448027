//! Reads the functions and the globals of printed IR.

use std::ops::Range;

use memchr::memmem;

use super::scan::is_global_char;
use crate::base::text::{after_digits, is_word, lines_with_endings, take_while};
use crate::syntax::is_name_char;

/// The line `define RESULT@SYMBOL SIGNATURE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header<'a> {
    /// Linkage, attributes and type, with the space after them.
    pub result: &'a str,
    /// With its quotes, if it has any.
    pub symbol: &'a str,
    /// From the opening parenthesis to the opening brace.
    pub signature: &'a str,
}

impl<'a> Header<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (result, rest) = line.strip_prefix("define ")?.split_once('@')?;
        let (symbol, signature) = match rest.strip_prefix('"') {
            Some(quoted) => rest.split_at(quoted.find('"')? + 2),
            None => take_while(rest, is_name_char),
        };
        let is_whole = !symbol.is_empty() && signature.starts_with('(') && signature.ends_with('{');
        is_whole.then_some(Self { result, symbol, signature })
    }

    pub fn name(&self) -> &'a str {
        self.symbol.trim_matches('"')
    }

    /// LLVM's scripts need a name without quotes and, after the last struct, a list that is empty
    /// or ends in a plain word.
    pub fn is_read_by_scripts(&self) -> bool {
        let inside = &self.signature[..self.signature.len() - 1];
        let tail = inside.rsplit_once('{').map_or(inside, |(_, tail)| tail);
        let ends_word =
            |(at, _): (usize, &str)| tail[..at].ends_with(|c| is_word(c) || matches!(c, '.' | '-'));
        !self.symbol.starts_with('"')
            && ((inside.starts_with("()") && tail == inside)
                || tail.match_indices(')').any(ends_word))
    }
}

#[derive(Clone, Debug)]
pub struct Definition<'a> {
    pub header: Header<'a>,
    /// The offset of the header.
    pub line: usize,
    pub body: Range<usize>,
}

pub fn definitions(output: &str) -> Vec<Definition<'_>> {
    let (opening, closing) = (memmem::Finder::new("define "), memmem::Finder::new("\n}"));
    let bytes = output.as_bytes();
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(line) = opening.find(&bytes[from..]).map(|at| from + at) {
        let Some(end) = memchr::memchr(b'\n', &bytes[line..]).map(|at| line + at) else { break };
        from = end;
        let starts_line = line == 0 || bytes[line - 1] == b'\n';
        let Some(header) = Header::parse(&output[line..end]).filter(|_| starts_line) else {
            continue;
        };
        let mut braces = closing.find_iter(&bytes[end..]).map(|at| end + at + 1);
        let Some(brace) = braces.find(|&at| matches!(bytes.get(at + 1), None | Some(b'\n'))) else {
            break;
        };
        found.push(Definition { header, line, body: end + 1..brace });
        from = brace;
    }
    found
}

/// Where the attributes stand in the comment above the header at `line`.
pub fn attributes_above(output: &str, line: usize) -> Option<Range<usize>> {
    let before = output[..line].trim_end();
    let attributes = before.rsplit('\n').next()?.strip_prefix("; Function Attrs: ")?;
    Some(before.len() - attributes.len()..before.len())
}

/// Whether LLVM's scripts read these attributes.
pub fn are_plain(attributes: &str) -> bool {
    attributes.chars().all(|c| is_word(c) || " ():,".contains(c))
}

/// The kinds of definition outside functions, in the order in which they are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    Numbered,
    Named,
    Attributes,
    Metadata,
}

impl Section {
    pub fn precedes_functions(self) -> bool {
        self <= Self::Named
    }

    fn of(line: &str) -> Option<Self> {
        fn value(rest: &str) -> Option<&str> {
            after_digits(rest)?.strip_prefix(" = ")
        }
        match line.as_bytes().first()? {
            b'@' if value(&line[1..]).is_some() => Some(Self::Numbered),
            b'@' => {
                let (name, rest) = take_while(&line[1..], is_global_char);
                (!name.is_empty() && rest.starts_with(" = ")).then_some(Self::Named)
            }
            b'!' => {
                let node = value(&line[1..])?;
                (node.starts_with('!') || node.starts_with("distinct !")).then_some(Self::Metadata)
            }
            _ => {
                let group = value(line.strip_prefix("attributes #")?)?.strip_prefix('{')?;
                (group.find('}')? + 1 == group.len()).then_some(Self::Attributes)
            }
        }
    }
}

/// A definition outside functions, with its offset from the line below the name of the source.
pub type Global<'a> = (usize, &'a str);

/// The definitions of each section. `bodies` are the stretches that hold none, in order.
pub fn globals(output: &str, bodies: impl Iterator<Item = Range<usize>>) -> [Vec<Global<'_>>; 4] {
    let is_preamble = |l: &&str| l.starts_with("; ModuleID") || l.starts_with("source_filename");
    let start: usize = lines_with_endings(output).take_while(is_preamble).map(str::len).sum();
    let mut found: [Vec<Global>; 4] = Default::default();
    let mut offset = start;
    for body in bodies.chain(std::iter::once(output.len()..output.len())) {
        for whole in lines_with_endings(output.get(offset..body.start).unwrap_or_default()) {
            let line = whole.trim_end_matches('\n');
            if let Some(section) = Section::of(line) {
                found[section as usize].push((offset - start, line));
            }
            offset += whole.len();
        }
        offset = offset.max(body.end);
    }
    found
}

/// The number of a second node for the main file. clang makes one only if it is given an absolute
/// path, as it is by lit but not by a person who runs LLVM's script.
pub fn repeated_file(output: &str) -> Option<u64> {
    const NODE: &str = " = !DIFile(filename: \"";
    let mut files = memmem::find_iter(output.as_bytes(), NODE).filter_map(|at| {
        let number = output[..at].rsplit_once("\n!")?.1.parse().ok()?;
        Some((number, output[at + NODE.len()..].split('"').next()?))
    });
    let (_, main) = files.next().filter(|(_, path)| path.starts_with('/'))?;
    files.find(|(_, path)| !path.is_empty() && main.ends_with(path)).map(|(number, _)| number)
}

/// Whether the target's symbols start with an underscore that their names in IR lack.
pub fn has_symbol_prefix(output: &str) -> bool {
    let layout = output.split_once("target datalayout = ").and_then(|(_, r)| r.lines().next());
    layout
        .and_then(|layout| layout.split_once("m:"))
        .is_some_and(|(_, m)| m.starts_with(['o', 'x']))
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "; ModuleID = 'x'\n@0 = global i8 0\n@g = global i8 1\n\
        ; Function Attrs: cold\ndefine { i8 } @f({ i8 } %a) #0 {\n  ret\n}\n\
        define void @\"a b\"() {\n}\ndefine void @h(i8 %\"q\") {\n}\n\
        attributes #0 = { cold }\n!llvm.ident = !{!0}\n!0 = distinct !{}\n";

    #[test]
    fn functions_and_which_of_them_the_scripts_read() {
        let found = definitions(OUTPUT);
        let names = found.iter().map(|d| (d.header.name(), d.header.is_read_by_scripts()));
        assert_eq!(names.collect::<Vec<_>>(), [("f", true), ("a b", false), ("h", false)]);
        assert_eq!(&OUTPUT[found[0].body.clone()], "  ret\n");
        assert_eq!(attributes_above(OUTPUT, found[0].line).map(|at| &OUTPUT[at]), Some("cold"));
    }

    #[test]
    fn the_main_file_under_a_second_spelling() {
        let file = |number, path| {
            format!("\n!{number} = !DIFile(filename: \"{path}\", directory: \"/a\")")
        };
        let others = file(4, "b/c.h") + &file(9, "b/<stdin>");
        assert_eq!(repeated_file(&(file(1, "/a/b/<stdin>") + &others)), Some(9));
        assert_eq!(repeated_file(&(file(1, "b/<stdin>") + &others)), None);
    }

    #[test]
    fn one_definition_of_each_section() {
        let found = globals(OUTPUT, definitions(OUTPUT).into_iter().map(|d| d.body));
        assert_eq!(found.each_ref().map(Vec::len), [1; 4]);
        assert_eq!(found[Section::Named as usize], [(17, "@g = global i8 1")]);
    }
}
