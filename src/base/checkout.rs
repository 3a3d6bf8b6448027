//! The LLVM checkout that holds a test: its root, its release and its builds.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::release::Release;
use crate::base::text::take_while;

/// The files that set the major version, from LLVM 19 on and before it.
const VERSION_FILES: &[&str] =
    &["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt", "CMakeLists.txt"];

/// Whether this folder is the top of a git work tree.
pub fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The top of the git work tree that holds a folder. git reads the paths of a patch from there.
pub fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_repository(folder))
}

pub fn holds_llvm(folder: &Path) -> bool {
    ["llvm/test", "llvm/CMakeLists.txt"].iter().any(|part| folder.join(part).exists())
}

/// The nearest folder above that is a repository or holds LLVM's sources.
pub fn root_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_repository(folder) || holds_llvm(folder))
}

pub fn release_of(root: &Path) -> Option<Release> {
    VERSION_FILES.iter().find_map(|file| {
        let text = fs::read_to_string(root.join(file)).ok()?;
        let (_, rest) = text.split_once("set(LLVM_VERSION_MAJOR")?;
        take_while(rest.trim_start(), |c| c.is_ascii_digit()).0.parse().ok().map(Release::nearest)
    })
}

/// The `bin` folders of the builds in a checkout.
pub fn build_folders(root: &Path) -> Vec<PathBuf> {
    let parents = [root.to_owned(), root.join("llvm")];
    let mut folders: Vec<PathBuf> = (parents.iter().flat_map(fs::read_dir).flatten().flatten())
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"build"))
        .map(|entry| entry.path().join("bin"))
        .collect();
    folders.sort();
    folders
}
