//! The short list of forms that recheck runs by itself, since every lit and bash agree on them.
//! A test with any other goes to the tree's lit.

use super::paths;
use super::shell::{Command, Step, Token, Wrapper, tokens};

/// What bash carries out itself, apart from `cd`, `export` and those that are also programs.
const BASH_WORDS: &str = "! . [[ alias builtin case command declare eval exec exit for function if \
    let local mapfile popd pushd read readonly return set shift shopt source time trap type \
    typeset ulimit umask unset until wait while";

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

/// What lit's own shell has carried out itself, in some release.
const LIT_WORDS: &str =
    "! : @echo cat cd diff echo env export mkdir popd pushd rm ulimit umask unset";

/// Whether a line means what recheck takes it to mean, under lit's own shell or else under bash.
pub fn is_sure(line: &str, steps: &Result<Vec<Step>, String>, is_internal: bool) -> bool {
    let (Ok(parsed), Ok(tokens)) = (steps, tokens(line)) else { return false };
    let is_plain_pipeline = |Step { pipeline, .. }: &Step| {
        // The stages run one after the other here, so none can be cut short by a later one.
        let stops_early =
            pipeline.iter().skip(1).any(|later| matches!(later.program(), "head" | "true"));
        let is_plain = |command: &Command| {
            command.program() != "yes"
                && command.texts().all(paths::is_lasting)
                && (!is_internal || is_plain_in_lit(command, pipeline.len() == 1))
        };
        !stops_early && pipeline.iter().all(is_plain)
    };
    let has_odd_redirection =
        tokens.iter().any(|(token, _)| matches!(token, Token::Operator(_, Some(0 | 1))));
    parsed.iter().all(is_plain_pipeline)
        && !line.contains("LIT_")
        && !if is_internal { has_odd_redirection } else { needs_bash(line, steps) }
}

fn is_plain_in_lit(command: &Command, is_alone: bool) -> bool {
    let (wrappers, words) = command.wrappers();
    let Some((name, arguments)) = words.split_first() else { return false };
    let has_only = |allowed: &[&str]| {
        arguments
            .iter()
            .all(|word| !word.starts_with('-') || word == "-" || allowed.contains(&word.as_str()))
    };
    let stands_bare =
        is_alone && wrappers.is_empty() && command.redirects.is_empty() && !arguments.is_empty();
    let has_env = wrappers.iter().any(|wrapper| matches!(wrapper, Wrapper::Variable(_)));
    match name.as_str() {
        "cat" | "diff" => has_only(&[]) && !has_env,
        "echo" => {
            has_only(&[])
                && wrappers.is_empty()
                && !arguments.iter().any(|word| word.contains('\\'))
        }
        "cd" | "export" => stands_bare && arguments.len() == 1 && has_only(&[]),
        "mkdir" => stands_bare && has_only(&["-p"]),
        "rm" => stands_bare && has_only(&["-f", "-r", "-rf", "-fr"]),
        name => !LIT_WORDS.split(' ').any(|own| own == name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit::shell::parse;

    #[test]
    fn only_a_few_forms_are_run_without_lit() {
        let is_native = |line: &str| is_sure(line, &parse(line), true);
        for line in
            ["not llc %s 2>&1 | FileCheck %s", "rm -rf %t && mkdir -p %t && cd %t", "/bin/cat -n"]
        {
            assert!(is_native(line), "{line}");
        }
        for line in [
            "cat -n a",
            "diff -u a b",
            "env A=1 echo",
            "echo -n a > %t",
            "a | rm b",
            "ulimit -s 1",
            "a %{readfile:%t}",
            "a %{s:stem}",
            "a %T/b",
            "a | head -1",
            "a 1> b",
        ] {
            assert!(!is_native(line), "{line}");
        }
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
