//! IR and MIR without their comments, which are most of a test's bytes.
//!
//! This goes only into a key, so that rewriting the checks does not change it. The compiler always
//! gets the real bytes. Whatever might not be a comment stays in.

use crate::base::text::{decode, indent, lines_with_endings};

pub fn digest(input: &[u8], is_mir: bool) -> Option<blake3::Hash> {
    without_comments(input, is_mir).map(|code| blake3::hash(code.as_bytes()))
}

/// `None` if the input is not text, or has a form in which comments cannot be told for certain.
fn without_comments(input: &[u8], is_mir: bool) -> Option<String> {
    // A form feed looks like a blank, but the compiler rejects it.
    if memchr::memchr2(0, 0x0c, input).is_some() {
        return None;
    }
    let text = decode(input);
    let mut kept = String::with_capacity(text.len() / 2);
    let (mut in_string, mut yaml) = (false, is_mir.then(Yaml::default));
    for raw in lines_with_endings(&text) {
        let line = raw.trim_ascii();
        // A carriage return by itself ends a comment too.
        if memchr::memchr(b'\r', line.as_bytes()).is_some() {
            return None;
        }
        let is_comment = match &mut yaml {
            _ if in_string => false,
            Some(yaml) => yaml.is_comment(raw, line, &mut kept),
            None => line.is_empty() || line.starts_with(';'),
        };
        if !is_comment {
            in_string = ends_in_string(line, in_string)?;
            kept.extend(if in_string || line.is_empty() {
                [raw, ""]
            } else {
                [raw.trim_ascii_end(), "\n"]
            });
        }
    }
    (!in_string).then_some(kept)
}

/// Follows YAML's blocks, which hold the IR and the machine code. `#` starts a comment outside
/// them and `;` inside, and either can change where a block ends.
#[derive(Default)]
struct Yaml {
    /// Inside a block: its indentation, once its first line has set that.
    block: Option<Option<usize>>,
    follows_hash: bool,
}

impl Yaml {
    /// What a comment does to the structure is added to `kept`.
    fn is_comment(&mut self, raw: &str, line: &str, kept: &mut String) -> bool {
        let depth = indent(raw);
        if line.is_empty() {
            // A block's first line may not be indented less than a blank one above it.
            return depth == 0 || self.block != Some(None);
        }
        if self.block == Some(None) && depth > 0 {
            self.block = Some(Some(depth));
            kept.push_str(&format!("|{depth}\n"));
        }
        self.block = self.block.filter(|own| own.is_some_and(|own| depth >= own));
        if raw.starts_with('#') {
            self.follows_hash = true;
            return true;
        }
        if std::mem::take(&mut self.follows_hash) && depth > 0 {
            kept.push_str("#\n");
        }
        if self.block.is_none() && (line.ends_with(" |") && !line.contains(['#', ';'])) {
            self.block = Some(None);
            return false;
        }
        self.block.is_some() && line.starts_with(';')
    }
}

/// A string, such as inline assembly, may span lines, and all that it holds is code. `None` at a
/// `/* */` comment that could hide a quote or a semicolon.
fn ends_in_string(line: &str, mut in_string: bool) -> Option<bool> {
    for at in memchr::memchr3_iter(b'"', b';', b'/', line.as_bytes()) {
        match line.as_bytes()[at] {
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b';' => break,
            _ => {
                if let Some(rest) = line[at..].strip_prefix("/*") {
                    rest.split_once("*/").filter(|(inside, _)| !inside.contains(['"', ';']))?;
                }
            }
        }
    }
    Some(in_string)
}

/// Whether output quotes a position in the input of this name, which comments do move.
pub fn cites_a_line(output: &[u8], name: &str) -> bool {
    [name, "<stdin>"].into_iter().any(|source| {
        memchr::memmem::find_iter(output, source)
            .any(|at| matches!(output[at + source.len()..], [b':', b'0'..=b'9', ..]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(input: &str, is_mir: bool) -> Option<String> {
        without_comments(input.as_bytes(), is_mir)
    }

    #[test]
    fn comments_go_but_not_from_strings() {
        let input = "; \"RUN\n\ncall asm \"a \n; kept\n\n\" ; \"\n  ; CHECK: x\nret  \r\n";
        assert_eq!(stripped(input, false).unwrap(), "call asm \"a \n; kept\n\n\" ; \"\nret\n");
    }

    #[test]
    fn a_semicolon_that_may_start_no_comment_keeps_the_whole_text() {
        assert_eq!(stripped("/* a\n; b */ store\n", false), None);
        assert_eq!(stripped("; a\rstore\n", false), None);
        assert!(stripped("; CHECK: /*\nINLINEASM 1 /* sideeffect */\n", false).is_some());
    }

    #[test]
    fn a_comment_that_breaks_yaml_changes_the_key() {
        let key = |body: &str| stripped(&format!("# RUN\nbody: |\n{body}...\n"), true).unwrap();
        let plain = key("  bb.0:\n    RET\n");
        assert_eq!(key("  ; CHECK: x\n\n  bb.0:\n    ; y\n    RET\n# z\n"), plain);
        for broken in [
            "  bb.0:\n# a\n    RET\n",
            "  bb.0:\n; a\n    RET\n",
            "  bb.0:\n ; a\n    RET\n",
            "    ; a\n  bb.0:\n    RET\n",
            "    \n  bb.0:\n    RET\n",
        ] {
            assert_ne!(key(broken), plain, "{broken}");
        }
    }
}
