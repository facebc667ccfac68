//! Tensile's kernels across files and packages. rocBLAS, hipBLASLt and hipSPARSELt are of no use
//! without their kernel folder, which may be split over several packages.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::per_gpu::{KERNELS, LAZY_CATALOG, images_named_by};
use super::{links, tensile};
use crate::checks::container::{Container, Kernels, Loader, Member, Shape};
use crate::checks::debian::package::{is_tied_to, source_of};
use crate::checks::device_code::TENSILE_LIBRARIES;
use crate::checks::messages::{file_name, split_path};
use crate::checks::targets::Image;
use crate::debian::Packages;
use crate::debian::package::Package;
use crate::debian::relation::name_in;

/// Which other packages add to a package's Tensile folders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joining {
    /// Those that it depends on, as only they are sure to be installed with it.
    Dependencies,
    /// All, as on a machine that has them all.
    All,
}

/// Follows links and looks for kernels, among files and folders that were named together. A folder or
/// an archive must hold its libraries' kernels itself.
pub fn connect_loose(containers: &mut [Container]) {
    for container in containers.iter_mut() {
        links::follow_links(&mut [container]);
    }
    for id in 0..containers.len() {
        let is_single_file = matches!(containers[id].shape, Shape::File);
        let searched = if is_single_file {
            &containers[..]
        } else {
            &containers[id..=id]
        };
        let find = |loader: &Loader| match searched
            .iter()
            .any(|other| !kernels_for(loader.library, other).is_empty())
        {
            true => Kernels::Judged,
            false if is_single_file => Kernels::Unread,
            false => Kernels::Elsewhere(Vec::new()),
        };
        let found = Vec::from_iter(containers[id].tensile.loaders.iter().map(find));
        set_kernels(&mut containers[id], found);
    }
}

/// The same for packages. `is_sibling` tells whether an entry of a package's Depends is for one of its
/// own source.
pub fn connect_packages(
    all: Vec<(Package, &mut Container)>,
    joining: Joining,
    is_sibling: impl Fn(&Package, &str) -> bool,
) {
    let (packages, mut containers): (Vec<Package>, Vec<&mut Container>) = all.into_iter().unzip();
    links::follow_links(&mut containers);
    let packages = Packages::new(packages);
    for (id, package) in packages.all.iter().enumerate() {
        let own = &*containers[id];
        let folders: HashSet<&str> = own.members.iter().filter_map(tensile_folder).collect();
        if folders.is_empty() && own.tensile.loaders.is_empty() {
            continue;
        }
        // A Depends that is malformed is reported where the package is judged.
        let reached = packages
            .reach(&[id], package.architecture())
            .unwrap_or_default();
        let lacks_sibling = reached
            .unmet
            .iter()
            .any(|(_, entry)| is_sibling(package, entry));
        let fits = |other: &usize| {
            let other = &packages.all[*other];
            package.is_architecture_independent()
                || other.runs_as(package.architecture()) == package.architecture()
        };
        let others = (0..containers.len())
            .filter(|other| *other != id)
            .filter(fits);

        let is_joined = |other: &usize| {
            joining == Joining::All || reached.packages.iter().any(|(below, _)| below == other)
        };
        let joined = others
            .clone()
            .filter(is_joined)
            .flat_map(|other| &containers[other].members);
        let in_own_folder =
            |file: &&Member| tensile_folder(file).is_some_and(|folder| folders.contains(folder));
        let borrowed = joined.filter(in_own_folder).cloned().collect();

        let find = |loader: &Loader| match kernels_for(loader.library, own).is_empty() {
            false => Kernels::Judged,
            true if lacks_sibling => Kernels::Unread,
            true => Kernels::Elsewhere(
                others
                    .clone()
                    .flat_map(|other| kernels_for(loader.library, containers[other]))
                    .collect(),
            ),
        };
        let found = Vec::from_iter(own.tensile.loaders.iter().map(find));
        set_kernels(containers[id], found);
        containers[id].tensile.borrowed = borrowed;
        containers[id].tensile.lacks_sibling = lacks_sibling;
    }
}

/// As far as a .deb's control file shows: the entry asks for its very version, or has its source's name.
pub fn is_from_same_source(package: &Package, entry: &str) -> bool {
    is_tied_to(package, entry) || name_in(entry).contains(source_of(package).0)
}

/// What a sentence calls the kernels that a container needs, if they were not all read.
pub fn unread_kernels(container: &Container) -> Option<String> {
    let mut loaders = container.tensile.loaders.iter();
    match loaders.find(|loader| matches!(loader.kernels, Kernels::Unread)) {
        Some(loader) => Some(format!("the kernel folder of {}", file_name(&loader.path))),
        None if container.tensile.lacks_sibling && has_lazy_catalog(container) => Some(format!(
            "the rest of the kernel folder of {}",
            file_name(&container.path)
        )),
        None => None,
    }
}

pub fn has_lazy_catalog(container: &Container) -> bool {
    container
        .parsed_files()
        .any(|file| file_name(&file.inner_path).starts_with(LAZY_CATALOG))
}

pub fn has_kernels(container: &Container) -> bool {
    container.files().any(|file| tensile_folder(file).is_some())
}

fn set_kernels(container: &mut Container, found: Vec<Kernels>) {
    for (loader, kernels) in container.tensile.loaders.iter_mut().zip(found) {
        loader.kernels = kernels;
    }
}

fn tensile_folder(file: &Member) -> Option<&str> {
    let (folder, name) = split_path(&file.inner_path);
    (name.starts_with(tensile::PREFIX) || name.starts_with(KERNELS)).then_some(folder)
}

/// The targets for which a container has kernels of this library. A lazy catalog or an unread file
/// counts for the GPU in its name, as a fault there has a finding of its own.
fn kernels_for(library: &str, container: &Container) -> IndexSet<Image> {
    let mut images = IndexSet::new();
    for file in container
        .members
        .iter()
        .filter(|file| tensile_folder(file).is_some())
    {
        // A wheel may hold all three libraries, each with a folder of its name.
        let owner = file
            .path
            .rsplit(['/', ':'])
            .find(|name| TENSILE_LIBRARIES.contains(name));
        if owner.is_none_or(|owner| owner == library) {
            images.extend(file.code.images().cloned());
            if file.code.unread.is_some() || file_name(&file.inner_path).starts_with(LAZY_CATALOG) {
                images.extend(images_named_by(&file.inner_path));
            }
        }
    }
    images
}
