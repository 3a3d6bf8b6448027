//! `recheck cache`.

use clap::{Args, Subcommand};
use indicatif::BinaryBytes;

use super::flags::Global;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::output::{Format, console};

/// The version of the JSON that this command prints.
const JSON_VERSION: u32 = 1;

#[derive(Args)]
pub struct Cache {
    #[command(subcommand)]
    action: Action,
}

#[derive(Clone, Copy, Subcommand)]
enum Action {
    /// Show where the cache is, how much it holds, and its cap
    Stats,
    /// Remove every entry, and nothing else in the folder
    Clean,
}

impl Cache {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        let cache = global.cache().ok_or_else(|| {
            Diagnostic::error(Code::BadOption, "this user has no cache folder")
                .help("name one with --cache-dir")
                .fail()
        })?;
        let folder = cache.folder().display();
        let (command, usage) = match self.action {
            Action::Stats => ("cache stats", cache.usage()),
            Action::Clean => {
                let failed = |error| {
                    Diagnostic::error(Code::Io, format!("cannot empty {folder}: {error}")).fail()
                };
                ("cache clean", cache.clean().map_err(failed)?)
            }
        };
        let (entries, size, cap) =
            (usage.entries, BinaryBytes(usage.bytes), BinaryBytes(cache.cap()));
        let text = match (global.output_format, self.action) {
            (Format::Json, _) => serde_json::json!({
                "version": JSON_VERSION,
                "command": command,
                "folder": folder.to_string(),
                "entries": entries,
                "bytes": usage.bytes,
                "cap_bytes": cache.cap(),
            })
            .to_string(),
            (_, Action::Stats) => {
                format!("folder   {folder}\nentries  {entries}\nsize     {size}\ncap      {cap}")
            }
            (_, Action::Clean) => format!("removed {entries} entries ({size}) from {folder}"),
        };
        console::print(|out| writeln!(out, "{text}")).map(|()| 0)
    }
}
