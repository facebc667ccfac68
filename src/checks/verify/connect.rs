//! Which containers share a kernel directory. The directory is judged once, in the container that has the
//! library; the others lend it their files.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::kernels::{self, kernel_files, note_lost_library};
use super::links;
use super::per_gpu::set_directory;
use crate::checks::container::{Container, Kernels, Loader, Member, Shape, Walk};
use crate::checks::debian::names::is_documentation;
use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::debian::{Control, Packages};
use crate::diagnostic::Notes;

/// Follows links and finds kernel directories, among files and directories that were named together.
pub fn connect_loose(containers: &mut [Container], walk: Walk, notes: &mut Notes) {
    for id in 0..containers.len() {
        if let Some(mut directory) = unnamed_directory(containers, id, walk) {
            directory.note_damage(notes);
            directory.absorb(std::mem::take(&mut containers[id]));
            containers[id] = directory;
        }
        links::follow_links(&mut [&mut containers[id]]);
    }
    let mut placed = Vec::new();
    for id in 0..containers.len() {
        for loader in std::mem::take(&mut containers[id].tensile.loaders) {
            let (home, kernels) = home_of(&loader, containers, id);
            placed.push((home, Loader { kernels, ..loader }));
        }
    }
    for (home, loader) in placed {
        containers[home].tensile.loaders.push(loader);
    }
    containers.iter_mut().for_each(note_lost_library);
}

/// Reads the kernel directory of a library that was named by itself, unless that has been read already.
fn unnamed_directory(containers: &[Container], id: usize, walk: Walk) -> Option<Container> {
    let library = Some(&containers[id]).filter(|it| matches!(it.shape, Shape::File))?;
    let (_, directory) = kernels::place_on_disk(library.tensile.loaders.first()?)?;
    holder_of(&directory, containers)
        .is_none()
        .then(|| Container {
            shape: Shape::WithKernels,
            ..walk.path(&directory)
        })
}

/// The container in which a directory on disk lies, and its inner path there.
fn holder_of(directory: &Path, containers: &[Container]) -> Option<(usize, String)> {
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

/// The container with the kernels of a library that was found in container `id`. A directory or an
/// archive must hold its libraries' kernels itself.
fn home_of(loader: &Loader, containers: &[Container], id: usize) -> (usize, Kernels) {
    let on_disk = || {
        let (place, directory) = kernels::place_on_disk(loader)?;
        let (home, directory) = holder_of(&directory, containers)?;
        Some((
            home,
            kernels::kernels_in(directory, place, &[&containers[home]]),
        ))
    };
    let within = || Some((id, kernels::opened_by(loader, &[&containers[id]])?));
    let anywhere_in = |home| Some((home, kernels::anywhere_in(&containers[home], loader)?));
    let found = match containers[id].shape {
        Shape::File | Shape::WithKernels => {
            on_disk().or_else(|| (0..containers.len()).find_map(anywhere_in))
        }
        _ => within().or_else(|| anywhere_in(id)),
    };
    found.unwrap_or_else(|| (id, kernels::absent(loader)))
}

/// The same for packages. A library's directory must be in its own package, or in those that it depends
/// on or recommends. `is_sibling` tells whether such an entry is for a package of its own source.
pub fn connect_packages(
    containers: &mut [&mut Container],
    is_sibling: impl Fn(&Package, &str) -> bool,
) {
    links::follow_links(containers);
    let controls = containers.iter().filter_map(|it| it.control());
    let packages = Packages::new(controls.map(with_all_relations).collect());
    let files = Vec::from_iter(containers.iter().map(|it| shared_files(it)));

    // The libraries come first, as a package that lends them its directory need not borrow for it.
    let ids = 0..containers.len();
    let (libraries, rest): (Vec<_>, Vec<_>) =
        ids.partition(|id| !containers[*id].tensile.loaders.is_empty());
    for id in libraries {
        let companions = Companions::of(&packages, id, &is_sibling);
        for mut loader in std::mem::take(&mut containers[id].tensile.loaders) {
            loader.kernels = companions.kernels_for(&loader, containers, id);
            if let Kernels::Found(directory) = &loader.kernels {
                for &other in &companions.at_hand {
                    containers[other]
                        .tensile
                        .lent
                        .insert(directory.path.clone());
                }
            }
            containers[id].tensile.loaders.push(loader);
        }
        companions.lend_to(containers[id], &files);
    }
    for id in rest {
        if !files[id].is_empty() && containers[id].tensile.lent.is_empty() {
            Companions::of(&packages, id, &is_sibling).lend_to(containers[id], &files);
        }
    }
    containers.iter_mut().for_each(|it| note_lost_library(it));
}

/// The packages that come with one package.
struct Companions {
    at_hand: Vec<usize>,
    /// Whether one of its own source is not at hand, and may hold kernels.
    lacks_sibling: bool,
}

impl Companions {
    fn of(packages: &Packages, id: usize, is_sibling: impl Fn(&Package, &str) -> bool) -> Self {
        let package = &packages.all[id];
        let built = packages
            .all
            .iter()
            .find(|it| !it.is_architecture_independent());
        let native = package.runs_as(built.map_or("all", Package::architecture));
        // A Depends that is malformed is reported where the package is judged.
        let reached = packages.reach(&[id], native).unwrap_or_default();
        let may_hold_kernels =
            |entry| is_sibling(package, entry) && !is_documentation(name_in(entry));
        Self {
            at_hand: reached.packages.iter().skip(1).map(|(id, _)| *id).collect(),
            lacks_sibling: reached
                .unmet
                .iter()
                .any(|(_, entry)| may_hold_kernels(entry)),
        }
    }

    fn kernels_for(&self, loader: &Loader, containers: &[&mut Container], id: usize) -> Kernels {
        // Of a directory that lies wholly in other packages, some may be in the one that is not at hand.
        let others = self.at_hand.iter().filter(|_| !self.lacks_sibling);
        let searched = Vec::from_iter(others.chain([&id]).map(|at| &*containers[*at]));
        match kernels::opened_by(loader, &searched).unwrap_or_else(|| kernels::absent(loader)) {
            Kernels::Absent(_) if self.lacks_sibling => Kernels::Unread,
            kernels => kernels,
        }
    }

    fn lend_to(self, container: &mut Container, files: &[Arc<[Member]>]) {
        let lent = self.at_hand.iter().map(|id| files[*id].clone());
        container.tensile.lenders = lent.filter(|files| !files.is_empty()).collect();
        container.tensile.lacks_sibling = self.lacks_sibling;
    }
}

fn shared_files(container: &Container) -> Arc<[Member]> {
    kernel_files(container).cloned().collect()
}

/// Lets one package speak for each kernel directory, as on a machine that has them all. If a library
/// opens the directory, that is its package, with what `connect_packages` has found for it.
pub fn install_together(packages: &mut [Container]) {
    let mut homes = HashMap::new();
    for (id, package) in packages.iter().enumerate() {
        homes.extend(
            package
                .tensile
                .opened()
                .map(|(_, it)| (it.path.clone(), id)),
        );
    }
    for id in 0..packages.len() {
        let files = shared_files(&packages[id]);
        let directories = files.iter().filter_map(|it| set_directory(&it.inner_path));
        for directory in HashSet::<&str>::from_iter(directories) {
            let home = *homes.entry(directory.to_owned()).or_insert(id);
            if home != id {
                packages[id].tensile.lent.insert(directory.to_owned());
                if packages[home].tensile.opened().next().is_none() {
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
