//! Finds function definitions in the JSON that `clang -ast-dump=json` prints.
//!
//! With a target's intrinsics that text runs to a hundred megabytes. clang indents it by depth, so
//! whatever is not needed is skipped by a search for the line that closes it.

use memchr::memmem;

use crate::base::limits;
use crate::base::text::{Cursor, indent, take_while};

const FUNCTIONS: &[&str] = &[
    "FunctionDecl",
    "CXXMethodDecl",
    "CXXConstructorDecl",
    "CXXDestructorDecl",
    "CXXConversionDecl",
];
/// What LLVM's script looks into, and what it does not although functions are defined there.
const SEARCHED: &[&str] =
    &["TranslationUnitDecl", "NamespaceDecl", "LinkageSpecDecl", "CXXRecordDecl"];
const SPECIALIZATION: &str = "ClassTemplateSpecializationDecl";
const PASSED_OVER: &[&str] =
    &["FunctionTemplateDecl", "ClassTemplateDecl", "FriendDecl", "ExportDecl"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declared<'a> {
    /// As the source spells it.
    pub name: &'a str,
    pub symbol: &'a str,
    /// The index of its line, in whichever file it stands.
    pub line: usize,
    /// What that line must hold to be taken for the function's.
    pub spelling: &'a str,
    pub is_static: bool,
    pub is_in_header: bool,
    /// Whether LLVM's script would miss it.
    pub is_hidden: bool,
}

/// The fields of one node that are read, each as its JSON text.
#[derive(Clone, Copy, Default)]
struct Node<'a> {
    kind: &'a str,
    name: &'a str,
    symbol: &'a str,
    storage: &'a str,
    is_implicit: bool,
    /// With the offset at which it ends.
    place: (&'a str, usize),
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    found: Vec<Declared<'a>>,
    /// The last `line` field before this offset.
    last_line: (usize, Option<usize>),
}

/// `None` if this is no dump of a translation unit.
pub fn definitions(json: &str) -> Option<Vec<Declared<'_>>> {
    let mut reader =
        Reader { cursor: Cursor::new(json, 0), found: Vec::new(), last_line: (0, None) };
    reader.cursor.next().filter(|line| *line == "{")?;
    (reader.node(0, None, false)? == SEARCHED[0]).then_some(reader.found)
}

/// The index that the `line` field at this offset stands for.
fn line_at(json: &str, field: usize) -> Option<usize> {
    let (digits, _) = take_while(&json[field + LINE.len()..], |c| c.is_ascii_digit());
    digits.parse::<usize>().ok()?.checked_sub(1)
}

const LINE: &str = "\"line\": ";

impl<'a> Reader<'a> {
    /// Moves past the line that closes what was opened at this indentation.
    fn skip(&mut self, depth: usize, closer: char) -> Option<()> {
        let (text, from) = (self.cursor.text(), self.cursor.offset() - 1);
        let closing = format!("\n{:depth$}{closer}", "");
        let at = memmem::find(&text.as_bytes()[from..], closing.as_bytes())?;
        self.cursor = Cursor::new(text, from + at + 1);
        self.cursor.next().map(drop)
    }

