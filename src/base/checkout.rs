//! The LLVM checkout that holds a test: its root, its release and its builds.

use std::fs;
use std::path::{Path, PathBuf};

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

/// The major version of the LLVM whose sources are here.
pub fn major_version_of(root: &Path) -> Option<u32> {
    VERSION_FILES.iter().find_map(|file| {
        let text = fs::read_to_string(root.join(file)).ok()?;
        let (_, rest) = text.split_once("set(LLVM_VERSION_MAJOR")?;
        take_while(rest.trim_start(), |c| c.is_ascii_digit()).0.parse().ok()
    })
}

fn below(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn is_called(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// The build folders in a checkout.
pub fn builds(root: &Path) -> Vec<PathBuf> {
    let mut builds = [below(root), below(&root.join("llvm"))].concat();
    builds.retain(|folder| is_called(folder, "build") || folder.join("CMakeCache.txt").exists());
    builds
}

/// The `bin` folders of those. A multi-config build has one for each configuration, and some people
/// keep several builds in one folder.
pub fn build_folders(root: &Path) -> Vec<PathBuf> {
    let bins = |build: &PathBuf| match build.join("bin/llc").exists() {
        true => vec![build.clone()],
        // `NATIVE` holds the tools with which a cross build is made.
        false => below(build)
            .into_iter()
            .filter(|f| !is_called(f, "NATIVE"))
            .chain([build.clone()])
            .collect(),
    };
    let mut folders: Vec<PathBuf> =
        builds(root).iter().flat_map(bins).map(|f| f.join("bin")).collect();
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    folders
}
