//! Files that are each for one GPU, and the sets that they form. This goes by paths alone.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::built_files::BuiltFiles;
use super::tensile_files::{KERNELS, LAZY_CATALOG};
use crate::checks::container::Member;
use crate::checks::paths::without_member;
use crate::checks::targets::{Image, of_family};
use crate::targets::{Target, TargetList};

/// A library opens these two files first, so a GPU that lacks them cannot use its other files.
const ENTRY_FILES: [&str; 2] = [LAZY_CATALOG, KERNELS];

/// What a path says that its file is for.
pub enum Named<'a> {
    Processors(TargetList),
    /// A directory such as gfx11 or gfx110X, and the members of that family.
    Family(&'a str, TargetList),
}

/// The files below one directory whose paths name processors or families.
#[derive(Default)]
pub struct Set<'a> {
    /// Those that hold device code or may, with the default variants.
    pub files: Vec<&'a Member>,
    /// For each of `ENTRY_FILES` that the set has, the targets that have a usable one.
    pub entry_files: BTreeMap<&'static str, Vec<Target>>,
    pub is_tensiles: bool,
    /// For each directory that is named for a family, the code in it.
    pub family_images: HashMap<&'a str, IndexSet<Image>>,
    /// The directories that are named for processors, with the libraries in each.
    subdirectories: IndexMap<&'a str, IndexSet<&'a str>>,
}

/// A container's files that hold device code, by whether they belong to a set.
pub struct Grouped<'a> {
    /// By their directory, which ends with its separator or is empty.
    pub sets: IndexMap<&'a str, Set<'a>>,
    pub general: Vec<&'a Member>,
}

/// A path, cut at the first name that names a processor or a family.
struct Cut<'a> {
    directory: &'a str,
    name: &'a str,
    /// The path below `name`, if that is a directory.
    below: Option<&'a str>,
}

pub fn group(container: &BuiltFiles) -> Grouped<'_> {
    let mut sets: IndexMap<&str, Set> = IndexMap::new();
    let mut in_subdirectories = HashSet::new();
    // A link is among the files too, if it leads to one.
    let usable = container
        .members
        .iter()
        .map(|file| (&file.inner_path, true));
    let others = container
        .other_files
        .iter()
        .chain(container.links.iter().map(|link| &link.inner_path));
    for (path, is_usable) in usable.chain(others.map(|path| (path, false))) {
        if let Some(cut) = Cut::new(path) {
            sets.entry(cut.directory)
                .or_default()
                .note_names(&cut, is_usable || path.ends_with(".yaml"));
            in_subdirectories.extend(cut.below.map(|below| (cut.directory, below)));
        }
    }

    let mut general = Vec::new();
    for file in container.files() {
        let path = without_member(&file.inner_path);
        // lib/libc.a is the default variant of lib/gfx1030/libc.a, and belongs to its set.
        let as_default_variant = || {
            let mut splits = name_starts(path).map(|start| path.split_at(start));
            splits
                .find(|split| in_subdirectories.contains(split))
                .map(|(directory, _)| directory)
        };
        match Cut::new(&file.inner_path)
            .map(|cut| cut.directory)
            .or_else(as_default_variant)
        {
            Some(directory) => sets.entry(directory).or_default().add(file),
            None => general.push(file),
        }
    }
    for directory in container.opened_directories() {
        let set = sets.entry(&directory.path).or_default();
        set.entry_files.entry(KERNELS).or_default();
        set.is_tensiles = true;
    }
    for file in container.added_files() {
        if let Some(cut) = Cut::new(&file.inner_path)
            && let Some(set) = sets.get_mut(cut.directory)
        {
            set.note_names(&cut, true);
            set.files.extend(file.parsed.is_none().then_some(file));
        }
    }
    Grouped { sets, general }
}

impl<'a> Set<'a> {
    fn add(&mut self, file: &'a Member) {
        self.files.push(file);
        if let Some(Named::Family(directory, _)) = named_by(&file.inner_path) {
            self.family_images
                .entry(directory)
                .or_default()
                .extend(file.code.images().cloned());
        }
    }

