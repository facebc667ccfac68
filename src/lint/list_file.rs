//! The list file in use. AMD's rocm_agent_enumerator reads the same `ROCM_TARGET_LST`, but
//! takes only a bare processor from the first column of each line.

use super::finding::{Code, Finding};
use crate::diagnostic::{Place, quote};
use crate::query::ListFile;
use crate::targets::{TargetList, list_lines};

pub fn check(file: &ListFile) -> Vec<Finding> {
    let findings = list_lines(&file.text).filter_map(|(number, line)| {
        let (found, fix) = deviation(line)?;
        let message = format!(
            "{} has {found}, but rocm_agent_enumerator reads one bare processor a line; {fix}",
            quote(line)
        );
        Some(Code::NonstandardList.at(Place::new(&file.name, number), message))
    });
    findings.collect()
}

fn deviation(line: &str) -> Option<(&'static str, &'static str)> {
    if line.contains('#') {
        return Some(("a comment", "remove it"));
    }
    let list = TargetList::parse_field(line).ok()?;
    let mut targets = list.iter();
    let target = targets.next()?;
    let name = target.processor();
    if targets.next().is_some() {
        Some((
            "several targets",
            "give each a line, as --format lines does",
        ))
    } else if !name.starts_with("gfx") || name.ends_with("-strict") {
        Some((
            "a name of another kind",
            "pass this target to the build by flag",
        ))
    } else if target.has_features() {
        Some(("features", "pass this target to the build by flag"))
    } else if !line.starts_with(name) {
        Some((
            "an indent, a byte order mark or another spelling",
            "rewrite the file with --format lines",
        ))
    } else {
        None
    }
}
