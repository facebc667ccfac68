//! What the checks need to know of one processor.

use crate::targets::Target;
use crate::targets::table::PROCESSORS;

/// The processor that a code object's `e_flags` name, if the table has it.
pub fn from_elf_mach(mach: u8) -> Option<Target> {
    let row = PROCESSORS
        .iter()
        .find(|row| row.cell("mach") == format!("{mach:#04x}"))?;
    Some(Target::named(row.name))
}

/// Whether `HSA_OVERRIDE_GFX_VERSION` lets `gpu` run the code for a processor.
pub fn can_stand_in_for(code: &Target, gpu: &Target) -> bool {
    is_named_in("override", code, gpu)
}

/// Whether Debian's HIP 5.7 loads that code for `gpu` unasked.
pub fn is_fallback_for(code: &Target, gpu: &Target) -> bool {
    is_named_in("fallback", code, gpu)
}

fn is_named_in(column: &str, code: &Target, gpu: &Target) -> bool {
    let gpus = code.row().map_or("", |row| row.cell(column));
    gpus.split(',').any(|name| name == gpu.processor())
}

/// The states of sramecc and xnack.
pub fn features(target: &Target) -> (Option<bool>, Option<bool>) {
    (target.sramecc, target.xnack)
}

/// The devices that it stands for: each feature that it leaves open is on or off.
pub fn each_state(target: &Target) -> indexmap::IndexSet<Target> {
    let states = |feature: Option<bool>| [false, true].map(|state| feature.or(Some(state)));
    let pairs = states(target.sramecc)
        .into_iter()
        .flat_map(|sramecc| states(target.xnack).map(|xnack| (sramecc, xnack)));
    pairs
        .map(|(sramecc, xnack)| target.with_features(sramecc, xnack))
        .collect()
}

/// The processors of a family that a directory is named for, such as gfx9 or gfx110x.
pub fn of_family(name: &str) -> Vec<Target> {
    let stem = name.trim_end_matches('x');
    let length = if stem == name {
        name.len() + 2
    } else {
        name.len()
    };
    let members = PROCESSORS.iter().filter(|row| {
        stem.len() > "gfx".len() && row.name.starts_with(stem) && row.name.len() == length
    });
    members.map(|row| Target::named(row.name)).collect()
}

/// Sorts by the table's order, with what the table lacks at the end.
pub fn sort_key(target: &Target) -> impl Ord + use<> {
    let rank = PROCESSORS
        .iter()
        .position(|row| row.name == target.processor());
    (rank.unwrap_or(usize::MAX), target.to_string())
}
