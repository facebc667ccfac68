//! Which AMD targets a package holds.

use super::per_gpu::set_directory;
use crate::checks::container::{Container, Member};
use crate::checks::targets::Image;
use crate::targets::{TargetList, Vendor};

pub struct Held {
    /// What any of its files has code for, in the table's order.
    pub targets: TargetList,
    /// Whether none of them is damaged or unread, so that there can be no others.
    pub is_all: bool,
}

/// Its hidden files count, and so do those that other packages add to the kernel directories which its
/// libraries open.
pub fn held_by(container: &Container) -> Held {
    let hidden = container.hidden.iter().map(|(_, found)| found);
    let mut parts = hidden.chain([container]);
    let is_opened = |file: &&Member| {
        let mut opened = container.tensile.opened();
        opened.any(|(_, directory)| set_directory(&file.inner_path) == Some(&directory.path))
    };
    let borrowed = container.tensile.borrowed().filter(is_opened);
    let mut files = parts.clone().flat_map(Container::files).chain(borrowed);
    Held {
        targets: Image::targets(
            Vendor::Amd,
            files.clone().flat_map(|file| file.code.images()),
        ),
        is_all: parts.all(|it| it.errors.is_empty())
            && !files.any(|it| it.code.has_unread(Vendor::Amd)),
    }
}
