//! Which variables an upstream tree can read.
//!
//! hip::device reads GPU_TARGETS and AMDGPU_TARGETS, and CMake's HIP language reads
//! CMAKE_HIP_ARCHITECTURES. Each ignores the other's without a word.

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

pub struct Upstream {
    /// The variables that the tree may read.
    pub readable: BTreeSet<&'static str>,
    pub compiles_hip: bool,
    /// Its CMake files and the patches, without comments.
    code: String,
}

impl Upstream {
    pub fn reads(&self, name: &str) -> bool {
        self.readable.contains(name) || has_word(&self.code, name)
    }
}

/// Whether the toolchain, or one of the tree's build files, may read this variable from its environment.
pub fn may_read_variable(tree: &Path, name: &str) -> bool {
    let is_for_toolchain = name.ends_with("FLAGS")
        || ["DEB_", "HIP", "HCC_", "ROCM_TARGET_ARCH_FIXED"]
            .iter()
            .any(|start| name.starts_with(start));
    if is_for_toolchain {
        return true;
    }
    let tree = Path::new(".").join(tree);
    let is_visible = |entry: &DirEntry| is_upstream(entry) || entry.file_name() == "debian";
    for entry in WalkDir::new(&tree)
        .into_iter()
        .filter_entry(is_visible)
        .flatten()
    {
        let in_debian = entry.path().starts_with(tree.join("debian"));
        let may_build = is_cmake(&entry)
            || is_build_script(&entry)
            || in_debian && entry.file_name() != "rules";
        if !may_build || !entry.file_type().is_file() {
            continue;
        }
        let text = read_text(entry.path(), 16 * MIB).unwrap_or_default();
        let is_read = if is_cmake(&entry) {
            text.contains(&format!("ENV{{{name}}}"))
        } else {
            has_word(&text, name)
        };
        if is_read {
            return true;
        }
    }
    false
}

fn is_build_script(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
    let endings = [
        ".mk", ".am", ".ac", ".in", ".m4", ".py", ".sh", ".bzl", ".build", ".toml", ".rs", ".pl",
    ];
    name.contains("makefile")
        || name == "configure"
        || endings.iter().any(|end| name.ends_with(end))
}

/// `None` if the tree's CMake files show neither style.
pub fn survey(tree: &Path) -> Option<Upstream> {
    let tree = &Path::new(".").join(tree);
    let mut readable = BTreeSet::new();
    let (mut has_style, mut compiles_hip, mut all) = (false, false, String::new());
    // Patches may not be applied yet, and may add a style or forward a variable.
    let patches = WalkDir::new(tree.join("debian/patches"))
        .into_iter()
        .flatten();
    let upstream = WalkDir::new(tree)
        .into_iter()
        .filter_entry(is_upstream)
        .flatten();
    for entry in upstream
        .filter(is_cmake)
        .chain(patches)
        .filter(|e| e.file_type().is_file())
    {
        let text = read_text(entry.path(), 16 * MIB).ok()?;
        let code: Vec<&str> = text
            .lines()
            .filter_map(|line| line.split('#').next())
            .collect();
        let code = code.join("\n");

        let languages = language_arguments(&code);
        let uses_device = HIP_DEVICE.iter().any(|target| code.contains(target));
        let uses_language = languages.iter().any(|arguments| has_word(arguments, "HIP"));
        has_style |= is_cmake(&entry) && (uses_device || uses_language);
        compiles_hip |= is_cmake(&entry) && (code.contains(HIP_DEVICE[0]) || uses_language);
        all.extend([&code, "\n"]);
        if uses_device {
            readable.extend([GPU_TARGETS, AMDGPU_TARGETS]);
        }
        if uses_language || languages.iter().any(|arguments| arguments.contains("${")) {
            readable.insert(CMAKE_HIP_ARCHITECTURES);
        }
        // Some projects forward one variable to another.
        readable.extend(
            CMAKE_VARIABLES
                .into_iter()
                .filter(|name| has_word(&code, name)),
        );
    }
    has_style.then_some(Upstream {
        readable,
        compiles_hip,
        code: all,
    })
}

fn is_upstream(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_build_folder =
        || entry.file_type().is_dir() && entry.path().join("CMakeCache.txt").exists();
    entry.depth() == 0 || !(name.starts_with('.') || name == "debian" || is_build_folder())
}

fn is_cmake(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name == "CMakeLists.txt" || name.ends_with(".cmake")
}

/// The parts of each `enable_language()` and `project()` that name languages.
fn language_arguments(code: &str) -> Vec<&str> {
    let commands = code.split(')').filter_map(|command| {
        let (before, arguments) = command.split_once('(')?;
        let name = before.trim_end().rsplit(|c| !is_word(c)).next()?;
        match name.to_ascii_lowercase().as_str() {
            "enable_language" => Some(arguments),
            "project" => {
                // The short form is `project(name languages...)`.
                let short = || {
                    arguments
                        .trim_start()
                        .split_once(char::is_whitespace)
                        .filter(|_| !has_word(arguments, "VERSION"))
                };
                Some(arguments.split_once("LANGUAGES").or_else(short)?.1)
            }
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
