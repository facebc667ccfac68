//! Finds AMD GPUs in sysfs, where the kernel's compute driver (KFD) describes each CPU and GPU as a
//! node. ROCm need not be installed. The format is defined by Linux's kfd_topology.c.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::card::{Card, RuntimeSettings};
use crate::diagnostic::Result;
use crate::targets::Target;

/// The bit of `capability` that is set while sramecc is on.
const SRAMECC_ON: u64 = 0x0400_0000;

/// A sysfs attribute is at most one memory page long.
const ATTRIBUTE_LIMIT: u64 = 64 << 10;

/// The values from a GPU node's `properties` file.
struct KfdNode {
    version: Option<u64>,
    sramecc: Option<bool>,
    unique_id: Option<u64>,
}

/// Returns the GPUs in the directory `nodes`. For each GPU that cannot be identified, the reason is
/// added to `problems`.
pub fn cards(
    nodes: &Path,
    settings: &RuntimeSettings,
    problems: &mut Vec<String>,
) -> Result<Vec<Card>> {
    let mut numbers: Vec<u32> = match fs::read_dir(nodes) {
        Ok(entries) => entries
            .filter_map(|e| e.ok()?.file_name().to_str()?.parse().ok())
            .collect(),
        Err(e) => {
            if e.kind() != io::ErrorKind::NotFound {
                problems.push(format!("{}: {e}", nodes.display()));
            }
            Vec::new()
        }
    };
    numbers.sort_unstable();

    let mut cards = Vec::new();
    // The runtime numbers the nodes that it can read, CPUs included.
    let mut readable = 0;
    for number in numbers {
        let path = nodes.join(format!("{number}/properties"));
        let left_out = |why: &str| format!("{}: {why}", path.display());
        let node = match read_node(&path) {
            Ok(node) => node,
            // A container is denied the GPUs that it was not given, and cannot use them.
            Err(e) if e.kind() == io::ErrorKind::PermissionDenied => continue,
            Err(e) => {
                problems.push(left_out(&e.to_string()));
                continue;
            }
        };
        if let Some(node) = node {
            match (describe(&node, readable, settings)?, node.version) {
                (Some(card), _) => cards.push(card),
                (None, Some(_)) => {
                    problems.push(left_out("gfx_target_version is not a valid GPU version"))
                }
                (None, None) => problems.push(left_out(
                    "no gfx_target_version, because the kernel is too old to report it",
                )),
            }
        }
        readable += 1;
    }
    Ok(cards)
}

/// Returns `None` if the node is a CPU.
fn read_node(path: &Path) -> io::Result<Option<KfdNode>> {
    let mut text = String::with_capacity(4096);
    File::open(path)?
        .take(ATTRIBUTE_LIMIT)
        .read_to_string(&mut text)?;
    let (mut simd_count, mut version, mut capability, mut unique_id) = (None, None, None, None);
    for (key, value) in text.lines().filter_map(|line| line.split_once(' ')) {
        let slot = match key {
            "simd_count" => &mut simd_count,
            "gfx_target_version" => &mut version,
            "capability" => &mut capability,
            "unique_id" => &mut unique_id,
            _ => continue,
        };
        let number = value.trim().parse::<u64>();
        *slot = Some(number.map_err(|_| io::Error::other(format!("{key} is not a number")))?);
    }
    let simd_count = simd_count.ok_or_else(|| io::Error::other("no simd_count"))?;
    let sramecc = capability.map(|bits| bits & SRAMECC_ON != 0);
    Ok((simd_count > 0).then_some(KfdNode {
        version,
        sramecc,
        unique_id,
    }))
}

/// The version is decimal, two digits to a part: 90010 is gfx90a.
fn processor(version: u64) -> Option<Target> {
    let major = u8::try_from(version / 10_000).ok()?;
    Target::from_amd_version([major, (version / 100 % 100) as u8, (version % 100) as u8])
}

/// Returns `None` if neither the kernel nor `HSA_OVERRIDE_GFX_VERSION` says which processor the GPU
/// has.
fn describe(node: &KfdNode, number: usize, settings: &RuntimeSettings) -> Result<Option<Card>> {
    let hardware = node
        .version
        .and_then(processor)
        .map(|processor| processor.with_features(node.sramecc, None));
    let uuid = node.unique_id.map(|id| format!("GPU-{id:016x}"));
    Ok(Card::new(hardware, Some(number), settings)?.map(|card| Card { uuid, ..card }))
}
