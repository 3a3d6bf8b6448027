//! `recheck completions` and `recheck man`, both made from the definition of the flags.

use std::io::{self, Write};

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, help};
use crate::base::diagnostic::Halt;
use crate::output::console;

const EXAMPLES: &str = "\
Examples:
  recheck completions bash > ~/.local/share/bash-completion/completions/recheck
  recheck completions zsh > ~/.zfunc/_recheck
  recheck completions fish > ~/.config/fish/completions/recheck.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell to write them for
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result<u8, Halt> {
        // `update` may be left out, so its flags and paths are offered at the top too.
        let mut cli = Cli::command();
        let update = cli.find_subcommand("update").cloned().unwrap_or_default();
        let flags = update.get_arguments().filter(|flag| flag.get_id() != "version");
        cli = cli.args(flags).groups(update.get_groups());
        // Into memory first, since the generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "recheck", &mut script);
        console::print(|out| out.write_all(&script)).map(|()| 0)
    }
}

/// Prints one page that covers every command.
pub fn man() -> Result<u8, Halt> {
    console::print(|out| {
        let cli = help::with_details(Cli::command()).disable_help_subcommand(true);
        let top = page_of(&cli);
        top.render_title(out)?;
        top.render_name_section(out)?;
        top.render_synopsis_section(out)?;
        write_verbatim(out, &cli)?;
        top.render_options_section(out)?;
        cli.get_subcommands().try_for_each(|command| write_command(out, "recheck", command))
    })
    .map(|()| 0)
}

/// A flag that only `--help` shows would lose its text in the page.
fn page_of(command: &Command) -> Man {
    Man::new(command.clone().mut_args(|flag| flag.hide_short_help(false)))
}

fn write_command(out: &mut dyn Write, parent: &str, command: &Command) -> io::Result<()> {
    let name = format!("{parent} {}", command.get_name());
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    writeln!(out, ".SH \"{}\"\n{}.", name.to_uppercase(), escape(&about))?;
    write_verbatim(out, command)?;
    if command.get_arguments().next().is_some() {
        let mut options = Vec::new();
        page_of(&command.clone().disable_help_flag(true)).render_options_section(&mut options)?;
        out.write_all(String::from_utf8_lossy(&options).replace("\n.SH ", "\n.SS ").as_bytes())?;
    }
    command.get_subcommands().try_for_each(|inner| write_command(out, &name, inner))
}

/// The examples, whose columns must stay as they are.
fn write_verbatim(out: &mut dyn Write, command: &Command) -> io::Result<()> {
    let Some(text) = command.get_after_long_help().or(command.get_after_help()) else {
        return Ok(());
    };
    writeln!(out, ".PP\n.nf\n{}\n.fi", escape(&text.to_string()))
}

fn escape(text: &str) -> String {
    let escaped = text.replace('\\', r"\e").replace('-', r"\-");
    escaped.lines().map(|line| format!(r"\&{line}")).collect::<Vec<_>>().join("\n")
}
