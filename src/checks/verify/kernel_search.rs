//! The directory of Tensile's kernels that one library, such as rocBLAS, would open. `sharing` says in
//! which containers to look, and `coverage` judges the directory.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::links;
use super::per_gpu::{KERNELS, LAZY_CATALOG, set_directory};
use crate::checks::container::{Container, KernelDirectory, Kernels, Link, Loader, Member};
use crate::checks::device_code::{TENSILE_LIBRARIES, TensileNeeds};
use crate::checks::paths::{directory_of, file_name, resolved_dots};

/// What a library finds in the first of its places that exists in these containers, even if that is
/// empty. `None` if none exists.
pub fn opened_by(loader: &Loader, containers: &[&Container]) -> Option<Kernels> {
    let targets = links::targets_in(containers.iter().copied());
    let path = &loader.inner_path;
    let (archive, name) = path.split_at(path.rfind(':').map_or(0, |at| at + 1));
    loader.needs.places.iter().find_map(|place| {
        let written = resolved_dots(&format!("{}{place}", directory_of(name)));
        let directory = links::resolve(&format!("{archive}{written}"), &targets)? + "/";
        let exists = paths_in(containers).any(|path| path.starts_with(&directory));
        exists.then(|| kernels_in(directory, place, containers))
    })
}

/// The first of its places that exists on disk, and the directory there. A library that is named by a
/// link may be loaded by that name or by its own.
pub fn place_on_disk(loader: &Loader) -> Option<(&str, PathBuf)> {
    let named = Path::new(&loader.path);
    let mut names = [named.to_owned()].into_iter().chain(named.canonicalize());
    names.find_map(|name| {
        let places = loader.needs.places.iter();
        let mut directories = places.map(|place| (&**place, name.with_file_name(&place[1..])));
        directories.find(|(_, directory)| directory.is_dir())
    })
}

/// What these containers have in `directory`, which a library knows as `place`.
pub fn kernels_in(directory: String, place: &str, containers: &[&Container]) -> Kernels {
    let is_inside = |path: &str| set_directory(path) == Some(&directory);
    let mut hidden = containers.iter().flat_map(|container| &container.hidden);
    if hidden.any(|(path, _)| path.starts_with(&directory) && is_needed(path)) {
        return Kernels::Hidden;
    }
    let mut files = containers.iter().flat_map(|it| kernel_files(it));
    if !files.any(|file| is_inside(&file.inner_path)) {
        return Kernels::Absent(place.to_owned());
    }
    let subdirectory =
        |path: &String| Some(path.strip_prefix(&directory)?.split_once('/')?.0.to_owned());
    // A link to a directory is one too, even if no file lies behind it.
    let targets = links::targets_in(containers.iter().copied());
    let directories =
        HashSet::<&String>::from_iter(containers.iter().flat_map(|it| &it.directories));
    let as_directory = |link: &&str| {
        let real = links::resolve(link, &targets)? + "/";
        subdirectory(&format!("{link}/")).filter(|_| directories.contains(&real))
    };
    let linked = targets.keys().filter_map(as_directory);
    Kernels::Found(KernelDirectory {
        subdirectories: paths_in(containers)
            .filter_map(subdirectory)
            .chain(linked)
            .collect(),
        path: directory,
        needs_variable: false,
    })
}

/// What a library finds if none of its places exists. The message names the one with its own name.
pub fn absent(loader: &Loader) -> Kernels {
    let own = format!("/{}/", loader.needs.library);
    let place = loader.needs.places.iter().find(|it| it.starts_with(&own));
    Kernels::Absent(place.cloned().unwrap_or_default())
}

/// A directory that a launcher may name in the library's variable. A wheel may hold all three libraries,
/// each with a directory of its name.
pub fn anywhere_in(container: &Container, loader: &Loader) -> Option<Kernels> {
    let is_its = |file: &&Member| {
        let mut names = file.path.rsplit(['/', ':']);
        let owner = names.find(|name| TENSILE_LIBRARIES.contains(name));
        owner.is_none_or(|owner| owner == loader.needs.library)
    };
    let mut files = kernel_files(container).filter(is_its);
    let directory = files.find_map(|file| set_directory(&file.inner_path))?;
    let mut kernels = kernels_in(directory.to_owned(), "", &[container]);
    if let Kernels::Found(directory) = &mut kernels {
        directory.needs_variable = true;
    }
    Some(kernels)
}

/// The inner paths of their files and directories.
fn paths_in<'a>(containers: &'a [&Container]) -> impl Iterator<Item = &'a String> {
    containers.iter().flat_map(|container| {
        let members = container.members.iter().map(|file| &file.inner_path);
        members
            .chain(&container.other_files)
            .chain(&container.directories)
    })
}

/// Adds a loader for a link such as librocblas.so.4, if no library is behind it.
pub fn note_lost_library(container: &mut Container) {
    let is_lost = |link: &&Link| {
        let name = file_name(&link.inner_path);
        let is_its = |library: &&str| {
            name.strip_prefix("lib")
                .is_some_and(|it| it.starts_with(&format!("{library}.so.")))
        };
        let links = container.links.iter().map(|it| &it.inner_path);
        let loaders = container.tensile.loaders.iter().map(|it| &it.inner_path);
        // Beside a kernel directory, a file that neither has code nor loads any is not the library.
        let others = container
            .other_files
            .iter()
            .filter(|_| kernel_files(container).next().is_none());
        let mut files = container
            .members
            .iter()
            .map(|it| &it.inner_path)
            .chain(links)
            .chain(loaders)
            .chain(container.hidden.iter().map(|(path, _)| path))
            .chain(others);
        TENSILE_LIBRARIES.iter().any(is_its)
            && directory_of(&link.target) == directory_of(&link.inner_path)
            && !files.any(|path| *path == link.target)
    };
    let lost = container
        .links
        .iter()
        .find(is_lost)
        .filter(|_| container.errors.is_empty());
    container.tensile.loaders.extend(lost.map(|link| Loader {
        path: link.path.clone(),
        inner_path: link.inner_path.clone(),
        needs: TensileNeeds::default(),
        kernels: Kernels::NoLibrary,
    }));
}

pub fn has_lazy_catalog(container: &Container) -> bool {
    container
        .parsed_files()
        .any(|file| file_name(&file.inner_path).starts_with(LAZY_CATALOG))
}

pub fn kernel_files(container: &Container) -> impl Iterator<Item = &Member> {
    let is_kernel_file = |path| is_needed(path) || file_name(path).starts_with("extop_");
    container
        .members
        .iter()
        .filter(move |file| is_kernel_file(&file.inner_path))
}

/// Whether a library or one of its catalogs may name this file.
fn is_needed(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("Tensile") || name.starts_with(KERNELS)
}
