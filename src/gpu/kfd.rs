//! AMD GPUs, from the kernel's KFD topology (kfd_topology.c), so no ROCm install is needed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::{Gpu, OVERRIDE_VARIABLE};
use crate::diagnostic::{Error, Notes, Result, quote};
use crate::targets::Target;

/// The bit of `capability` that is set while sramecc is on.
const SRAMECC_ON: u64 = 0x0400_0000;

/// A sysfs attribute holds one page at most.
const ATTRIBUTE_LIMIT: u64 = 64 << 10;

/// What a GPU node's `properties` say.
struct Node {
    version: Option<u64>,
    sramecc: Option<bool>,
}

pub fn gpus(
    nodes: &Path,
    overrides: &HashMap<String, String>,
    notes: &mut Notes,
) -> Result<Vec<Gpu>> {
    let mut numbers: Vec<u32> = match fs::read_dir(nodes) {
        Ok(entries) => entries
            .filter_map(|e| e.ok()?.file_name().to_str()?.parse().ok())
            .collect(),
        Err(e) => {
            if e.kind() != io::ErrorKind::NotFound {
                notes.warn(format!("{}: {e}; AMD GPUs are left out", nodes.display()));
            }
            Vec::new()
        }
    };
    numbers.sort_unstable();

    let mut gpus = Vec::new();
    for number in numbers {
        let path = nodes.join(format!("{number}/properties"));
        let mut skip = |why: &str| {
            notes.warn(format!(
                "{}: {why}; node {number} is left out",
                path.display()
            ))
        };
        let node = match read_node(&path) {
            Ok(Some(node)) => node,
            Ok(None) => continue,
            Err(e) => {
                skip(&e.to_string());
                continue;
            }
        };
        match (overridden(number, overrides)?, node.version.map(processor)) {
            (Some(processor), _) | (None, Some(Some(processor))) => {
                gpus.push(describe(&processor, &node))
            }
            (None, Some(None)) => skip("gfx_target_version names no processor"),
            (None, None) => skip("no gfx_target_version, which needs a newer kernel"),
        }
    }
    Ok(gpus)
}

/// `None` for a CPU's node.
fn read_node(path: &Path) -> io::Result<Option<Node>> {
    let mut text = String::with_capacity(4096);
    File::open(path)?
        .take(ATTRIBUTE_LIMIT)
        .read_to_string(&mut text)?;
    let (mut simd_count, mut version, mut capability) = (None, None, None);
    for (key, value) in text.lines().filter_map(|line| line.split_once(' ')) {
        let slot = match key {
            "simd_count" => &mut simd_count,
            "gfx_target_version" => &mut version,
            "capability" => &mut capability,
            _ => continue,
        };
        let number = value.trim().parse::<u64>();
        *slot = Some(number.map_err(|_| io::Error::other(format!("{key} is not a number")))?);
    }
    let simd_count = simd_count.ok_or_else(|| io::Error::other("no simd_count"))?;
    let sramecc = capability.map(|bits| bits & SRAMECC_ON != 0);
    Ok((simd_count > 0).then_some(Node { version, sramecc }))
}

/// The version is decimal, two digits to a part: 90010 is gfx90a.
fn processor(version: u64) -> Option<Target> {
    let major = u8::try_from(version / 10_000).ok()?;
    Target::from_amd_version([major, (version / 100 % 100) as u8, (version % 100) as u8])
}

/// The processor that ROCR is told to take a node for. The node's own variable wins.
fn overridden(node: u32, overrides: &HashMap<String, String>) -> Result<Option<Target>> {
    let own = overrides.get_key_value(&format!("{OVERRIDE_VARIABLE}_{node}"));
    let Some((variable, value)) = own.or_else(|| overrides.get_key_value(OVERRIDE_VARIABLE)) else {
        return Ok(None);
    };
    let parts: Option<Vec<u8>> = value
        .trim()
        .split('.')
        .map(|part| part.parse().ok())
        .collect();
    match parts.and_then(|parts| Target::from_amd_version(parts.try_into().ok()?)) {
        Some(processor) => Ok(Some(processor)),
        None => Err(Error::at(
            variable,
            format!(
                "{} is not a GPU version; write three decimal numbers, as in 10.3.0 or 9.0.10",
                quote(value)
            ),
        )),
    }
}

fn describe(processor: &Target, node: &Node) -> Gpu {
    let (family, products) = processor
        .row()
        .map_or(("unknown AMD GPU", ""), |row| (row.family, row.products));
    // xnack is a mode of each process, which sysfs does not show, but RDNA never gets it.
    let xnack = family.starts_with("RDNA").then_some(false);
    Gpu {
        device: processor.with_features(node.sramecc, xnack),
        name: match products {
            "" => family.to_owned(),
            _ => format!("{family}: {products}"),
        },
    }
}
