//! Recognises per-GPU files by their paths, and groups those files into sets.
//!
//! A path is that of a per-GPU file if one of its components has a processor in its name, or is a
//! directory for a family. All such files under the same parent directory form one set. For
//! example, lib/k-gfx900.co and lib/gfx1030/k.co are both in the set of lib/.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::built_files::BuiltFiles;
use super::tensile_files::{KERNELS, LAZY_CATALOG};
use crate::checks::container::Member;
use crate::checks::paths::without_member;
use crate::checks::targets::{Image, of_family};
use crate::targets::{Target, TargetList};

/// The name prefixes of the two files that a library opens first for a GPU. Without those files,
/// the library cannot use the GPU's other files.
const ENTRY_FILES: [&str; 2] = [LAZY_CATALOG, KERNELS];

/// The GPUs that a file is for, according to its path.
pub enum PathTargets<'a> {
    Processors(TargetList),
    /// A directory such as gfx11 or gfx110X, and the members of that family.
    Family(&'a str, TargetList),
}

/// The per-GPU files under one directory.
#[derive(Default)]
pub struct Set<'a> {
    /// The files that have GPU code or may have some, including the default variants (see `group`).
    pub files: Vec<&'a Member>,
    /// For each prefix in `ENTRY_FILES` that occurs in the set, the targets that have a usable file
    /// with that prefix.
    pub entry_files: BTreeMap<&'static str, Vec<Target>>,
    pub is_kernel_directory: bool,
    /// For each directory that is named after a family, the GPU code in that directory.
    pub family_images: HashMap<&'a str, IndexSet<Image>>,
    /// The directories that are named after processors, with the libraries in each.
    subdirectories: IndexMap<&'a str, IndexSet<&'a str>>,
}

/// A container's files with GPU code, divided into the sets of per-GPU files and the ordinary
/// files.
pub struct Grouped<'a> {
    /// The key is the set's directory, which is empty or ends with its separator.
    pub sets: IndexMap<&'a str, Set<'a>>,
    pub general: Vec<&'a Member>,
}

/// The path of a per-GPU file, split at the first component that has a processor or a family in its
/// name. lib/gfx1030/sub/libc.a has the directory `lib/`, the name `gfx1030` and the rest
/// `sub/libc.a`.
struct PerGpuPath<'a> {
    directory: &'a str,
    name: &'a str,
    /// This is `None` if `name` is the file itself.
    rest: Option<&'a str>,
}

pub fn group(container: &BuiltFiles) -> Grouped<'_> {
    let mut sets: IndexMap<&str, Set> = IndexMap::new();
    let mut in_subdirectories = HashSet::new();
    // A link that leads to a usable file is among the members too, because `links` has added it
    // there.
    let usable = container
        .members
        .iter()
        .map(|file| (&file.inner_path, true));
    let others = container
        .other_files
        .iter()
        .chain(container.links.iter().map(|link| &link.inner_path));
    for (path, is_usable) in usable.chain(others.map(|path| (path, false))) {
        if let Some(parts) = PerGpuPath::new(path) {
            sets.entry(parts.directory)
                .or_default()
                .record_path(&parts, is_usable || path.ends_with(".yaml"));
            in_subdirectories.extend(parts.rest.map(|rest| (parts.directory, rest)));
        }
    }

    let mut general = Vec::new();
    for file in container.files() {
        let path = without_member(&file.inner_path);
        // lib/libc.a is the default variant of lib/gfx1030/libc.a, and belongs to the same set.
        let as_default_variant = || {
            let mut splits = name_starts(path).map(|start| path.split_at(start));
            splits
                .find(|split| in_subdirectories.contains(split))
                .map(|(directory, _)| directory)
        };
        match PerGpuPath::new(&file.inner_path)
            .map(|parts| parts.directory)
            .or_else(as_default_variant)
        {
            Some(directory) => sets.entry(directory).or_default().add(file),
            None => general.push(file),
        }
    }
    for directory in container.opened_directories() {
        let set = sets.entry(&directory.path).or_default();
        set.entry_files.entry(KERNELS).or_default();
        set.is_kernel_directory = true;
    }
    for file in container.added_files() {
        if let Some(parts) = PerGpuPath::new(&file.inner_path)
            && let Some(set) = sets.get_mut(parts.directory)
        {
            set.record_path(&parts, true);
            set.files.extend(file.parsed.is_none().then_some(file));
        }
    }
    Grouped { sets, general }
}

impl<'a> Set<'a> {
    fn add(&mut self, file: &'a Member) {
        self.files.push(file);
        if let Some(PathTargets::Family(directory, _)) = path_targets(&file.inner_path) {
            self.family_images
                .entry(directory)
                .or_default()
                .extend(file.code.images().cloned());
        }
    }

