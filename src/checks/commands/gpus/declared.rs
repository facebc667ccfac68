//! What the targets field says about a GPU, for binary packages whose own files cannot tell.

use super::verdict::{Reason, Subject, Verdict};
use crate::checks::debian::package_of;
use crate::checks::machine::Gpu;
use crate::checks::messages::all_targets;
use crate::checks::targets::Image;
use crate::debian::package::TARGETS_FIELD;

/// Returns a remark for each binary package that declares targets, but in which no code for the
/// GPU's vendor was found. A wrapper is such a package. The field is only a claim, so it never
/// changes the verdict.
///
/// If other files have decided the verdict, a field is mentioned only where it contradicts "runs".
pub fn remarks_on_fields(subject: &Subject, gpu: &Gpu, verdict: &Verdict) -> Vec<String> {
    let found_no_code = matches!(verdict, Verdict::Unused | Verdict::Unknown(Reason::Unread));
    let vendor = gpu.device.vendor();
    let without_code = subject
        .containers
        .iter()
        .filter(|container| !container.holds(vendor));

    let mut remarks = Vec::new();
    for control in without_code.filter_map(|container| container.control()) {
        let package = package_of(control);
        let name = package.name();
        let Ok(declared) = package.targets() else {
            remarks.push(format!("the {TARGETS_FIELD} field of {name} is malformed"));
            continue;
        };
        let is_included = declared
            .iter()
            .any(|target| gpu.loads(&Image::Object(target.clone())));
        let contradicts_verdict =
            verdict.runs() && !is_included && !declared.of_vendor(vendor).is_empty();
        if found_no_code && !declared.is_empty() || contradicts_verdict {
            let includes = if is_included {
                "includes"
            } else {
                "does not include"
            };
            remarks.push(format!(
                "{name} declares {}, which {includes} this GPU",
                all_targets(declared.iter())
            ));
        }
    }
    remarks
}
