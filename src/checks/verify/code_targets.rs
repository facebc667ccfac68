//! The AMD targets for which a package has any GPU code.

use super::built_files::{BuiltFiles, KernelDirectory};
use crate::checks::container::Member;
use crate::checks::targets::{Image, sorted};
use crate::targets::{Target, TargetList, Vendor};

pub struct CodeTargets {
    /// The targets of all the package's files, in the order of the processor table.
    pub targets: TargetList,
    /// The targets of the files that `dh_rocm -X` has not excluded.
    pub checked: TargetList,
    /// True if every file was examined and none is damaged, so that the package can have no other
    /// targets.
    pub is_complete: bool,
}

/// Returns the targets of a package's GPU code. The files that other packages add to the kernel
/// directories of this package's libraries count too.
pub fn code_targets(built: &BuiltFiles) -> CodeTargets {
    let added = built
        .opened_directories()
        .flat_map(KernelDirectory::added_files);
    let checked = Vec::from_iter(built.files().chain(added));
    let hidden = built.hidden.iter().map(|(_, container)| container);
    let all = Vec::from_iter(
        checked
            .iter()
            .copied()
            .chain(hidden.clone().flat_map(|it| it.files())),
    );
    let targets_of = |files: &[&Member]| {
        Image::targets(Vendor::Amd, files.iter().flat_map(|it| it.code.images()))
    };
    CodeTargets {
        targets: targets_of(&all),
        checked: targets_of(&checked),
        is_complete: hidden.chain([&**built]).all(|it| it.errors.is_empty())
            && !all.iter().any(|file| file.code.has_unread(Vendor::Amd)),
    }
}

/// Returns the list that every file must serve where no list is known: all the targets that any file has.
/// SPIR-V is left out unless there is nothing else, because it serves no processor in Debian.
pub fn common_targets<'a>(targets: impl IntoIterator<Item = &'a Target>) -> TargetList {
    let all = sorted(&targets.into_iter().cloned().collect());
    let compiled = Vec::from_iter(all.iter().filter(|it| !it.is_spirv()).cloned());
    if compiled.is_empty() {
        all
    } else {
        TargetList::buildable(compiled)
    }
}
