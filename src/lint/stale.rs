//! `stale-targets`: packages that were built for less than their list, in a .deb or an index.

use super::finding::{Code, Finding};
use super::lists::Expected;
use crate::debian::{Package, Packages, field};
use crate::diagnostic::{Notes, Place, Result};
use crate::query::Options;
use crate::targets::{TargetList, Vendor};

/// What a package was built for, and what it should have been.
pub struct Standing {
    pub place: Place,
    pub built_for: TargetList,
    pub expected: Expected,
}

/// The options that a package records, or `invalid-options`.
pub fn recorded_options(
    package: &Package,
    place: &Place,
) -> std::result::Result<Option<Options>, Finding> {
    let text = package.value(field::OPTIONS);
    let options = (!text.is_empty())
        .then(|| Options::from_record(text))
        .transpose();
    options.map_err(|problem| {
        let (name, field) = (package.name(), field::OPTIONS);
        let message = format!("{name} has a bad {field}: {problem}; let dh_rocm fill the field");
        Code::InvalidOptions.at(place.clone(), message)
    })
}

/// `standings` has an entry for each of `packages`, which is `None` for one that is not judged.
pub fn check(
    packages: &Packages,
    standings: &[Option<Standing>],
    id: usize,
    notes: &mut Notes,
) -> Result<Option<Finding>> {
    let (package, Some(standing)) = (&packages.all[id], &standings[id]) else {
        return Ok(None);
    };
    let Standing {
        place,
        built_for,
        expected,
    } = standing;
    let mut missing = expected
        .required
        .of_vendor(Vendor::Amd)
        .unserved_by(built_for);
    // dh_rocm declares no more for a wrapper than the packages below it have.
    if !missing.is_empty() && !package.value(field::OPTIONS).is_empty() {
        for sibling in packages
            .siblings_below(id)?
            .into_iter()
            .filter_map(|id| standings[id].as_ref())
        {
            missing = missing.served_by(&sibling.expected.required);
        }
    }
    if missing.is_empty() {
        return Ok(None);
    }

    let fault = format!(
        "{} lacks {missing}, which {} has",
        package.name(),
        expected.title
    );
    if let Some(doubt) = &expected.doubt {
        notes.remark(format!("{place}: {fault}; that is not judged, as {doubt}"));
        return Ok(None);
    }
    let message = format!(
        "{fault}; rebuild source package {} or, if it is narrowed on purpose, let dh_rocm record its options",
        package.source().0
    );
    Ok(Some(Code::StaleTargets.at(place.clone(), message)))
}
