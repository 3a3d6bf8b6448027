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
    // bash splits words only at a space or a tab.
    if line.contains(|c: char| c.is_whitespace() && !matches!(c, ' ' | '\t')) {
        return true;
    }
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
            } else if name == "echo" && pipeline.len() == 1 && command.words[0] == "env" {
                return Some("lit's shell runs `echo` without `env`".to_owned());
            } else if let Some(option) =
                command.arguments().iter().find(|word| is_unknown_option(name, word))
            {
                return Some(format!("`{name}` has no option `{option}` in lit's shell"));
            } else if name == "unset" {
                return Some("lit's shell has no `unset`".to_owned());
            }
        }
    }
    None
}

/// Whether a word is an option that lit's own version of a program lacks.
fn is_unknown_option(program: &str, word: &str) -> bool {
    let (letters, long) = match program {
        "cat" => ("v", "show-nonprinting"),
        "diff" => ("bruwIU", "strip-trailing-cr"),
        "mkdir" => ("p", ""),
        "rm" => ("frR", ""),
        _ => return false,
    };
    match (word.strip_prefix("--"), word.strip_prefix('-')) {
        (Some(name), _) => !long.starts_with(name),
        // The rest of the word is the value of `-I` or `-U`.
        (None, Some(flags)) => flags
            .split_inclusive(['I', 'U'])
            .take(1)
            .flat_map(str::chars)
            .any(|c| !letters.contains(c)),
        (None, None) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit::shell::parse;

    #[test]
    fn lits_own_programs_take_few_options() {
        let is_refused = |line: &str| refused_by_lit(line, &parse(line).unwrap()).is_some();
        assert!(["cat -n a", "diff -q a b", "rm -v a", "env A=1 echo"].into_iter().all(is_refused));
        assert!(
            !["cat -v -", "diff -bU1 a b", "rm -rf a", "/bin/cat -n"].into_iter().any(is_refused)
        );
    }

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
            "a\u{a0}-b",
        ] {
            assert!(needs_bash(line, &parse(line)), "{line}");
        }
        for line in ["a '$(b)' -c=d,e %{/s:real} 2>&1 | b --not={{x}} a#b", "cd a && b \\$"] {
            assert!(!needs_bash(line, &parse(line)), "{line}");
        }
    }
}
