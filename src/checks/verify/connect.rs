//! Turns containers that are checked together into `BuiltFiles`: follows their links, and then finds
//! their kernel directories. The search for the directories changes no container.

use std::path::Path;
use std::rc::Rc;

use indexmap::IndexSet;

use super::built_files::{Absence, BuiltFiles, KernelDirectory, Kernels, MissingKernels};
use super::kernel_search::{self, Search, kernel_files};
use super::links;
use super::per_gpu::set_directory;
use crate::checks::container::{Container, KernelLoader, Member, Shape, Walk};
use crate::checks::debian::names::is_documentation;
use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::debian::{Control, Packages};
use crate::diagnostic::Notes;

/// Says which packages count as installed when one package is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Only the packages that the checked package depends on or recommends. lint and dh_rocm check
    /// each package by itself.
    EachPackage,
    /// All the given packages. gpus is asked about a machine on which they are all installed.
    AllInstalled,
}

/// Connects binary packages. A library's kernel directory must be in the library's own package, or in
/// those that the package depends on or recommends.
pub fn connect_packages(mut containers: Vec<Container>, scope: Scope) -> Vec<BuiltFiles> {
    links::follow_links(&mut containers);
    let controls = containers.iter().filter_map(Container::control);
    let search = PackageSearch {
        containers: &containers,
        packages: Packages::new(controls.map(with_all_relations).collect()),
        kernel_files: (containers.iter())
            .map(|it| kernel_files(it).cloned().collect())
            .collect(),
        scope,
    };
    // The libraries come first, because they claim the directories that their dependencies add to.
    let mut kernels = Kernels::default();
    (0..containers.len()).for_each(|id| search.add_libraries(id, &mut kernels));
    (0..containers.len()).for_each(|id| search.add_unclaimed_directories(id, &mut kernels));
    finish(containers, kernels)
}

/// Connects files, directories and archives that are not binary packages.
pub fn connect_loose(
    mut containers: Vec<Container>,
    walk: Walk,
    notes: &mut Notes,
) -> Vec<BuiltFiles> {
    for id in 0..containers.len() {
        if let Some(mut directory) = read_unnamed_directory(&containers, id, walk) {
            directory.note_damage(notes);
            directory.absorb(std::mem::take(&mut containers[id]));
            containers[id] = directory;
        }
        links::follow_links(&mut containers[id..=id]);
    }
    let mut kernels = Kernels::default();
    for (id, container) in containers.iter().enumerate() {
        for library in &container.kernel_loaders {
            let (owner, search) = search_loose(library, &containers, id);
            kernels.add(
                library,
                search,
                KernelDirectory {
                    owner,
                    ..KernelDirectory::default()
                },
            );
        }
    }
    finish(containers, kernels)
}

/// Adds the links that lead to no library, and pairs each container with the kernel directories.
fn finish(containers: Vec<Container>, mut kernels: Kernels) -> Vec<BuiltFiles> {
    for (owner, container) in containers.iter().enumerate() {
        let link = kernel_search::link_without_library(container);
        kernels.missing.extend(link.map(|link| MissingKernels {
            owner,
            path: link.path.clone(),
            inner_path: link.inner_path.clone(),
            cause: Absence::NoLibrary,
        }));
    }
    BuiltFiles::all(containers, kernels)
}

impl Kernels {
    /// Adds the result of one library's search. `rest` has the owner and the other fields that
    /// `search` does not give.
    fn add(&mut self, library: &KernelLoader, search: Search, rest: KernelDirectory) {
        match search {
            Search::Found {
                path,
                subdirectories,
                needs_variable,
            } => {
                let mut known = self.directories.iter_mut();
                match known.find(|it| it.owner == rest.owner && it.path == path) {
                    Some(directory) => directory.libraries.push(library.clone()),
                    None => self.directories.push(KernelDirectory {
                        path,
                        libraries: vec![library.clone()],
                        subdirectories,
                        needs_variable,
                        ..rest
                    }),
                }
            }
            Search::Missing(cause) => self.missing.push(MissingKernels {
                owner: rest.owner,
                path: library.path.clone(),
                inner_path: library.inner_path.clone(),
                cause,
            }),
            Search::Excluded => {}
        }
    }
}

/// Finds the kernel directories of binary packages. A package has the same position in
/// `containers`, `packages` and `kernel_files`.
struct PackageSearch<'a> {
    containers: &'a [Container],
    packages: Packages,
    kernel_files: Vec<Rc<[Member]>>,
    scope: Scope,
}

/// The packages that one package depends on or recommends, at any depth.
struct Dependencies {
    at_hand: Vec<usize>,
    /// True if a dependency from the same source package is not at hand. Such a dependency may have
    /// kernels.
    is_incomplete: bool,
}

