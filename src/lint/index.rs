//! A Packages index: which sources to rebuild after a list has changed.

use super::{Expected, Finding, field};
use crate::debian::{FIELD, database};
use crate::diagnostic::{Error, Notes};
use crate::input::{Cores, Input, decompress};
use crate::targets::TargetList;

pub fn check(index: &Input, expected: &Expected, notes: &mut Notes) -> Vec<Finding> {
    let name = index.to_string();
    let reader = index
        .open()
        .and_then(|reader| decompress(reader, Cores::One));
    let Some(reader) = notes.recover(reader.map_err(|e| Error::at(&name, e))) else {
        return Vec::new();
    };

    let mut findings = Vec::new();
    let mut is_empty = true;
    let scanned = database::scan(
        &name,
        reader,
        ["Package", "Source", FIELD],
        |line, [package, source, value]| {
            is_empty = false;
            if value.is_empty() {
                return;
            }
            let declared = TargetList::parse_field(value)
                .map_err(|e| Error::at(format!("{name}:{line}: package {package}: {FIELD}"), e));
            if let Some(declared) = notes.recover(declared) {
                findings.extend(field::staleness(
                    (&name, Some(line)),
                    (package, source),
                    &declared,
                    expected,
                ));
            }
        },
    );
    // `apt-cache dumpavail` prints nothing before `apt update`, and that must not pass as clean.
    notes.recover(scanned.and_then(|()| match is_empty {
        true => Err(Error::at(
            &name,
            "the index holds no package; run 'apt update', or name another file",
        )),
        false => Ok(()),
    }));
    findings
}
