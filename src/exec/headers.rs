//! The headers that clang's front end reads, which it is asked to list.

use std::path::{Path, PathBuf};

use crate::base::platform::{from_os, to_os};
use crate::base::text::decode;
use crate::lit::options;

const FOLDER_OPTIONS: &[&str] =
    &["I", "isystem", "iquote", "idirafter", "internal-isystem", "internal-externc-isystem"];

/// Whether an option's value is a folder to search for headers.
pub fn names_folder(option: &str) -> bool {
    FOLDER_OPTIONS.contains(&option)
}

/// Whether an argument makes clang read or write files that its list of headers leaves out.
pub fn finds_more(argument: &str) -> bool {
    const STARTS: &str = "-F -M -dependency -fimplicit-module -fmodule -fplugin -fpass-plugin \
        -fprebuilt -fprofile -ftest-coverage -coverage -ftime -fstack-usage -iframework -imacros \
        -include -iprefix -isysroot -ivfsoverlay -iwith -save-temps -stats -working-directory -analyze";
    // These put the source's change time or inode into their output, for a later command to test.
    const STAMPED: &str =
        "-emit-pch -emit-module -emit-reduced-module -emit-header -fopenmp-targets";
    STARTS.split_whitespace().chain(STAMPED.split(' ')).any(|start| argument.starts_with(start))
}

/// Whether a source asks about files or times in a way that the list would not show.
pub fn is_unlisted(source: &[u8]) -> bool {
    let words = ["__has_include", "__has_embed", "__DATE__", "__TIME", "#pragma clang module"];
    words.iter().any(|word| memchr::memmem::find(source, word.as_bytes()).is_some())
}

/// The arguments that make clang list its headers in this file.
pub fn listing_arguments(list: &Path) -> [String; 5] {
    ["-dependency-file", &from_os(list), "-MT", "_", "-sys-header-deps"].map(str::to_owned)
}

/// The files in such a list, and the places where a new header of the same name would hide one.
pub fn read_list(list: &[u8], arguments: &[String], test_folder: &Path) -> Option<Vec<PathBuf>> {
    let text = decode(list).replace("\\\n", " ");
    // Make's escapes, for a space or a `#` in a path, are not worth following.
    let names = text.strip_prefix("_:").filter(|names| !names.contains(['\\', '$']))?;
    let mut folders = vec![test_folder.to_owned()];
    for (index, argument) in arguments.iter().enumerate() {
        let separate = options::split(argument)
            .filter(|(option, _)| names_folder(option))
            .and(arguments.get(index + 1));
        let folder = separate.map(String::as_str).or(argument.strip_prefix("-I"));
        folders.extend(folder.map(|folder| PathBuf::from(to_os(folder))));
    }
    let mut files = Vec::new();
    for file in names.split_whitespace().map(|name| PathBuf::from(to_os(name))) {
        let name = folders.iter().skip(1).find_map(|folder| file.strip_prefix(folder).ok());
        files.extend(
            name.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))),
        );
        files.push(file);
    }
    Some(files)
}
