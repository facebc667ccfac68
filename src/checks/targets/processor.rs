//! The facts about a processor that only the checks need.

use crate::targets::Target;
use crate::targets::table::PROCESSORS;

/// Returns the processor for the machine number in a code object's `e_flags`, if the processor
/// table has that number.
pub fn from_elf_mach(mach: u8) -> Option<Target> {
    let row = PROCESSORS
        .iter()
        .find(|row| row.cell("mach") == format!("{mach:#04x}"))?;
    Some(Target::named(row.name))
}

/// True if `gpu` can safely run the code for the processor `code` under `HSA_OVERRIDE_GFX_VERSION`.
pub fn can_stand_in_for(code: &Target, gpu: &Target) -> bool {
    is_named_in("override", code, gpu)
}

/// True if Debian's HIP 5.7 falls back to the code for the processor `code` on `gpu`, without any
/// variable.
pub fn is_fallback_for(code: &Target, gpu: &Target) -> bool {
    is_named_in("fallback", code, gpu)
}

fn is_named_in(column: &str, code: &Target, gpu: &Target) -> bool {
    let gpus = code.row().map_or("", |row| row.cell(column));
    gpus.split(',').any(|name| name == gpu.processor())
}

/// Returns the states of sramecc and xnack, in that order.
pub fn features(target: &Target) -> (Option<bool>, Option<bool>) {
    (target.sramecc, target.xnack)
}

/// Returns `target` in every state of its features. A feature that `target` leaves open is tried
/// both on and off.
pub fn each_state(target: &Target) -> indexmap::IndexSet<Target> {
    let states = |feature: Option<bool>| [false, true].map(|state| feature.or(Some(state)));
    let pairs = states(target.sramecc)
        .into_iter()
        .flat_map(|sramecc| states(target.xnack).map(|xnack| (sramecc, xnack)));
    pairs
        .map(|(sramecc, xnack)| target.with_features(sramecc, xnack))
        .collect()
}

/// Returns the processors that a directory's name stands for, such as gfx9 or gfx110x.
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

/// Returns a key that sorts targets in the order of the processor table, with unknown targets last.
pub fn sort_key(target: &Target) -> impl Ord + use<> {
    let rank = PROCESSORS
        .iter()
        .position(|row| row.name == target.processor());
    (rank.unwrap_or(usize::MAX), target.to_string())
}