impl PackageSearch<'_> {
    fn add_libraries(&self, id: usize, kernels: &mut Kernels) {
        for library in &self.containers[id].kernel_loaders {
            let dependencies = self.dependencies(id);
            // If the directory lies wholly in other packages, and one of those is not at hand, then the
            // directory would only look incomplete.
            let mut searched = vec![&self.containers[id]];
            if !dependencies.is_incomplete {
                searched.extend(dependencies.at_hand.iter().map(|id| &self.containers[*id]));
            }
            let search = kernel_search::in_places(library, &searched);
            let search = match search.unwrap_or_else(|| kernel_search::nowhere(library)) {
                Search::Missing(_) if dependencies.is_incomplete => {
                    Search::Missing(Absence::NotAtHand)
                }
                search => search,
            };
            let directory = KernelDirectory {
                contributors: match self.scope {
                    Scope::EachPackage => dependencies.at_hand.clone(),
                    Scope::AllInstalled => self.all_but(id),
                },
                ..self.directory(id, &dependencies.at_hand, dependencies.is_incomplete)
            };
            kernels.add(library, search, directory);
        }
    }

    /// Adds the kernel directories of a package that no library at hand opens.
    fn add_unclaimed_directories(&self, id: usize, kernels: &mut Kernels) {
        let files = self.kernel_files[id].iter();
        for path in
            IndexSet::<&str>::from_iter(files.filter_map(|it| set_directory(&it.inner_path)))
        {
            let mut same_path = kernels.directories.iter().filter(|it| it.path == path);
            if same_path.any(|it| it.owner == id || it.contributors.contains(&id)) {
                continue;
            }
            let dependencies = self.dependencies(id);
            let (installed, contributors) = match self.scope {
                Scope::EachPackage => (dependencies.at_hand, Vec::new()),
                Scope::AllInstalled => (self.all_but(id), self.all_but(id)),
            };
            kernels.directories.push(KernelDirectory {
                path: path.to_owned(),
                contributors,
                ..self.directory(id, &installed, dependencies.is_incomplete)
            });
        }
    }

    /// Starts a directory that has the files of its owner and of the `installed` packages.
    fn directory(
        &self,
        owner: usize,
        installed: &[usize],
        may_be_partial: bool,
    ) -> KernelDirectory {
        KernelDirectory {
            owner,
            other_files: installed
                .iter()
                .map(|id| self.kernel_files[*id].clone())
                .collect(),
            may_be_partial,
            ..KernelDirectory::default()
        }
    }

    fn all_but(&self, id: usize) -> Vec<usize> {
        (0..self.containers.len())
            .filter(|other| *other != id)
            .collect()
    }

    fn dependencies(&self, id: usize) -> Dependencies {
        let (all, package) = (&self.packages.all, &self.packages.all[id]);
        let built = all.iter().find(|it| !it.is_architecture_independent());
        let native = package.runs_as(built.map_or("all", Package::architecture));
        // A malformed Depends is reported where the package itself is checked.
        let reached = self.packages.reach(&[id], native).unwrap_or_default();
        let (not_built, at_hand): (Vec<usize>, Vec<usize>) = (reached.packages.iter().skip(1))
            .map(|(id, _)| *id)
            .partition(|id| matches!(self.containers[*id].shape, Shape::NotBuilt(_)));

        let is_of_same_source = |entry: &&String| match self.containers[id].shape {
            Shape::Package(_) => package.may_have_same_source(entry),
            // dh_rocm knows all the packages of its source, so it need not guess.
            _ => all.iter().any(|it| it.name() == name_in(entry)),
        };
        let unmet = reached
            .unmet
            .iter()
            .map(|(_, entry)| entry)
            .filter(is_of_same_source);
        let mut absent =
            (unmet.map(|entry| name_in(entry))).chain(not_built.iter().map(|id| all[*id].name()));
        Dependencies {
            is_incomplete: absent.any(|name| !is_documentation(name)),
            at_hand,
        }
    }
}

/// Returns a package whose Depends also has its Recommends, and has every alternative as an entry.
fn with_all_relations(control: &Control) -> Package {
    let head = control.head();
    Package::new(&control.name.as_str().into(), 1, |name| match name {
        "Depends" => format!("{},{}", head.value(name), head.value("Recommends")).replace('|', ","),
        _ => head.value(name).to_owned(),
    })
}

/// Reads the kernel directory of a library that was given as a single file, unless that directory
/// was given too.
fn read_unnamed_directory(containers: &[Container], id: usize, walk: Walk) -> Option<Container> {
    if !matches!(containers[id].shape, Shape::File) {
        return None;
    }
    let (_, directory) = kernel_search::place_on_disk(containers[id].kernel_loaders.first()?)?;
    container_of(&directory, containers)
        .is_none()
        .then(|| Container {
            shape: Shape::WithKernels,
            ..walk.path(&directory)
        })
}

/// Returns the container in which a directory on disk lies, and the directory's inner path there.
fn container_of(directory: &Path, containers: &[Container]) -> Option<(usize, String)> {
    let directory = directory.canonicalize().ok()?;
    containers.iter().enumerate().find_map(|(id, container)| {
        let root = Path::new(&container.path).canonicalize().ok()?;
        let names = directory.strip_prefix(root).ok()?.iter();
        Some((
            id,
            names.map(|name| format!("{}/", name.display())).collect(),
        ))
    })
}

/// Looks for the kernels of a library that is in container `id`. Returns the container that has the
/// kernels, and the result of the search. A directory or an archive must itself have the kernels of
/// its libraries.
fn search_loose(library: &KernelLoader, containers: &[Container], id: usize) -> (usize, Search) {
    let on_disk = || {
        let (place, directory) = kernel_search::place_on_disk(library)?;
        let (owner, path) = container_of(&directory, containers)?;
        Some((
            owner,
            kernel_search::in_directory(path, place, &[&containers[owner]]),
        ))
    };
    let in_places = || Some((id, kernel_search::in_places(library, &[&containers[id]])?));
    let anywhere_in = |owner| {
        Some((
            owner,
            kernel_search::anywhere_in(&containers[owner], library)?,
        ))
    };
    let found = match containers[id].shape {
        Shape::File | Shape::WithKernels => {
            on_disk().or_else(|| (0..containers.len()).find_map(anywhere_in))
        }
        _ => in_places().or_else(|| anywhere_in(id)),
    };
    found.unwrap_or_else(|| (id, kernel_search::nowhere(library)))
}
