//! Makes `docs/reference.md` from the definition of the command line.

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
const START: &str = "\
<!-- Generated: INSTA_UPDATE=always cargo test --lib reference -->
# Reference

Exit status: 0 done or fresh, 1 stale or left for you to decide, 2 an error, 128+N signal N.
`recheck COMMAND --help` has examples and details, and says which of the groups of flags at the end of
this page it takes. A flag is described where it first appears.
";

fn name_of(flag: &Arg) -> String {
    let short = flag.get_short().map(|short| format!("-{short}"));
    let longs = flag.get_long_and_visible_aliases().into_iter().flatten();
    let names = Vec::from_iter(short.into_iter().chain(longs.map(|long| format!("--{long}"))));
    let values = flag.get_value_names().filter(|_| flag.get_action().takes_values());
    let values = Vec::from_iter(values.into_iter().flatten().map(|v| v.as_str())).join(" ");
    match flag.is_require_equals_set() {
        true => format!("{}[={values}]", names.join("/")),
        false => format!("{} {values}", names.join("/")).trim().to_owned(),
    }
}

fn entry(flag: &Arg) -> String {
    let mut text = format!("- `{}`: {}", name_of(flag), flag.get_help().unwrap_or_default());
    if flag.get_action().takes_values() {
        let choices = flag.get_possible_values();
        let choices = Vec::from_iter(choices.iter().map(|choice| choice.get_name())).join("|");
        let defaults = Vec::from_iter(flag.get_default_values().iter().flat_map(|d| d.to_str()));
        text.extend((!choices.is_empty()).then(|| format!(": `{choices}`")));
        text.extend((!defaults.is_empty()).then(|| format!(" (default: {})", defaults.join(","))));
    }
    text.extend(flag.get_env().map(|variable| format!(" [`{}`]", variable.display())));
    text + "\n"
}

/// `shared` gets the flags under a heading, each once.
fn describe(name: &str, command: &Command, page: &mut String, shared: &mut Vec<(String, String)>) {
    let mut repeated = Vec::new();
    *page += &format!("\n## {name}\n\n{}.\n\n", command.get_about().unwrap_or_default());
    for flag in command.get_arguments().filter(|flag| !flag.is_hide_set()) {
        let text = entry(flag);
        match flag.get_help_heading().map(|heading| (heading.to_owned(), text.clone())) {
            Some(row) => shared.extend((!shared.contains(&row)).then_some(row)),
            None if !page.contains(&text) => *page += &text,
            None => repeated.extend(flag.get_long().map(|long| format!("--{long}"))),
        }
    }
    page.extend((!repeated.is_empty()).then(|| format!("- Also `{}`\n", repeated.join("`, `"))));
    for inner in command.get_subcommands() {
        let name = format!("{name} {}", inner.get_name());
        describe(name.trim_start_matches("recheck "), inner, page, shared);
    }
}

#[test]
fn the_reference_is_current() {
    let (mut page, mut shared) = (START.to_owned(), Vec::new());
    let cli = Cli::command();
    shared
        .extend(cli.get_arguments().map(|f| (f.get_help_heading().unwrap().to_owned(), entry(f))));
    cli.get_subcommands().for_each(|c| describe(c.get_name(), c, &mut page, &mut shared));
    while let Some((heading, _)) = shared.first().cloned() {
        page += &format!("\n## {heading}\n\n");
        page.extend(shared.extract_if(.., |(own, _)| *own == heading).map(|(_, text)| text));
    }
    let page = page.replace("\n\n\n", "\n\n");
    if std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always") {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).unwrap() == page, "run what the page's first line says");
}
