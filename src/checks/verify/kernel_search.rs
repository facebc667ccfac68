//! Finds the kernel directory that one library, such as rocBLAS, would open. `connect` says in which
//! containers to look, and `coverage` checks the directory.
//!
//! A library's *places* are the paths, relative to its own directory, that it tries in turn.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::built_files::Absence;
use super::links;
use super::per_gpu::set_directory;
use super::tensile_files::KERNELS;
use crate::checks::container::{Container, KernelLoader, Link, Member};
use crate::checks::device_code::TENSILE_LIBRARIES;
use crate::checks::paths::{directory_of, file_name, resolved_dots};

/// What a library finds when it looks for its kernels.
pub enum Search {
    Found {
        /// The directory's inner path, with a final slash.
        path: String,
        subdirectories: BTreeSet<String>,
        /// True if the directory is not in any of the library's places.
        needs_variable: bool,
    },
    Missing(Absence),
    /// `dh_rocm -X` has excluded some files that the library needs, so the directory is not checked.
    Excluded,
}

/// Returns what a library finds in the first of its places that exists in these containers, even if
/// that place is empty. Returns `None` if no place exists.
pub fn in_places(library: &KernelLoader, containers: &[&Container]) -> Option<Search> {
    let links = links::targets_in(containers.iter().copied());
    let path = &library.inner_path;
    let (archive, name) = path.split_at(path.rfind(':').map_or(0, |at| at + 1));
    library.needs.places.iter().find_map(|place| {
        let written = resolved_dots(&format!("{}{place}", directory_of(name)));
        let directory = links::resolve(&format!("{archive}{written}"), &links)? + "/";
        let exists = paths_in(containers).any(|path| path.starts_with(&directory));
        exists.then(|| in_directory(directory, place, containers))
    })
}

/// Returns the first of a library's places that exists on disk, and the directory there. A library that
/// was given as a link may be loaded through that link or by its own name.
pub fn place_on_disk(library: &KernelLoader) -> Option<(&str, PathBuf)> {
    let named = Path::new(&library.path);
    let mut names = [named.to_owned()].into_iter().chain(named.canonicalize());
    names.find_map(|name| {
        let places = library.needs.places.iter();
        let mut directories = places.map(|place| (&**place, name.with_file_name(&place[1..])));
        directories.find(|(_, directory)| directory.is_dir())
    })
}

/// Returns what these containers have in the directory `path`, which the library knows as `place`.
pub fn in_directory(path: String, place: &str, containers: &[&Container]) -> Search {
    let mut hidden = containers.iter().flat_map(|container| &container.hidden);
    if hidden.any(|(file, _)| file.starts_with(&path) && may_be_opened(file)) {
        return Search::Excluded;
    }
    let mut files = containers.iter().flat_map(|it| kernel_files(it));
    if !files.any(|file| set_directory(&file.inner_path) == Some(&path)) {
        return Search::Missing(Absence::NotAt(place.to_owned()));
    }
    let subdirectory =
        |file: &String| Some(file.strip_prefix(&path)?.split_once('/')?.0.to_owned());
    // A link to a directory is a subdirectory too, even if that directory is empty.
    let links = links::targets_in(containers.iter().copied());
    let directories: HashSet<&String> = containers.iter().flat_map(|it| &it.directories).collect();
    let is_to_directory = |link: &&&str| {
        links::resolve(link, &links).is_some_and(|real| directories.contains(&(real + "/")))
    };
    let linked = links.keys().filter(is_to_directory);
    let linked = linked.filter_map(|link| subdirectory(&format!("{link}/")));
    Search::Found {
        subdirectories: paths_in(containers)
            .filter_map(subdirectory)
            .chain(linked)
            .collect(),
        path,
        needs_variable: false,
    }
}

/// Returns the result for a library none of whose places exists. The message gives the place that has the
/// library's name in it.
pub fn nowhere(library: &KernelLoader) -> Search {
    let own = format!("/{}/", library.needs.library.name);
    let place = library.needs.places.iter().find(|it| it.starts_with(&own));
    Search::Missing(Absence::NotAt(place.cloned().unwrap_or_default()))
}

/// Looks for a kernel directory anywhere in a container, because a launcher may set the library's
/// variable to that directory. A wheel may have all three libraries, each with a directory of its
/// own name.
pub fn anywhere_in(container: &Container, library: &KernelLoader) -> Option<Search> {
    let is_for_library = |file: &&Member| {
        let mut names = file.path.rsplit(['/', ':']);
        let owner = names.find(|name| TENSILE_LIBRARIES.iter().any(|it| it.name == *name));
        owner.is_none_or(|owner| owner == library.needs.library.name)
    };
    let mut files = kernel_files(container).filter(is_for_library);
    let path = files.find_map(|file| set_directory(&file.inner_path))?;
    let mut search = in_directory(path.to_owned(), "", &[container]);
    if let Search::Found { needs_variable, .. } = &mut search {
        *needs_variable = true;
    }
    Some(search)
}

/// Returns a link such as librocblas.so.4 that leads to no library, if the container has one.
pub fn link_without_library(container: &Container) -> Option<&Link> {
    if !container.errors.is_empty() {
        return None;
    }
    let is_library = |path: &String| {
        // Where there are kernels, a file that neither has nor loads GPU code is not the library.
        let has_kernels = kernel_files(container).next().is_some();
        container.members.iter().any(|it| it.inner_path == *path)
            || container.links.iter().any(|it| it.inner_path == *path)
            || container
                .kernel_loaders
                .iter()
                .any(|it| it.inner_path == *path)
            || container.hidden.iter().any(|(hidden, _)| hidden == path)
            || !has_kernels && container.other_files.contains(path)
    };
    container.links.iter().find(|link| {
        let name = file_name(&link.inner_path).strip_prefix("lib");
        let library = name.and_then(|name| Some(name.split_once(".so.")?.0));
        TENSILE_LIBRARIES.iter().any(|it| Some(it.name) == library)
            && directory_of(&link.target) == directory_of(&link.inner_path)
            && !is_library(&link.target)
    })
}

/// Returns the files of a container that belong in a kernel directory, going by their names.
pub fn kernel_files(container: &Container) -> impl Iterator<Item = &Member> {
    let is_kernel_file = |path| may_be_opened(path) || file_name(path).starts_with("extop_");
    container
        .members
        .iter()
        .filter(move |file| is_kernel_file(&file.inner_path))
}

/// True if a library may open this file, either directly or because a catalog lists the file.
fn may_be_opened(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("Tensile") || name.starts_with(KERNELS)
}

/// Returns the inner paths of all the files and directories in these containers.
fn paths_in<'a>(containers: &'a [&Container]) -> impl Iterator<Item = &'a String> {
    containers.iter().flat_map(|container| {
        let members = container.members.iter().map(|file| &file.inner_path);
        members
            .chain(&container.other_files)
            .chain(&container.directories)
    })
}
