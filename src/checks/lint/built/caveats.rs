//! What a pass must say of kernel directories.

use crate::checks::container::{Container, Kernels};
use crate::checks::paths::file_name;
use crate::checks::verify::has_lazy_catalog;

/// What a sentence calls the kernels that a container needs, if they were not all read.
pub fn unread_kernels(container: &Container) -> Option<String> {
    let mut loaders = container.tensile.loaders.iter();
    match loaders.find(|loader| matches!(loader.kernels, Kernels::Unread)) {
        Some(loader) => Some(format!(
            "the kernel directory of {}",
            file_name(&loader.path)
        )),
        None if container.tensile.lacks_sibling && has_lazy_catalog(container) => Some(format!(
            "the rest of the kernel directory of {}",
            file_name(&container.path)
        )),
        None => None,
    }
}

/// A clause for each library that finds its kernels only if its variable is set.
pub fn needed_variables(container: &Container) -> impl Iterator<Item = String> {
    let opened = container.tensile.opened();
    opened
        .filter(|(_, it)| it.needs_variable)
        .map(|(loader, directory)| {
            let (name, variable) = (file_name(&loader.path), &loader.needs.variable);
            let path = container.path_of(directory.path.trim_end_matches('/'));
            format!("{name} finds its kernels only if {variable} names {path}")
        })
}
