//! Filters that would give a list which their author cannot have meant. These rules are for options
//! that someone types. Those that a package has recorded are not held to them.

use std::path::Path;

use super::options::Filters;
use super::suite::control_around;
use crate::debian::BUILD_DEPENDS;
use crate::diagnostic::{Error, Result, join};
use crate::targets::table::PROCESSORS;
use crate::targets::{Picked, Selector, Target, TargetList};

/// rocPRIM, and the libraries that are built on it.
const ROCPRIM: [&str; 3] = ["librocprim-dev", "libhipcub-dev", "librocthrust-dev"];

/// A list from the environment stands in for the one that the filters were written for, and may
/// lack a GPU that they name.
pub fn refuse(filters: &Filters, list: &TargetList, is_from_environment: bool) -> Result<()> {
    let all: TargetList = list.iter().chain(filters.added()).cloned().collect();
    if !is_from_environment {
        misspelt_name(filters, &all)?;
    }
    let exclude = Selector::union(&filters.exclude);
    for target in filters.added() {
        if !exclude
            .targets()
            .any(|named| named.has_processor_of(target))
        {
            dropped_addition(filters, &exclude.without_generics_in(&all), target)?;
        }
    }
    let unknown = all.iter().filter(|target| target.family_row().is_none());
    unknown
        .filter(|target| exclude.choose(target) != Picked::All)
        .try_for_each(|target| unknown_family(filters, target))
}

/// rocPRIM launches a kernel with the sizes for the real GPU, which one for a generic target does not fit.
pub fn generic_beside_rocprim(filters: &Filters, directory: &Path) -> Result<()> {
    if filters.generic.is_empty() {
        return Ok(());
    }
    let control = control_around(directory)?;
    let dependencies = control.map_or(Ok(Vec::new()), |it| it.dependencies(&BUILD_DEPENDS))?;
    let mut names = dependencies.iter().flat_map(|it| &it.0).map(|it| it.name());
    let Some(name) = names.find(|name| ROCPRIM.contains(name)) else {
        return Ok(());
    };
    let problem = format!(
        "this source build-depends on {name}, and rocPRIM's kernels for a generic target \
         do not fit their launches; remove the option"
    );
    Err(Error::at("--generic", problem))
}

fn misspelt_name(filters: &Filters, list: &TargetList) -> Result<()> {
    let is_listed = |target: &Target| list.iter().any(|entry| entry.has_processor_of(target));
    for (flag, selector) in filters.selectors() {
        let mut named = selector.targets();
        let Some(target) = named.find(|target| target.row().is_none() && !is_listed(target)) else {
            continue;
        };
        // Of names that are equally near, those in the list come first.
        let mut names = Vec::from_iter(PROCESSORS.iter().map(|row| row.name));
        names.sort_by_cached_key(|name| {
            let distance = strsim::osa_distance(name, target.processor());
            (distance, !is_listed(&Target::named(*name)))
        });
        let problem = format!(
            "{target} is neither in the list nor a GPU that this program knows; \
             the nearest names are {}",
            join(&names[..3], ", ")
        );
        return Err(Error::at(flag, problem));
    }
    Ok(())
}

fn dropped_addition(filters: &Filters, exclude: &Selector, added: &Target) -> Result<()> {
    let mut only = filters.only.iter();
    let problem = if let Some(only) = only.find(|only| only.choose(added) != Picked::All) {
        format!("--only {only} would drop it; write --only {only},{added}")
    } else if exclude.choose(added) != Picked::Nothing {
        let exclude = exclude.touching(added);
        format!("--exclude {exclude} would drop it; exclude the other targets by name")
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!(
        "--add {added}: {problem}, or take {added} out of --add"
    )))
}

/// Only the table knows a GPU's family, so `--only cdna` would drop every newer one.
fn unknown_family(filters: &Filters, target: &Target) -> Result<()> {
    let is_in_doubt = |only: &&Selector| {
        only.has_family_of(target.vendor()) && only.choose(target) == Picked::Nothing
    };
    let Some(only) = filters.only.iter().find(is_in_doubt) else {
        return Ok(());
    };
    let problem = format!(
        "this program does not know the family of {target}; \
         write --only {only},{target} to keep it, or --exclude {target}"
    );
    Err(Error::at(format!("--only {only}"), problem))
}
