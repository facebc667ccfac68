//! The folder of Tensile's kernels that rocBLAS, hipBLASLt or hipSPARSELt would open. This finds it,
//! and `coverage` judges it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::links;
use super::per_gpu::{KERNELS, LAZY_CATALOG, set_folder};
use crate::checks::container::{Container, Kernels, Link, Loader, Member, Shape};
use crate::checks::debian::package::{is_tied_to, source_of};
use crate::checks::device_code::{TENSILE_LIBRARIES, TensileNeeds};
use crate::checks::paths::{file_name, folder_of, resolved_dots};
use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::debian::{Control, Packages};

/// Follows links and finds kernel folders, among files and folders that were named together. A folder
/// or an archive must hold its libraries' kernels itself, but a launcher may point them anywhere in it.
pub fn connect_loose(containers: &mut [Container]) {
    for container in containers.iter_mut() {
        links::follow_links(&mut [container]);
    }
    for id in 0..containers.len() {
        let is_single_file = matches!(containers[id].shape, Shape::File);
        let searched = if is_single_file {
            0..containers.len()
        } else {
            id..id + 1
        };
        let mut loaders = std::mem::take(&mut containers[id].tensile.loaders);
        for loader in &mut loaders {
            let in_place = folder_opened_by(loader, &[&containers[id]]).map(|folder| (id, folder));
            let anywhere = || {
                searched
                    .clone()
                    .find_map(|at| Some((at, any_folder_for(loader, &containers[at])?)))
            };
            let Some((at, folder)) = in_place.clone().or_else(anywhere) else {
                loader.kernels = if is_single_file {
                    Kernels::Unread
                } else {
                    Kernels::Absent
                };
                continue;
            };
            let path = containers[at].path_of(folder.trim_end_matches('/'));
            let is_there = |place: &String| {
                let place = Path::new(&loader.path).with_file_name(&place[1..]);
                place
                    .canonicalize()
                    .is_ok_and(|real| Path::new(&path).canonicalize().ok() == Some(real))
            };
            loader.kernels = match in_place.is_some()
                || is_single_file && loader.needs.places.iter().any(is_there)
            {
                true => Kernels::InPlace,
                false => Kernels::Elsewhere(path),
            };
            containers[at]
                .tensile
                .opened
                .push((folder, loader.needs.mapping.clone()));
        }
        containers[id].tensile.loaders = loaders;
        note_lost_library(&mut containers[id]);
    }
}

/// The same for packages. A library's folder must be in its own package, or in those that it depends
/// on or recommends. `is_sibling` tells whether such an entry is for a package of its own source.
pub fn connect_packages(
    containers: &mut [&mut Container],
    is_sibling: impl Fn(&Package, &str) -> bool,
) {
    links::follow_links(containers);
    let packages = Packages::new(
        containers
            .iter()
            .filter_map(|it| it.control())
            .map(with_all_relations)
            .collect(),
    );
    let built = packages
        .all
        .iter()
        .find(|it| !it.is_architecture_independent());
    let files = Vec::from_iter(
        containers
            .iter()
            .map(|it| Arc::<[Member]>::from_iter(kernel_files(it).cloned())),
    );

    // The libraries come first. What they open is judged there, and need not be joined again.
    let mut order = Vec::from_iter(0..containers.len());
    order.sort_by_key(|id| containers[*id].tensile.loaders.is_empty());
    for id in order {
        let package = &packages.all[id];
        let mut loaders = std::mem::take(&mut containers[id].tensile.loaders);
        if loaders.is_empty() && (files[id].is_empty() || !containers[id].tensile.lent.is_empty()) {
            continue;
        }
        // A Depends that is malformed is reported where the package is judged.
        let native = package.runs_as(built.map_or("all", Package::architecture));
        let reached = packages.reach(&[id], native).unwrap_or_default();
        let lacks_sibling = reached
            .unmet
            .iter()
            .any(|(_, entry)| is_sibling(package, entry));
        let mut others = Vec::from_iter(reached.packages.iter().skip(1).map(|(other, _)| *other));
        for loader in &mut loaders {
            // Of a folder that lies wholly in other packages, some may be in the one that is not at hand.
            let searched = others.iter().filter(|_| !lacks_sibling).chain([&id]);
            let Some(folder) = folder_opened_by(
                loader,
                &Vec::from_iter(searched.map(|at| &*containers[*at])),
            ) else {
                loader.kernels = if lacks_sibling {
                    Kernels::Unread
                } else {
                    Kernels::Absent
                };
                continue;
            };
            loader.kernels = Kernels::InPlace;
            for other in &others {
                containers[*other].tensile.lent.insert(folder.clone());
            }
            containers[id]
                .tensile
                .opened
                .push((folder, loader.needs.mapping.clone()));
        }
        others.retain(|other| !files[*other].is_empty());
        let own = &mut containers[id].tensile;
        own.lenders = others
            .into_iter()
            .map(|other| files[other].clone())
            .collect();
        (own.loaders, own.lacks_sibling) = (loaders, lacks_sibling);
    }
    containers
        .iter_mut()
        .for_each(|container| note_lost_library(container));
}

