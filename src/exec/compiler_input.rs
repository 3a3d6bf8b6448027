//! A test as the compiler needs it: without comments, which are most of its bytes.
//!
//! Rewriting the checks, the prefixes or the NOTE then changes neither the input nor its cache key.

/// `None` if the input is not text, or has a form that only the whole of it shows.
pub fn without_comments(input: &[u8], is_mir: bool) -> Option<Vec<u8>> {
    if memchr::memchr(0, input).is_some() {
        return None;
    }
    let text = crate::base::text::decode(input);
    let mut kept = String::with_capacity(text.len() / 2);
    let mut in_string = false;
    for raw in crate::base::text::lines_with_endings(&text) {
        let line = raw.trim_ascii();
        // YAML knows only `#` comments. `;` is for the indented blocks of IR and machine code.
        let is_comment = match is_mir {
            true => raw.starts_with('#') || (line.starts_with(';') && raw.starts_with(' ')),
            false => line.starts_with(';'),
        };
        if !in_string && (line.is_empty() || is_comment) {
            continue;
        }
        in_string = ends_in_string(line.as_bytes(), in_string);
        if in_string {
            kept.push_str(raw);
        } else {
            kept.extend([raw.trim_ascii_end(), "\n"]);
        }
    }
    (!in_string).then(|| crate::base::text::encode(&kept).into_owned())
}

/// A string, such as inline assembly, may span lines, and all that it holds is code.
fn ends_in_string(line: &[u8], mut in_string: bool) -> bool {
    for at in memchr::memchr2_iter(b'"', b';', line) {
        match line[at] {
            b'"' => in_string = !in_string,
            _ if !in_string => break,
            _ => {}
        }
    }
    in_string
}

/// Whether output quotes a position in its input, which only the whole input gets right.
pub fn cites_a_line(output: &[u8]) -> bool {
    let source = "<stdin>:";
    memchr::memmem::find_iter(output, source)
        .any(|at| output.get(at + source.len()).is_some_and(u8::is_ascii_digit))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(input: &str, is_mir: bool) -> String {
        String::from_utf8(without_comments(input.as_bytes(), is_mir).unwrap()).unwrap()
    }

    #[test]
    fn comments_go_but_not_from_strings() {
        let input = "; \"RUN\n\ncall asm \"a \n; kept\n\n\" ; \"\n  ; CHECK: x\nret  \r\n";
        assert_eq!(stripped(input, false), "call asm \"a \n; kept\n\n\" ; \"\nret\n");
    }

    #[test]
    fn a_comment_that_breaks_yaml_is_left_for_llc_to_reject() {
        assert_eq!(
            stripped("# RUN\n; bad\nbody: |\n  ; CHECK: x\n  bb.0:\n", true),
            "; bad\nbody: |\n  bb.0:\n"
        );
    }
}