    fn note_names(&mut self, cut: &Cut<'a>, is_usable: bool) {
        let file_name = cut
            .below
            .map_or(cut.name, |below| below.rsplit('/').next().unwrap_or(below));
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
        self.is_tensiles |= file_name.starts_with("TensileLibrary");
        if let Some(below) = cut.below
            && !processors_in(cut.name).is_empty()
        {
            let libraries = self.subdirectories.entry(cut.name).or_default();
            libraries.extend(is_library(file_name).then_some(below));
        }
    }

    /// Each subdirectory that lacks libraries that two others have, and those libraries.
    pub fn absent_libraries(&self) -> Vec<(&'a str, Vec<&'a str>)> {
        let mut holders: IndexMap<&str, usize> = IndexMap::new();
        for library in self.subdirectories.values().flatten() {
            *holders.entry(library).or_default() += 1;
        }
        holders.retain(|_, count| *count >= 2);
        let absent = self.subdirectories.iter().map(|(name, present)| {
            let absent = holders.keys().filter(|library| !present.contains(*library));
            (*name, absent.copied().collect::<Vec<_>>())
        });
        absent
            .filter(|(_, libraries)| !libraries.is_empty())
            .collect()
    }
}

impl<'a> Cut<'a> {
    fn new(path: &'a str) -> Option<Self> {
        // Nearly every path ends here.
        if !path.contains("gfx") && !path.contains("GFX") {
            return None;
        }
        let (start, name) = name_starts(path).find_map(|start| {
            let name = path[start..].split(['/', ':']).next()?;
            let is_directory = path[start + name.len()..].starts_with('/');
            (!processors_in(name).is_empty() || is_directory && !family_in(name).is_empty())
                .then_some((start, name))
        })?;
        let below = path[start + name.len()..]
            .strip_prefix('/')
            .map(without_member);
        Some(Self {
            directory: &path[..start],
            name,
            below,
        })
    }
}

/// The directory of the set to which a file belongs, if its path names a GPU.
pub fn set_directory(path: &str) -> Option<&str> {
    Some(Cut::new(path)?.directory)
}

pub fn names_gpu(path: &str) -> bool {
    Cut::new(&format!("{path}/")).is_some()
}

/// The last name in a path that has processors decides. Without one, a directory may name a family.
pub fn named_by(path: &str) -> Option<Named<'_>> {
    match path
        .rsplit(['/', ':'])
        .map(processors_in)
        .find(|named| !named.is_empty())
    {
        Some(named) => Some(Named::Processors(named)),
        None => Cut::new(path).map(|cut| Named::Family(cut.name, family_in(cut.name))),
    }
}

fn family_in(name: &str) -> TargetList {
    let name = name.to_ascii_lowercase();
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .flat_map(of_family)
        .collect()
}

/// Where each name in a path starts. A colon leads into an archive.
fn name_starts(path: &str) -> impl Iterator<Item = usize> {
    [0].into_iter()
        .chain(path.match_indices(['/', ':']).map(|(at, _)| at + 1))
}

fn is_library(name: &str) -> bool {
    name.starts_with("lib")
        && (name.ends_with(".a") || name.ends_with(".so") || name.contains(".so."))
}

/// As in `Kernels.so-000-gfx90a-xnack+.hsaco`.
pub fn xnack_in(name: &str) -> Option<bool> {
    Some(name.split_once("-xnack")?.1.starts_with('+'))
}

/// hipBLASLt has a directory such as gfx1250v0 for an early revision of a processor.
fn without_revision(name: &str) -> &str {
    let without_number = name.trim_end_matches(|c: char| c.is_ascii_digit());
    without_number.strip_suffix('v').unwrap_or(name)
}

/// The code that a file counts as having, by its path alone.
pub fn images_named_by(path: &str) -> Vec<Image> {
    Vec::from_iter(processors_in(path).iter().cloned().map(Image::Object))
}

/// The processors that a path names.
pub fn processors_in(path: &str) -> TargetList {
    let path = path.to_ascii_lowercase();
    let longest_name_at = |(start, _)| {
        let rest: &str = &path[start..];
        let word_ends = rest
            .match_indices(|c: char| !c.is_ascii_alphanumeric())
            .map(|(end, _)| end);
        // `gfx10-3-generic` has the most words.
        let ends = word_ends.chain([rest.len()]).take(3);
        ends.filter_map(|end| without_revision(&rest[..end]).parse::<Target>().ok())
            .last()
    };
    path.match_indices("gfx")
        .filter_map(longest_name_at)
        .collect()
}