    /// Reads a node from below its opening brace, and returns its kind.
    fn node(&mut self, depth: usize, owner: Option<Node<'a>>, is_hidden: bool) -> Option<&'a str> {
        let mut node = Node::default();
        loop {
            let line = self.cursor.next()?;
            let Some((key, value)) = line.split_once("\": ").filter(|_| indent(line) > depth)
            else {
                return Some(node.kind);
            };
            let value = value.trim_end_matches(',');
            let start = self.cursor.offset();
            match key.trim_start_matches([' ', '"']) {
                "kind" => node.kind = value.trim_matches('"'),
                "name" => node.name = value.trim_matches('"'),
                "mangledName" => node.symbol = value.trim_matches('"'),
                "storageClass" => node.storage = value.trim_matches('"'),
                "isImplicit" => node.is_implicit = value == "true",
                "inner" if value == "[" => self.children(depth + 2, node, owner, is_hidden)?,
                key if matches!(value, "{" | "[") => {
                    self.skip(indent(line), if value == "{" { '}' } else { ']' })?;
                    let end = self.cursor.offset();
                    if key == "loc" {
                        node.place = (&self.cursor.text()[start..end], end);
                    }
                }
                _ => {}
            }
            let is_wanted = [FUNCTIONS, SEARCHED, PASSED_OVER, &[SPECIALIZATION, ""]];
            if !is_wanted.iter().any(|kinds| kinds.contains(&node.kind)) {
                return self.skip(depth, '}').map(|()| node.kind);
            }
        }
    }

    fn children(
        &mut self,
        depth: usize,
        node: Node<'a>,
        owner: Option<Node<'a>>,
        is_hidden: bool,
    ) -> Option<()> {
        if depth > 4 * limits::NESTING {
            return self.skip(depth, ']');
        }
        let is_function = FUNCTIONS.contains(&node.kind);
        let is_hidden = is_hidden || PASSED_OVER.contains(&node.kind);
        // The members of an explicit specialization are checked where that stands.
        let own = Some(node).filter(|_| node.kind == SPECIALIZATION && !is_hidden);
        loop {
            let line = self.cursor.next()?;
            if indent(line) <= depth {
                return Some(());
            }
            if line.trim_start() != "{" {
                continue;
            }
            if !is_function {
                self.node(depth + 2, own, is_hidden)?;
                continue;
            }
            // Anything below a function but its parameters makes it a definition.
            let mut ahead = self.cursor;
            let fields = [ahead.next()?, ahead.next()?];
            let kind = fields.iter().find_map(|line| line.trim_start().strip_prefix("\"kind\": "));
            if kind.is_some_and(|kind| !kind.starts_with("\"ParmVarDecl\"")) {
                self.define(node, owner, is_hidden);
                return self.skip(depth, ']');
            }
            self.skip(depth + 2, '}')?;
        }
    }

    fn define(&mut self, node: Node<'a>, owner: Option<Node<'a>>, is_hidden: bool) {
        let Node { name: spelling, place: (place, end), .. } = owner.unwrap_or(node);
        if (node.is_implicit && node.storage == "extern") || place.is_empty() {
            return;
        }
        // clang leaves out a line that repeats the last one, and gives two for a macro.
        let json = self.cursor.text();
        if end > self.last_line.0 {
            let field = memmem::rfind(&json.as_bytes()[self.last_line.0..end], LINE.as_bytes());
            let line = field.and_then(|at| line_at(json, self.last_line.0 + at));
            self.last_line = (end, line.or(self.last_line.1));
        }
        let expansion = place.split_once("\"expansionLoc\"").map(|(_, expansion)| expansion);
        let stated =
            place.find(LINE).and_then(|at| line_at(place, at)).filter(|_| expansion.is_none());
        let Some(line) = stated.or(self.last_line.1) else { return };
        self.found.push(Declared {
            name: node.name,
            symbol: if node.symbol.is_empty() { node.name } else { node.symbol },
            line,
            spelling,
            is_static: node.storage == "static",
            is_in_header: expansion.unwrap_or(place).contains("\"includedFrom\""),
            is_hidden: is_hidden || stated.is_none(),
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// clang's order of fields: `inner` comes last.
    fn dump(node: &Value) -> String {
        let text = serde_json::to_string_pretty(node).unwrap();
        text.replace("\"zinner\"", "\"inner\"")
    }

    fn function(name: &str, place: Value, child: &str) -> Value {
        json!({"kind": "FunctionDecl", "loc": place, "name": name, "zinner": [{"kind": child}]})
    }

    #[test]
    fn definitions_and_which_of_them_the_script_misses() {
        let template = function("instance", json!({"line": 9}), "CompoundStmt");
        let unit = dump(&json!({"kind": "TranslationUnitDecl", "zinner": [
            function("declared", json!({"line": 2}), "ParmVarDecl"),
            function("defined", json!({"line": 4}), "CompoundStmt"),
            function("beside", json!({"col": 30}), "CompoundStmt"),
            {"kind": "VarDecl", "zinner": [function("never", json!({"line": 6}), "CompoundStmt")]},
            {"kind": "FunctionTemplateDecl", "zinner": [template]},
        ]}));
        let found = definitions(&unit).unwrap();
        let found: Vec<_> = found.iter().map(|f| (f.symbol, f.line, f.is_hidden)).collect();
        assert_eq!(found, [("defined", 3, false), ("beside", 3, true), ("instance", 8, true)]);
        assert_eq!(definitions(&unit[..unit.len() / 2]), None);
    }
}
