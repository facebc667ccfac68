//! Whether a list covers a GPU: the rows of `gpus`.

use std::fmt;

use super::{Gpu, OVERRIDE_VARIABLE};
use crate::diagnostic::join;
use crate::diagnostic::printable;
use crate::targets::{Devices, Target, TargetList, Vendor};

#[derive(Debug, serde::Serialize)]
pub struct Coverage {
    index: usize,
    target: Target,
    name: String,
    covered_by: Option<Target>,
    /// A setting under which the GPU would run code that the list has.
    hint: Option<String>,
    #[serde(skip)]
    vendor_is_listed: bool,
}

impl Coverage {
    pub fn new(index: usize, gpu: Gpu, list: &TargetList) -> Self {
        let target = gpu.processor();
        let list = list.of_vendor(target.vendor());
        // The runtimes prefer code for the very processor, and otherwise the newest.
        let covered_by = (list.iter())
            .filter(|entry| runs_on(entry, &gpu.device))
            .min_by_key(|entry| std::cmp::Reverse(entry.version()));
        let hint = list
            .iter()
            .find_map(|entry| override_for(entry, &gpu.device));
        Self {
            index,
            target,
            name: gpu.name,
            hint: hint.filter(|_| covered_by.is_none()),
            covered_by: covered_by.cloned(),
            vendor_is_listed: !list.is_empty(),
        }
    }

    /// Whether the list is meant for this GPU's vendor and still misses it.
    pub fn is_gap(&self) -> bool {
        self.vendor_is_listed && self.covered_by.is_none()
    }
}

fn runs_on(code: &Target, device: &Target) -> bool {
    match device.vendor() {
        Vendor::Amd => Devices::of([code]).meets(device),
        Vendor::Nvidia => {
            let others = code.row().map_or("", |row| row.cubin_runs_on);
            code.version() == device.version() || names(others, device)
        }
    }
}

fn override_for(code: &Target, device: &Target) -> Option<String> {
    let version = join(code.version()?, ".");
    names(code.row()?.override_serves, device).then(|| format!("{OVERRIDE_VARIABLE}={version}"))
}

fn names(cell: &str, device: &Target) -> bool {
    cell.split(',').any(|name| name == device.processor())
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}  {}  {}  ",
            self.index,
            self.target,
            printable(&self.name)
        )?;
        match (&self.covered_by, &self.hint) {
            (Some(entry), _) => write!(f, "covered by {entry}"),
            (None, Some(hint)) => write!(f, "not covered; try {hint}"),
            (None, None) if self.vendor_is_listed => f.write_str("not covered"),
            (None, None) => write!(f, "the list has no {} target", self.target.vendor()),
        }
    }
}
