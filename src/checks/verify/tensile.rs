//! Checks that a kernel directory has every file that a library would open for a GPU.
//! `tensile_files` explains those files.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::built_files::{BuiltFiles, KernelDirectory};
use super::per_gpu::{processors_in, xnack_in};
use super::tensile_files::{
    DAMAGED, KERNELS, LAZY_CATALOG, PREFIX, is_catalog, is_mapping, is_table, table_stem,
};
use crate::checks::container::{KernelLoader, Member};
use crate::checks::device_code::MAPPING_PREFIX;
use crate::checks::paths::{directory_of, file_name, split_path};
use crate::checks::targets::{Image, outside};
use crate::targets::{Target, TargetList};

/// A reason why a GPU cannot use a kernel directory. The first text is the name of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Flaw {
    /// A catalog needs this file, which is absent or has no code for the GPU.
    Absent(String),
    /// The second text says what is wrong with the file.
    Damaged(String, String),
    /// This catalog lists the files of another GPU.
    Foreign(String),
    /// The library opens this mapping file, which is absent or damaged.
    NoMapping(String),
    NoCatalog,
    /// The library looks only in this subdirectory, but the GPU's catalog or Kernels.so file is
    /// elsewhere. The text is empty if the library looks in the kernel directory itself.
    Misplaced(String),
}

/// The files in a container's kernel directories. The keys are their paths without the extension.
pub struct TensileFiles<'a> {
    built: &'a BuiltFiles,
    tables: HashMap<&'a str, Table<'a>>,
    code: HashMap<&'a str, Vec<&'a Member>>,
    /// The paths of the Kernels.so files.
    kernels: Vec<&'a str>,
}

/// A catalog, a table or a mapping file.
#[derive(Clone, Copy)]
struct Table<'a> {
    name: &'a str,
    /// What `tensile_files::read` gave, or what is wrong with the file.
    contents: Result<&'a [String], &'a str>,
}

/// Says whether some files together have GPU code for a target.
type IsServed<'a> = &'a dyn Fn(&[&Member], &Target) -> bool;

impl<'a> TensileFiles<'a> {
    pub fn new(built: &'a BuiltFiles) -> Self {
        let mut files = Self {
            built,
            tables: HashMap::new(),
            code: HashMap::new(),
            kernels: Vec::new(),
        };
        for file in built.members.iter().chain(built.added_files()) {
            let (path, name) = (&*file.inner_path, file_name(&file.inner_path));
            if is_table(path) {
                let contents = match &file.parsed {
                    Some(parsed) => parsed.as_deref().map_err(String::as_str),
                    // The file is GPU code under a table's name.
                    None => Err(DAMAGED),
                };
                files
                    .tables
                    .extend(table_stem(path).map(|stem| (stem, Table { name, contents })));
            }
            if name.starts_with(KERNELS) {
                files.kernels.push(path);
            } else if name.starts_with(PREFIX) && file.parsed.is_none() {
                let stem = path.rsplit_once('.').map_or("", |(stem, _)| stem);
                let stem = stem
                    .strip_suffix("-xnack+")
                    .or(stem.strip_suffix("-xnack-"))
                    .unwrap_or(stem);
                files.code.entry(stem).or_default().push(file);
            }
        }
        files
    }

    /// Returns what keeps the GPUs of `target` from using the files under the directory `path`.
    pub fn flaws(&self, path: &str, target: &Target, is_served: IsServed) -> IndexSet<Flaw> {
        let Some(opened) = self.built.opened_directories().find(|it| it.path == path) else {
            let catalogs = self.catalogs(path, target);
            let has_code = self.code.keys().any(|stem| stem.starts_with(path));
            let no_catalog = catalogs.is_empty() && has_code && !self.has_other_catalog(path);
            let mut flaws = IndexSet::from_iter(no_catalog.then_some(Flaw::NoCatalog));
            flaws.extend(self.flaws_in_catalogs(path, &catalogs, target, is_served));
            return flaws;
        };
        let mut flaws = IndexSet::new();
        for (gpus, place) in places_for(opened, target) {
            let missing = opened.libraries.iter();
            flaws.extend(missing.filter_map(|it| self.missing_mapping(it, path, &place, &gpus)));

            let mut catalogs = self.catalogs(path, &gpus);
            let is_kernels = |file: &&&str| file.starts_with(path) && is_named_for(file, &gpus);
            let kernels = Vec::from_iter(self.kernels.iter().filter(is_kernels));
            let is_elsewhere = |files: &[&&str]| {
                !files.is_empty() && files.iter().all(|it| directory_of(it) != place)
            };
            if is_elsewhere(&kernels) || is_elsewhere(&Vec::from_iter(&catalogs)) {
                flaws.insert(Flaw::Misplaced(place[path.len()..].to_owned()));
            } else if catalogs.is_empty() && !self.has_other_catalog(path) {
                flaws.insert(Flaw::NoCatalog);
            }
            catalogs.retain(|stem| directory_of(stem) == place);
            flaws.extend(self.flaws_in_catalogs(path, &catalogs, &gpus, is_served));
        }
        flaws
    }

