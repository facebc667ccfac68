//! A container together with the kernel directories that are checked in it.
//!
//! rocBLAS, hipBLASLt and hipSPARSELt load their GPU code from a kernel directory, whose files may be
//! spread over several packages. Each directory is checked once, in the container that is its owner.
//! `connect` finds the directories.
//!
//! A package is *at hand* if it is among the containers that are checked together.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::rc::Rc;

use super::tensile_files::LAZY_CATALOG;
use crate::checks::container::{Container, KernelLoader, Member};
use crate::checks::paths::file_name;
use crate::targets::Vendor;

#[derive(Debug, Default)]
pub struct KernelDirectory {
    /// The container in which the directory is checked. That is the library's own package, if any.
    pub owner: usize,
    /// The directory's path within the container, with a final slash.
    pub path: String,
    /// The libraries that open the directory. There are none if only the kernels are at hand.
    pub libraries: Vec<KernelLoader>,
    /// The names of the directory's subdirectories. They are collected only if a library opens the
    /// directory.
    pub subdirectories: BTreeSet<String>,
    /// The other containers whose files in the directory are checked by the owner.
    pub contributors: Vec<usize>,
    /// The kernel files of the containers that are installed with the owner, in any directory.
    pub other_files: Vec<Rc<[Member]>>,
    /// True if more of the directory may be in a package that is not at hand.
    pub may_be_partial: bool,
    /// True if the libraries open the directory only when their environment variable is set to its
    /// path.
    pub needs_variable: bool,
}

/// A library whose kernel directory cannot be checked.
#[derive(Debug)]
pub struct MissingKernels {
    /// The container with the library.
    pub owner: usize,
    pub path: String,
    pub inner_path: String,
    pub cause: Absence,
}

#[derive(Debug)]
pub enum Absence {
    /// The library finds no kernels in this place, which is relative to the library's directory.
    NotAt(String),
    /// The kernels may be in a package that is not at hand.
    NotAtHand,
    /// Only a link such as librocblas.so.4 is there, and the library itself is gone.
    NoLibrary,
}

/// The kernel directories that were found among containers that are checked together, and the
/// libraries that lack one.
#[derive(Debug, Default)]
pub struct Kernels {
    pub directories: Vec<KernelDirectory>,
    pub missing: Vec<MissingKernels>,
}

/// A container, with access to the kernel directories that are checked in it. This type
/// dereferences to the container.
#[derive(Debug)]
pub struct BuiltFiles {
    container: Container,
    id: usize,
    kernels: Rc<Kernels>,
}

impl Deref for BuiltFiles {
    type Target = Container;

    fn deref(&self) -> &Container {
        &self.container
    }
}

impl KernelDirectory {
    /// Returns the files that other containers add to the directory.
    pub fn added_files(&self) -> impl Iterator<Item = &Member> + Clone {
        let files = self.other_files.iter().flat_map(|files| files.iter());
        files.filter(|file| file.inner_path.starts_with(&self.path))
    }
}

impl BuiltFiles {
    pub(super) fn all(containers: Vec<Container>, kernels: Kernels) -> Vec<Self> {
        let kernels = Rc::new(kernels);
        let with_kernels = |(id, container)| Self {
            container,
            id,
            kernels: kernels.clone(),
        };
        containers
            .into_iter()
            .enumerate()
            .map(with_kernels)
            .collect()
    }

    /// Wraps a container without looking for kernel directories.
    pub fn alone(container: Container) -> Self {
        Self {
            container,
            id: 0,
            kernels: Rc::default(),
        }
    }

    /// Returns the kernel directories that are checked in this container.
    pub fn kernel_directories(&self) -> impl Iterator<Item = &KernelDirectory> + Clone {
        self.kernels
            .directories
            .iter()
            .filter(|it| it.owner == self.id)
    }

    /// Returns this container's kernel directories that a library opens.
    pub fn opened_directories(&self) -> impl Iterator<Item = &KernelDirectory> + Clone {
        self.kernel_directories()
            .filter(|it| !it.libraries.is_empty())
    }

    pub fn kernel_directory(&self, path: &str) -> Option<&KernelDirectory> {
        self.kernel_directories().find(|it| it.path == path)
    }

    /// Returns the files that other containers add to this container's kernel directories.
    pub fn added_files(&self) -> impl Iterator<Item = &Member> + Clone {
        self.kernel_directories()
            .flat_map(KernelDirectory::added_files)
    }

    pub fn missing_kernels(&self) -> impl Iterator<Item = &MissingKernels> {
        self.kernels.missing.iter().filter(|it| it.owner == self.id)
    }

    /// True if this container's files in a directory are a part of another container's kernel directory.
    pub fn is_checked_elsewhere(&self, path: &str) -> bool {
        let mut all = self.kernels.directories.iter();
        self.kernel_directory(path).is_none()
            && all.any(|it| it.path == path && it.contributors.contains(&self.id))
    }

    /// True if the container has AMD GPU code, or may have some, or evidently was meant to have some.
    pub fn may_have_amd_code(&self) -> bool {
        self.may_hold(Vendor::Amd) || self.missing_kernels().next().is_some() || self.has_catalog()
    }

    fn has_catalog(&self) -> bool {
        let mut files = self.parsed_files();
        files.any(|file| file_name(&file.inner_path).starts_with(LAZY_CATALOG))
    }

    /// Describes the kernels that could not be checked because their package is not at hand, if any.
    pub fn unread_kernels(&self) -> Option<String> {
        let mut missing = self.missing_kernels();
        if let Some(library) = missing.find(|it| matches!(it.cause, Absence::NotAtHand)) {
            return Some(format!(
                "the kernel directory of {}",
                file_name(&library.path)
            ));
        }
        let is_partial =
            self.kernel_directories().any(|it| it.may_be_partial) && self.has_catalog();
        is_partial.then(|| {
            format!(
                "the rest of the kernel directory of {}",
                file_name(&self.path)
            )
        })
    }

    /// Returns a remark for each library that finds its kernels only if its variable is set.
    pub fn needed_variables(&self) -> impl Iterator<Item = String> {
        let directories = self.kernel_directories().filter(|it| it.needs_variable);
        directories.flat_map(|directory| {
            directory.libraries.iter().map(|library| {
                let (name, variable) = (file_name(&library.path), &library.needs.variable);
                let path = self.path_of(directory.path.trim_end_matches('/'));
                format!("{name} finds its kernels only if {variable} is set to {path}")
            })
        })
    }
}
