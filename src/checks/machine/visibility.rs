//! The variables that hide GPUs from a program. Each lists those that stay, by index or UUID.

use super::gpu::Gpu;
use super::nvidia_smi;
use crate::diagnostic::{Notes, quote};
use crate::machine::card::RuntimeSettings;
use crate::targets::Vendor;

const ROCR: &str = "ROCR_VISIBLE_DEVICES";
const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";

pub fn hide(gpus: &mut [Gpu], settings: &RuntimeSettings, notes: &mut Notes) {
    let (mut amd, mut nvidia): (Vec<&mut Gpu>, Vec<&mut Gpu>) = gpus
        .iter_mut()
        .partition(|gpu| gpu.device.vendor() == Vendor::Amd);

    // HIP counts what ROCr has left, and takes CUDA's variable if its own is not set.
    amd = keep_listed(amd, ROCR, settings, notes);
    let of_hip = [HIP, CUDA]
        .into_iter()
        .find(|name| settings.get(*name).is_some_and(|value| !value.is_empty()));
    let is_first_setting = of_hip.is_none() && !settings.contains_key(ROCR);
    for (index, gpu) in amd.iter_mut().enumerate() {
        gpu.alone_with = Some(format!(
            "{}={index}",
            if is_first_setting { ROCR } else { HIP }
        ));
    }
    if let Some(name) = of_hip {
        keep_listed(amd, name, settings, notes);
    }

    let Some(value) = settings.get(CUDA) else {
        return;
    };
    if value.contains("GPU-") && !nvidia.is_empty() {
        nvidia
            .iter_mut()
            .zip(nvidia_smi::uuids())
            .for_each(|(gpu, uuid)| gpu.uuid = Some(uuid));
    } else if nvidia.iter().any(|gpu| gpu.name != nvidia[0].name)
        && settings
            .get("CUDA_DEVICE_ORDER")
            .is_none_or(|order| order != "PCI_BUS_ID")
    {
        notes.warn(format!(
            "{CUDA} is read in nvidia-smi's order, which CUDA may not follow; \
             set CUDA_DEVICE_ORDER=PCI_BUS_ID"
        ));
    }
    keep_listed(nvidia, CUDA, settings, notes);
}

/// The GPUs that the variable `name` leaves, in its order. The others are marked as hidden.
fn keep_listed<'a>(
    gpus: Vec<&'a mut Gpu>,
    name: &str,
    settings: &RuntimeSettings,
    notes: &mut Notes,
) -> Vec<&'a mut Gpu> {
    let Some(value) = settings.get(name).filter(|_| !gpus.is_empty()) else {
        return gpus;
    };
    let mut listed = Vec::new();
    for item in value.split_terminator(',').map(str::trim) {
        let has_uuid = |gpu: &&mut Gpu| {
            item.len() > "GPU-".len()
                && gpu.uuid.as_ref().is_some_and(|uuid| uuid.starts_with(item))
        };
        let index = match item.parse::<i64>() {
            Ok(number) => usize::try_from(number).unwrap_or(usize::MAX),
            Err(_) => match gpus.iter().position(has_uuid) {
                Some(index) => index,
                None => {
                    notes.warn(format!(
                        "{name}: {} names no known GPU, so the variable is ignored",
                        quote(item)
                    ));
                    return gpus;
                }
            },
        };
        // An index that is out of range ends the list, and for ROCr so does a repeated one.
        if index >= gpus.len() || name == ROCR && listed.contains(&index) {
            break;
        }
        listed.push(index);
    }
    let mut kept = Vec::new();
    for (index, gpu) in gpus.into_iter().enumerate() {
        match listed.iter().position(|other| *other == index) {
            Some(position) => kept.push((position, gpu)),
            None => gpu.hidden_by = Some(format!("{name}={value}")),
        }
    }
    kept.sort_by_key(|(position, _)| *position);
    kept.into_iter().map(|(_, gpu)| gpu).collect()
}