    /// Returns the keys of the catalogs for `target`, anywhere under the directory `path`.
    fn catalogs(&self, path: &str, target: &Target) -> Vec<&'a str> {
        let is_wanted =
            |stem: &&str| stem.starts_with(path) && is_catalog(stem) && is_named_for(stem, target);
        let mut stems = Vec::from_iter(self.tables.keys().copied().filter(is_wanted));
        stems.sort_unstable();
        stems
    }

    /// True if the lack of a catalog needs no flaw of its own. `coverage` reports a lazy catalog that
    /// only some GPUs have, and a catalog in YAML is not read.
    fn has_other_catalog(&self, path: &str) -> bool {
        let is_lazy =
            |stem: &&str| stem.starts_with(path) && file_name(stem).starts_with(LAZY_CATALOG);
        let is_yaml = |file: &String| {
            file.starts_with(path) && file.strip_suffix(".yaml").is_some_and(is_catalog)
        };
        self.tables.keys().any(is_lazy) || self.built.other_files.iter().any(is_yaml)
    }

    /// Checks the mapping file that `library` opens, if it opens one. The file may be in the GPU's
    /// own `place` or in the kernel directory `path`.
    fn missing_mapping(
        &self,
        library: &KernelLoader,
        path: &str,
        place: &str,
        gpus: &Target,
    ) -> Option<Flaw> {
        let is_intact = |stem: &str| self.tables.get(stem).is_some_and(|it| it.contents.is_ok());
        let is_for_one_gpu = |stem: &&&str| {
            stem.starts_with(path) && is_mapping(stem) && !processors_in(file_name(stem)).is_empty()
        };
        let mut for_one_gpu = self.tables.keys().filter(is_for_one_gpu).peekable();
        // The compiler may inline a short string, so the prefix can be absent from the library. A
        // mapping file for any one GPU is then the sign that each GPU needs such a file.
        let needs = &library.needs;
        if needs.library.may_have_mapping_for_each_gpu
            && (needs.has_mapping_prefix || needs.mapping.is_none() && for_one_gpu.peek().is_some())
        {
            let is_found = for_one_gpu.any(|stem| {
                is_named_for(stem, gpus)
                    && [place, path].contains(&directory_of(stem))
                    && is_intact(stem)
            });
            let name = format!("{MAPPING_PREFIX}{}_Mapping.dat", gpus.processor());
            return (!is_found).then_some(Flaw::NoMapping(name));
        }
        let name = needs.mapping.as_ref()?;
        let stem = table_stem(name)?;
        let mut stems = [place, path].into_iter().map(|it| format!("{it}{stem}"));
        let opened = stems.find(|stem| self.tables.contains_key(&**stem));
        (!opened.is_some_and(|stem| is_intact(&stem))).then(|| Flaw::NoMapping(name.clone()))
    }

    fn flaws_in_catalogs(
        &self,
        path: &str,
        catalogs: &[&str],
        target: &Target,
        is_served: IsServed,
    ) -> Vec<Flaw> {
        let may_be_partial = self
            .built
            .kernel_directory(path)
            .is_some_and(|it| it.may_be_partial);
        let mut flaws = Vec::new();
        for stem in catalogs {
            let (catalog, (place, name)) = (self.tables[stem], split_path(stem));
            match catalog.contents {
                Err(problem) => flaws.push(Flaw::Damaged(catalog.name.into(), problem.into())),
                Ok(groups) if name.starts_with(LAZY_CATALOG) => {
                    let check = GroupCheck {
                        files: self,
                        catalog: catalog.name,
                        gpus: processors_in(name),
                        may_be_partial,
                        is_served: &|code| is_served(code, target),
                    };
                    flaws.extend(
                        groups
                            .iter()
                            .filter_map(|it| check.flaw_in(&format!("{place}{it}"))),
                    );
                }
                // Any other catalog contains its tables, and lists no files.
                Ok(_) => {}
            }
        }
        flaws
    }
}