    /// Records what the path of one file shows about the set. `is_usable` is false for a file that
    /// has neither GPU code nor a table in it, such as an empty file.
    fn record_path(&mut self, parts: &PerGpuPath<'a>, is_usable: bool) {
        let file_name = parts
            .rest
            .map_or(parts.name, |rest| rest.rsplit('/').next().unwrap_or(rest));
        if let Some(prefix) = ENTRY_FILES
            .into_iter()
            .find(|prefix| file_name.starts_with(prefix))
        {
            let named = processors_in(file_name);
            let with_xnack = |target: &Target| target.with_features(None, xnack_in(file_name));
            let targets = self.entry_files.entry(prefix).or_default();
            if is_usable && (prefix != KERNELS || file_name.ends_with(".hsaco")) {
                targets.extend(named.iter().map(with_xnack));
            }
        }
        self.is_kernel_directory |= file_name.starts_with("TensileLibrary");
        if let Some(rest) = parts.rest
            && !processors_in(parts.name).is_empty()
        {
            let libraries = self.subdirectories.entry(parts.name).or_default();
            libraries.extend(is_library(file_name).then_some(rest));
        }
    }

    /// Returns each subdirectory that lacks a library which at least two other subdirectories have,
    /// together with the absent libraries.
    pub fn absent_libraries(&self) -> Vec<(&'a str, Vec<&'a str>)> {
        let mut directory_counts: IndexMap<&str, usize> = IndexMap::new();
        for library in self.subdirectories.values().flatten() {
            *directory_counts.entry(library).or_default() += 1;
        }
        directory_counts.retain(|_, count| *count >= 2);
        let absent = self.subdirectories.iter().map(|(name, present)| {
            let absent = directory_counts
                .keys()
                .filter(|library| !present.contains(*library));
            (*name, absent.copied().collect::<Vec<_>>())
        });
        absent
            .filter(|(_, libraries)| !libraries.is_empty())
            .collect()
    }
}

impl<'a> PerGpuPath<'a> {
    fn new(path: &'a str) -> Option<Self> {
        // This quick test rules out nearly every path.
        if !path.contains("gfx") && !path.contains("GFX") {
            return None;
        }
        let (start, name) = name_starts(path).find_map(|start| {
            let name = path[start..].split(['/', ':']).next()?;
            let is_directory = path[start + name.len()..].starts_with('/');
            (!processors_in(name).is_empty() || is_directory && !family_in(name).is_empty())
                .then_some((start, name))
        })?;
        let rest = path[start + name.len()..]
            .strip_prefix('/')
            .map(without_member);
        Some(Self {
            directory: &path[..start],
            name,
            rest,
        })
    }
}

/// Returns the directory of the set to which a file belongs, or `None` if the file is not a per-GPU
/// file.
pub fn set_directory(path: &str) -> Option<&str> {
    Some(PerGpuPath::new(path)?.directory)
}

/// True if `path` would be that of a per-GPU file, or of a directory of such files.
pub fn is_per_gpu_path(path: &str) -> bool {
    PerGpuPath::new(&format!("{path}/")).is_some()
}

/// Returns the GPUs that a file is for. The last component with a processor in its name decides. If
/// there is no such component, a directory for a family decides.
pub fn path_targets(path: &str) -> Option<PathTargets<'_>> {
    match path
        .rsplit(['/', ':'])
        .map(processors_in)
        .find(|named| !named.is_empty())
    {
        Some(named) => Some(PathTargets::Processors(named)),
        None => PerGpuPath::new(path)
            .map(|parts| PathTargets::Family(parts.name, family_in(parts.name))),
    }
}

fn family_in(name: &str) -> TargetList {
    let name = name.to_ascii_lowercase();
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .flat_map(of_family)
        .collect()
}

/// Returns the offset at which each component of a path starts. A colon separates an archive from
/// the path inside that archive.
fn name_starts(path: &str) -> impl Iterator<Item = usize> {
    [0].into_iter()
        .chain(path.match_indices(['/', ':']).map(|(at, _)| at + 1))
}

fn is_library(name: &str) -> bool {
    name.starts_with("lib")
        && (name.ends_with(".a") || name.ends_with(".so") || name.contains(".so."))
}

/// Returns the state of xnack in a name such as `Kernels.so-000-gfx90a-xnack+.hsaco`.
pub fn xnack_in(name: &str) -> Option<bool> {
    Some(name.split_once("-xnack")?.1.starts_with('+'))
}

/// Turns gfx1250v0 into gfx1250. hipBLASLt has such a directory for an early revision of a
/// processor.
fn without_revision(name: &str) -> &str {
    let without_number = name.trim_end_matches(|c: char| c.is_ascii_digit());
    without_number.strip_suffix('v').unwrap_or(name)
}

/// Returns an image for each processor in a path.
pub fn images_from_path(path: &str) -> Vec<Image> {
    Vec::from_iter(processors_in(path).iter().cloned().map(Image::Object))
}

/// Returns the processors and generic targets whose names occur in a path.
pub fn processors_in(path: &str) -> TargetList {
    let path = path.to_ascii_lowercase();
    let longest_name_at = |(start, _)| {
        let rest: &str = &path[start..];
        let word_ends = rest
            .match_indices(|c: char| !c.is_ascii_alphanumeric())
            .map(|(end, _)| end);
        // No target has more than three words, as `gfx10-3-generic` has.
        let ends = word_ends.chain([rest.len()]).take(3);
        ends.filter_map(|end| without_revision(&rest[..end]).parse::<Target>().ok())
            .last()
    };
    path.match_indices("gfx")
        .filter_map(longest_name_at)
        .collect()
}
