//! Whether a program's forks are as good as new processes, as far as its files tell.

use std::fs::File;
use std::path::PathBuf;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, ReadCache};

use super::protocol::can_stop_at;
use crate::base::platform::Stamp;
use crate::exec::Executable;
use crate::exec::identity::{does_its_own_work, link_stamp};
use crate::exec::launcher::Launch;

/// What the symbols of a sanitizer's runtime start with.
const SANITIZERS: &[&str] =
    &["__asan_", "__hwasan_", "__lsan_", "__msan_", "__tsan_", "__ubsan_", "__sanitizer_"];
/// Of a build that writes a profile under its process id.
const PROFILE_SECTION: &str = "__llvm_prf_cnts";
/// These do the same for every command until they call LLVM's parser of options, and that takes long.
const SLOW_TO_PARSE: &[&str] = &["llc", "opt"];

pub struct Tool {
    /// The program and its libraries, from before any server loaded them.
    files: Vec<(PathBuf, Option<Stamp>)>,
    pub stops_at_parser: bool,
}

impl Tool {
    /// The error says why the program is not forked.
    pub fn of(launch: &Launch) -> Result<Self, &'static str> {
        let is_special = |name: &[u8]| name.starts_with(b"LD_") && name != b"LD_LIBRARY_PATH";
        if launch.variables.keys().any(|name| is_special(name.as_encoded_bytes())) {
            return Err("a variable changes how it is loaded");
        }
        let (path, unknown) = (&launch.program, "it is a script, or cannot be read");
        let own_stamp = link_stamp(path);
        let program = Executable::new(path.clone(), &launch.variables);
        let libraries = program.libraries().ok_or(unknown)?;
        if !libraries.iter().any(|library| library.ends_with("libc.so.6")) {
            return Err("it does not load glibc");
        }
        if does_its_own_work(path, true) != Some(true) {
            return Err("it may only start another program");
        }
        let data = ReadCache::new(File::open(path).map_err(|_| unknown)?);
        let elf = ElfFile64::<Endianness, _>::parse(&data).map_err(|_| unknown)?;
        let mut symbols = elf.dynamic_symbols().filter_map(|symbol| symbol.name().ok());
        let is_sanitizers = |name: &str| SANITIZERS.iter().any(|start| name.starts_with(start));
        if symbols.any(is_sanitizers) || elf.section_by_name(PROFILE_SECTION).is_some() {
            return Err("it is sanitized or instrumented");
        }
        let mut imports = elf.dynamic_symbols().filter(ObjectSymbol::is_undefined);
        let stops_at_parser = SLOW_TO_PARSE.iter().any(|name| path.ends_with(name))
            && imports.any(|symbol| symbol.name().is_ok_and(can_stop_at));
        let stamped = libraries.into_iter().map(|file| (file.clone(), link_stamp(&file)));
        Ok(Self { files: stamped.chain([(path.clone(), own_stamp)]).collect(), stops_at_parser })
    }

    pub fn is_relinked(&self) -> bool {
        self.files.iter().any(|(file, stamp)| link_stamp(file) != *stamp)
    }
}
