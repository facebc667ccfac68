//! Refuses filters that would give a list which their author cannot have meant.
//!
//! These rules are for options that someone has typed. They do not apply to the options that a built
//! package has recorded.

use std::path::Path;

use super::base_list::BaseList;
use super::options::Filters;
use super::suite::control_around;
use crate::debian::control::BUILD_FIELDS;
use crate::debian::relation::{Dependency, Relation};
use crate::diagnostic::{Error, Result, join};
use crate::targets::table::PROCESSORS;
use crate::targets::{Picked, Selector, Target, TargetList};

/// The -dev packages of rocPRIM, which comes first, and of the libraries that are built on rocPRIM.
const ROCPRIM: [&str; 3] = ["librocprim-dev", "libhipcub-dev", "librocthrust-dev"];

/// The first version of those libraries that is known to work with generic targets.
const ROCPRIM_WITH_GENERIC: &str = "10";

/// Refuses a misspelt name, an added target that another filter would drop, and a family in
/// `--only` that would drop a GPU of unknown family. Spelling is not checked against a list from
/// the environment: that list replaces the one that the filters were written for, and so may lack a
/// GPU that the filters mention.
pub fn refuse(filters: &Filters, list: &TargetList, is_from_environment: bool) -> Result<()> {
    let all: TargetList = list.iter().chain(filters.added()).cloned().collect();
    if !is_from_environment {
        misspelt_name(filters, &all)?;
    }
    let exclude = Selector::union(&filters.exclude);
    for added in filters.added() {
        // Someone who excludes an added target by its name does so on purpose.
        if !exclude.targets().any(|it| it.has_processor_of(added)) {
            dropped_addition(filters, &exclude.groups(), added)?;
        }
    }
    let unknown = all.iter().filter(|target| target.family_row().is_none());
    unknown
        .filter(|target| exclude.choose(target) != Picked::All)
        .try_for_each(|target| unknown_family(filters, target))
}

/// Gives the right remedy for `--only gfx942` on a list without gfx942, which would leave no target.
pub fn only_unlisted_targets(filters: &Filters, list: &BaseList) -> Result<()> {
    let picks_nothing = |only: &&Selector| {
        let mut entries = list.targets.iter().chain(filters.added());
        !only.has_group() && entries.all(|entry| only.choose(entry) == Picked::Nothing)
    };
    match filters.only.iter().find(picks_nothing) {
        Some(only) => Err(Error::Negative(format!(
            "{only} is not in {}, so --only leaves no target; \
             to build for {only}, use --add {only}",
            list.title
        ))),
        None => Ok(()),
    }
}

/// Refuses `--generic` in a source package that may be built with an older rocPRIM. Such a rocPRIM
/// launches a kernel with the sizes for the real GPU, and a kernel that was compiled for a generic
/// target does not fit those sizes.
pub fn generic_beside_rocprim(filters: &Filters, directory: &Path) -> Result<()> {
    if filters.generic.is_empty() {
        return Ok(());
    }
    let control = control_around(directory)?;
    let dependencies = control.map_or(Ok(Vec::new()), |it| it.dependencies(&BUILD_FIELDS))?;
    let is_new = |relation: &Relation| relation.requires_at_least(ROCPRIM_WITH_GENERIC);
    let comes_with_new = |relation: &Relation, name: &str| {
        let is_new_enough =
            |it: &Relation| it.name() == name && is_new(it) && it.applies_whenever(relation);
        dependencies
            .iter()
            .any(|Dependency(any)| any.iter().all(is_new_enough))
    };
    let may_be_old = |it: &&Relation| {
        ROCPRIM.contains(&it.name())
            && !is_new(it)
            && !comes_with_new(it, it.name())
            && !comes_with_new(it, ROCPRIM[0])
    };
    let Some(relation) = dependencies.iter().flat_map(|it| &it.0).find(may_be_old) else {
        return Ok(());
    };
    let (name, version) = (relation.name(), ROCPRIM_WITH_GENERIC);
    let problem = format!(
        "this source package build-depends on {name}, and before version {version} rocPRIM's kernels \
         do not work when they are built for a generic target; \
         build-depend on {name} (>= {version}), or remove --generic"
    );
    Err(Error::at("--generic", problem))
}

/// Refuses a target in a selector that is neither in `list` nor in the processor table.
fn misspelt_name(filters: &Filters, list: &TargetList) -> Result<()> {
    let is_listed = |target: &Target| list.iter().any(|entry| entry.has_processor_of(target));
    for (option, selector) in filters.selectors() {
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
        return Err(Error::at(option, problem));
    }
    Ok(())
}

/// Refuses filters that would drop all or part of the target `added`.
fn dropped_addition(filters: &Filters, exclude: &Selector, added: &Target) -> Result<()> {
    let mut only = filters.only.iter();
    let problem = if let Some(only) = only.find(|only| only.choose(added) != Picked::All) {
        format!("--only {only} would drop this target; write --only {only},{added}")
    } else if exclude.choose(added) != Picked::Nothing {
        let exclude = exclude.excluding(added);
        format!(
            "--exclude {exclude} would drop this target; write the unwanted targets in --exclude one by one"
        )
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!(
        "--add {added}: {problem}, or remove {added} from --add"
    )))
}

/// Refuses a family in `--only` if the family of `target` is unknown. Only the table knows the
/// families, so `--only cdna` would silently drop a CDNA GPU that is newer than the table.
fn unknown_family(filters: &Filters, target: &Target) -> Result<()> {
    let is_in_doubt = |only: &&Selector| {
        only.has_family_of(target.vendor()) && only.choose(target) == Picked::Nothing
    };
    let Some(only) = filters.only.iter().find(is_in_doubt) else {
        return Ok(());
    };
    let problem = format!(
        "this program does not know the family of {target}; \
         write --only {only},{target} to keep that GPU, or --exclude {target} to drop it"
    );
    Err(Error::at(format!("--only {only}"), problem))
}
