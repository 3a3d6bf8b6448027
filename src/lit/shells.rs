//! Where lit's own shell and bash part ways. A line that is in neither's special syntax means
//! the same in both, and recheck can run it command by command.

use super::shell::{Step, Token, tokens};

/// What bash carries out itself, apart from `cd`, `export`, `unset` and those that are also programs.
const BASH_WORDS: &str = "! . [[ alias builtin case command declare eval exec exit for function if \
    let local mapfile popd pushd read readonly return set shift shopt source time trap type \
    typeset ulimit umask until wait while";

/// Whether only bash knows what this line means. `steps` are the line as lit's shell reads it.
pub fn needs_bash(line: &str, steps: &Result<Vec<Step>, String>) -> bool {
    let (Ok(steps), Ok(tokens)) = (steps, tokens(line)) else { return true };
    let mut programs = steps.iter().flat_map(|step| &step.pipeline).flat_map(|c| c.words.first());
    programs.any(|word| word.contains('=') || BASH_WORDS.split_whitespace().any(|own| own == word))
        || tokens
            .into_iter()
            .any(|(token, span)| matches!(token, Token::Word { .. }) && is_expanded(&line[span]))
}

/// Whether bash makes something else of a word than its text without the quotes.
fn is_expanded(written: &str) -> bool {
    let (mut quote, mut previous, mut has_brace) = (None, ' ', false);
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '$' | '`') => return true,
            (None, '\\') => drop(chars.next()),
            (Some(_), '\\') if chars.as_str().starts_with(['"', '\\']) => drop(chars.next()),
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | ')' | '[') => return true,
            (None, '{') => has_brace |= previous != '%',
            _ => {}
        }
        previous = c;
    }
    let has_list = written.contains(',') || written.contains("..") || written == "{";
    written.starts_with(['~', '#']) || (has_brace && has_list)
}

/// Why lit's own shell refuses a line that bash takes, if it does.
pub fn refused_by_lit(line: &str, steps: &[Step]) -> Option<String> {
    let tokens = tokens(line).ok()?;
    let is_unsupported = |token: &Token| matches!(token, Token::Operator(_, Some(0 | 1)));
    if let Some((_, span)) = tokens.into_iter().find(|(token, _)| is_unsupported(token)) {
        return Some(format!("lit's shell does not support `{}`", &line[span]));
    }
    for Step { pipeline, .. } in steps {
        for command in pipeline {
            let name = command.invocation().first()?.as_str();
            let is_built_in =
                matches!(name, "cd" | "export" | "mkdir" | "popd" | "pushd" | "rm" | ":");
            if is_built_in && (pipeline.len() > 1 || command.words[0] == "env") {
                return Some(format!("lit's shell runs `{name}` only by itself"));
            } else if matches!(name, "cd" | "export" | "pushd") && command.arguments().len() != 1 {
                return Some(format!("`{name}` takes one argument in lit's shell"));
            } else if name == "unset" {
                return Some("lit's shell has no `unset`".to_owned());
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit::shell::parse;

    #[test]
    fn only_syntax_that_bash_expands_needs_it() {
        for line in [
            "a -O$((1))",
            "a \"$X\"",
            "X=1 a",
            "(a)",
            "a {b,c}",
            "a # b",
            "a <<< b",
            "a &",
            "ulimit -s",
        ] {
            assert!(needs_bash(line, &parse(line)), "{line}");
        }
        for line in ["a '$(b)' -c=d,e %{/s:real} 2>&1 | b --not={{x}} a#b", "cd a && b \\$"] {
            assert!(!needs_bash(line, &parse(line)), "{line}");
        }
    }
}