/// Lets one package speak for each kernel folder, as on a machine that has them all. If a library
/// opens the folder, that is its package, with what `connect_packages` has found for it.
pub fn install_together(packages: &mut [Container]) {
    let mut homes = HashMap::new();
    for (id, package) in packages.iter().enumerate() {
        homes.extend(
            package
                .tensile
                .opened
                .iter()
                .map(|(folder, _)| (folder.clone(), id)),
        );
    }
    for id in 0..packages.len() {
        let files = Arc::<[Member]>::from_iter(kernel_files(&packages[id]).cloned());
        for folder in
            HashSet::<&str>::from_iter(files.iter().filter_map(|it| set_folder(&it.inner_path)))
        {
            let home = *homes.entry(folder.to_owned()).or_insert(id);
            if home != id {
                packages[id].tensile.lent.insert(folder.to_owned());
                if packages[home].tensile.opened.is_empty() {
                    packages[home].tensile.lenders.push(files.clone());
                }
            }
        }
    }
}

/// A package whose Depends also has what it recommends, and every alternative.
fn with_all_relations(control: &Control) -> Package {
    let head = control.head();
    Package::new(&control.name.as_str().into(), 1, |name| match name {
        "Depends" => format!("{},{}", head.value(name), head.value("Recommends")).replace('|', ","),
        _ => head.value(name).to_owned(),
    })
}

/// The first of a library's places in which these containers have kernels, once links are followed.
fn folder_opened_by(loader: &Loader, containers: &[&Container]) -> Option<String> {
    let targets = links::targets_in(containers.iter().copied());
    let (archive, name) = loader
        .inner_path
        .split_at(loader.inner_path.rfind(':').map_or(0, |at| at + 1));
    loader.needs.places.iter().find_map(|place| {
        let place = resolved_dots(&format!("{}{place}", folder_of(name)));
        let folder = links::resolve(&format!("{archive}{place}"), &targets)? + "/";
        let mut files = containers
            .iter()
            .flat_map(|container| kernel_files(container));
        files
            .any(|file| set_folder(&file.inner_path) == Some(&folder))
            .then_some(folder)
    })
}

/// A wheel may hold all three libraries, each with a folder of its name.
fn any_folder_for(loader: &Loader, container: &Container) -> Option<String> {
    let is_its = |file: &&Member| {
        let owner = file
            .path
            .rsplit(['/', ':'])
            .find(|name| TENSILE_LIBRARIES.contains(name));
        owner.is_none_or(|owner| owner == loader.needs.library)
    };
    kernel_files(container)
        .filter(is_its)
        .find_map(|file| set_folder(&file.inner_path))
        .map(String::from)
}

/// Adds a loader for a link such as librocblas.so.4, if no library is behind it.
fn note_lost_library(container: &mut Container) {
    let is_lost = |link: &&Link| {
        let name = file_name(&link.inner_path);
        let is_its = |library: &&str| {
            name.strip_prefix("lib")
                .is_some_and(|it| it.starts_with(&format!("{library}.so.")))
        };
        let links = container.links.iter().map(|it| &it.inner_path);
        let loaders = container.tensile.loaders.iter().map(|it| &it.inner_path);
        // Beside a kernel folder, a file that neither has code nor loads any is not the library.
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
            .chain(others);
        TENSILE_LIBRARIES.iter().any(is_its)
            && folder_of(&link.target) == folder_of(&link.inner_path)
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

/// As far as a .deb's control file shows: the entry asks for its very version, or has its source's name.
pub fn is_from_same_source(package: &Package, entry: &str) -> bool {
    is_tied_to(package, entry) || name_in(entry).contains(source_of(package).0)
}

/// What a sentence calls the kernels that a container needs, if they were not all read.
pub fn unread_kernels(container: &Container) -> Option<String> {
    let mut loaders = container.tensile.loaders.iter();
    match loaders.find(|loader| loader.kernels == Kernels::Unread) {
        Some(loader) => Some(format!("the kernel folder of {}", file_name(&loader.path))),
        None if container.tensile.lacks_sibling && has_lazy_catalog(container) => Some(format!(
            "the rest of the kernel folder of {}",
            file_name(&container.path)
        )),
        None => None,
    }
}

/// A clause for each library that finds its kernels only if its variable is set.
pub fn needed_variables(container: &Container) -> impl Iterator<Item = String> {
    container
        .tensile
        .loaders
        .iter()
        .filter_map(|loader| match &loader.kernels {
            Kernels::Elsewhere(folder) => Some(format!(
                "{} finds its kernels only if {} names {folder}",
                file_name(&loader.path),
                loader.needs.variable
            )),
            _ => None,
        })
}

/// The files that other packages add to the folders which this one's libraries open.
pub fn kernels_elsewhere(container: &Container) -> impl Iterator<Item = &Member> {
    let opened = &container.tensile.opened;
    let is_opened = |file: &&Member| {
        opened
            .iter()
            .any(|(it, _)| set_folder(&file.inner_path) == Some(it))
    };
    container.tensile.borrowed().filter(is_opened)
}

pub fn has_lazy_catalog(container: &Container) -> bool {
    container
        .parsed_files()
        .any(|file| file_name(&file.inner_path).starts_with(LAZY_CATALOG))
}

pub fn kernel_files(container: &Container) -> impl Iterator<Item = &Member> {
    container.members.iter().filter(|file| is_kernel_file(file))
}

fn is_kernel_file(file: &Member) -> bool {
    let name = file_name(&file.inner_path);
    name.starts_with("Tensile") || name.starts_with(KERNELS) || name.starts_with("extop_")
}
