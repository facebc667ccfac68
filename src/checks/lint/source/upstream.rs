//! Finds out which variables for targets upstream's CMake files can read.
//!
//! The CMake target hip::device reads GPU_TARGETS and AMDGPU_TARGETS. CMake's HIP language reads
//! CMAKE_HIP_ARCHITECTURES. Each of the two silently ignores the variables of the other.

use std::collections::BTreeSet;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::checks::targets::CMAKE_VARIABLES;
use crate::input::{MIB, read_text};
use crate::targets::{AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES, GPU_TARGETS};

/// hip::device, and the header libraries whose CMake targets bring it in.
const HIP_DEVICE: [&str; 4] = [
    "hip::device",
    "roc::rocprim",
    "roc::rocthrust",
    "hip::hipcub",
];

#[derive(Debug, Default)]
pub struct Upstream {
    /// The variables that the tree may read.
    pub readable: BTreeSet<&'static str>,
    /// True if the CMake files use hip::device, a library that brings it in, or the HIP language.
    /// Only then is it known which variables matter.
    pub uses_hip: bool,
    pub compiles_hip: bool,
    pub has_cmake_files: bool,
    /// False if the tree has only its debian directory, as a checkout of the packaging may.
    pub has_files: bool,
    /// The text of upstream's CMake files and of Debian's patches, without comments.
    code: String,
}

impl Upstream {
    pub fn survey(tree: &Path) -> Self {
        let tree = &Path::new(".").join(tree);
        let upstream = WalkDir::new(tree).into_iter().filter_entry(is_upstream);
        let mut has_files = false;
        let upstream = upstream
            .flatten()
            .inspect(|entry| has_files |= entry.file_type().is_file());
        // The patches may not be applied yet, and a patch can make upstream read another variable.
        let patches = WalkDir::new(tree.join("debian/patches")).into_iter();
        let mut found = Self::default();
        for entry in upstream.filter(is_cmake).chain(patches.flatten()) {
            let text = read_text(entry.path(), 16 * MIB).unwrap_or_default();
            let lines = text.lines().filter_map(|line| line.split('#').next());
            found.add(&Vec::from_iter(lines).join("\n"), is_cmake(&entry));
        }
        Self { has_files, ..found }
    }

    fn add(&mut self, code: &str, is_cmake: bool) {
        let languages = language_arguments(code);
        let uses_device = HIP_DEVICE.iter().any(|target| code.contains(target));
        let uses_language = languages.iter().any(|arguments| has_word(arguments, "HIP"));
        self.has_cmake_files |= is_cmake;
        self.uses_hip |= is_cmake && (uses_device || uses_language);
        self.compiles_hip |= is_cmake && (code.contains(HIP_DEVICE[0]) || uses_language);
        self.code.extend([code, "\n"]);
        if uses_device {
            self.readable.extend([GPU_TARGETS, AMDGPU_TARGETS]);
        }
        if uses_language || languages.iter().any(|arguments| arguments.contains("${")) {
            self.readable.insert(CMAKE_HIP_ARCHITECTURES);
        }
        // Some projects forward one variable to another.
        let named = CMAKE_VARIABLES
            .into_iter()
            .filter(|name| has_word(code, name));
        self.readable.extend(named);
    }

    pub fn reads(&self, name: &str) -> bool {
        self.readable.contains(name) || has_word(&self.code, name)
    }
}

fn is_upstream(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_build_directory =
        || entry.file_type().is_dir() && entry.path().join("CMakeCache.txt").exists();
    entry.depth() == 0 || !(name.starts_with('.') || name == "debian" || is_build_directory())
}

fn is_cmake(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name == "CMakeLists.txt" || name.ends_with(".cmake")
}

/// Returns the arguments of each `enable_language()` and `project()` that list languages.
fn language_arguments(code: &str) -> Vec<&str> {
    let commands = code.split(')').filter_map(|command| {
        let (before, arguments) = command.split_once('(')?;
        let name = before.trim_end().rsplit(|c| !is_word(c)).next()?;
        match name.to_ascii_lowercase().as_str() {
            "enable_language" => Some(arguments),
            "project" => match arguments.split_once("LANGUAGES") {
                Some((_, languages)) => Some(languages),
                None if has_word(arguments, "VERSION") => None,
                // The short form is `project(name languages...)`.
                None => Some(arguments.trim_start().split_once(char::is_whitespace)?.1),
            },
            _ => None,
        }
    });
    commands.collect()
}

fn has_word(text: &str, word: &str) -> bool {
    text.contains(word) && text.split(|c| !is_word(c)).any(|found| found == word)
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
