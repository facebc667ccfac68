//! Checks list files. AMD's rocm_agent_enumerator reads the same `ROCM_TARGET_LST`, but understands
//! only a processor's name at the start of each line.

use std::path::Path;

use super::finding::{Code, Finding};
use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::{Input, MIB, read_text};
use crate::query::base_list::ListFile;
use crate::targets::list::{is_separator, list_lines};
use crate::targets::{Devices, Target, TargetList};

/// Reads a file from the command line that is not a built file. Fails unless the file looks like a
/// list of targets.
pub fn read(path: &Path) -> Result<ListFile> {
    let text = read_text(path, MIB)
        .unwrap_or_default()
        .to_ascii_lowercase();
    let mut items = list_lines(&text).filter_map(|(_, line)| {
        line.split('#')
            .next()?
            .split(is_separator)
            .find(|item| !item.is_empty())
    });
    let starts_like_list = items
        .next()
        .is_some_and(|item| item.starts_with("gfx") || item.parse::<Target>().is_ok());
    if !starts_like_list && path.extension().is_none_or(|extension| extension != "lst") {
        let problem = "not a built file or a list of targets; give a source tree, a .deb, \
             a .changes file, a library, a directory or a list file";
        return Err(Error::at(path.display(), problem));
    }
    let file = ListFile::read("lint", &Input::File(path.to_owned()))?;
    file.parse("lint").map(|_| file)
}

pub fn check(file: &ListFile) -> Vec<Finding> {
    let whole = Devices::of(&TargetList::parse_field(&file.text).unwrap_or_default());
    let findings = list_lines(&file.text).filter_map(|(number, line)| {
        let targets = TargetList::parse_field(line).ok()?;
        let message = match targets.iter().find(|target| target.row().is_none()) {
            Some(unknown) => format!(
                "{unknown} is not a GPU that this program knows; \
                 check its spelling, or pass --allow nonstandard-list if the GPU is new"
            ),
            None => {
                let (found, fix) = deviation(line, &targets, &whole)?;
                format!(
                    "{} has {found}, \
                     but AMD's rocm_agent_enumerator expects only a processor's name \
                     on each line; {fix}",
                    quote(line)
                )
            }
        };
        Some(Code::NonstandardList.at(Place::new(&file.name, number), message))
    });
    findings.collect()
}

/// Returns what rocm_agent_enumerator would misread in `line`, and the remedy. `list` has the
/// targets of that line, and `whole` has the GPUs of the whole file.
fn deviation(
    line: &str,
    list: &TargetList,
    whole: &Devices,
) -> Option<(&'static str, &'static str)> {
    if line.contains('#') {
        return Some(("a comment", "remove the comment"));
    }
    let mut targets = list.iter();
    let target = targets.next()?;
    let name = target.processor();
    if targets.next().is_some() {
        Some((
            "several targets",
            "put each target on a line of its own, as --format lines does",
        ))
    } else if !name.starts_with("gfx") || name.ends_with("-strict") {
        Some((
            "a target that is not a plain gfx name",
            "remove the line, and give this target to the build with --add",
        ))
    } else if !whole.covers(&target.with_features(None, None)) {
        // rocm_agent_enumerator drops the features. That does no harm if the file has the processor
        // with the feature both on and off.
        Some((
            "a feature (xnack or sramecc)",
            "remove the line, and give this target to the build with --add",
        ))
    } else if !line.starts_with(name) {
        Some((
            "an indent, a byte order mark or another spelling",
            "rewrite the file with 'rocm-target-archs --format lines'",
        ))
    } else {
        None
    }
}