/// Checks the groups of kernels that one lazy catalog lists.
struct GroupCheck<'a> {
    files: &'a TensileFiles<'a>,
    /// The name of the catalog, and the processors in that name.
    catalog: &'a str,
    gpus: TargetList,
    may_be_partial: bool,
    is_served: &'a dyn Fn(&[&Member]) -> bool,
}

impl GroupCheck<'_> {
    /// Checks the table and the GPU code of one group. `group` is the path of the group's files,
    /// without an extension.
    fn flaw_in(&self, group: &str) -> Option<Flaw> {
        let (name, gpus) = (file_name(group), &self.gpus);
        let named = processors_in(name);
        if !gpus.is_empty() && !named.is_empty() && outside(&named, gpus) == named {
            return Some(Flaw::Foreign(self.catalog.into()));
        }
        let extensions = match self.files.tables.get(group).map(|table| table.contents) {
            Some(Ok(extensions)) => extensions,
            Some(Err(problem)) => {
                return Some(Flaw::Damaged(format!("{name}.dat"), problem.into()));
            }
            // A table that all GPUs share may be in the package that is not at hand.
            None if named.is_empty() && self.may_be_partial => &[],
            None => return Some(Flaw::Absent(format!("{name}.dat"))),
        };
        let stems = gpus
            .iter()
            .map(|gpu| format!("{group}_{gpu}"))
            .chain([group.to_owned()]);
        let code = Vec::from_iter(
            stems
                .filter_map(|stem| self.files.code.get(&*stem))
                .flatten()
                .copied(),
        );
        let is_absent = |extension: &&String| {
            let mut of_kind = code.clone();
            of_kind.retain(|file| file.inner_path.ends_with(*extension));
            !(self.is_served)(&of_kind)
        };
        let extension = match extensions.iter().find(is_absent) {
            Some(extension) => extension,
            None if (self.is_served)(&code) => return None,
            None => ".co",
        };
        Some(Flaw::Absent(if named.is_empty() {
            format!("{name}_{gpus}.hsaco")
        } else {
            format!("{name}{extension}")
        }))
    }
}

/// Returns each directory in which a library looks for the files of `target`, with the GPUs that use it.
///
/// A subdirectory that is named for a GPU replaces the kernel directory for that GPU, even if the
/// subdirectory is empty. So the members of a generic target, or the two states of xnack, may differ.
fn places_for(directory: &KernelDirectory, target: &Target) -> Vec<(Target, String)> {
    let by_xnack = directory
        .libraries
        .iter()
        .any(|it| it.needs.library.has_xnack_subdirectories);
    let subdirectory_for = |gpu: &Target| {
        let processor = gpu.processor();
        let for_state = gpu
            .xnack
            .map(|is_on| format!("{processor}-xnack{}", if is_on { '+' } else { '-' }));
        let mut names = Vec::new();
        if by_xnack {
            names.extend(for_state);
        }
        names.extend([processor.to_owned(), target.processor().to_owned()]);
        let name = names
            .into_iter()
            .find(|name| directory.subdirectories.contains(name));
        name.map_or(directory.path.clone(), |name| {
            format!("{}{name}/", directory.path)
        })
    };
    let mut places = Vec::new();
    for member in target.members() {
        let states = [false, true]
            .map(|is_on| member.with_features(member.sramecc, member.xnack.or(Some(is_on))));
        if subdirectory_for(&states[0]) == subdirectory_for(&states[1]) {
            places.push((member, subdirectory_for(&states[0])));
        } else {
            places.extend(states.map(|gpu| (gpu.clone(), subdirectory_for(&gpu))));
        }
    }
    match &places[..] {
        [(_, first), rest @ ..] if rest.iter().all(|(_, place)| place == first) => {
            vec![(target.clone(), first.clone())]
        }
        _ => places,
    }
}

/// True if the name of a file has no processor in it, or has one that serves some GPU of `target`.
fn is_named_for(path: &str, target: &Target) -> bool {
    let name = file_name(path);
    let named = processors_in(name);
    let runs =
        |gpu: &Target| Image::Object(gpu.with_features(None, xnack_in(name))).runs_on(target);
    named.is_empty() || named.iter().any(runs)
}
