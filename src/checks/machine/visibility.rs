//! The environment variables that hide GPUs from a program. Each variable lists the GPUs that stay
//! visible, by number or by UUID. tests/fixtures/runtime-answers records how the real HIP and CUDA
//! treat unusual values.

use indexmap::IndexSet;

use super::gpu::Gpu;
use super::nvidia_smi;
use crate::diagnostic::Notes;
use crate::machine::card::RuntimeSettings;
use crate::targets::Vendor;

const ROCR: &str = "ROCR_VISIBLE_DEVICES";
const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";

/// The libraries that read such a variable. All three stop reading the value at the first item that
/// matches no GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layer {
    /// ROCr is the runtime that HIP is built on. It stops reading at a repeated item.
    Rocr,
    /// HIP accepts only plain decimal numbers, so not `00` or ` 1`. It skips a repeated item.
    Hip,
    /// CUDA reads the digits at the start of an item. A repeated number hides every GPU.
    Cuda,
}

pub fn hide(gpus: &mut [Gpu], settings: &RuntimeSettings, notes: &mut Notes) {
    let (amd, mut nvidia): (Vec<&mut Gpu>, Vec<&mut Gpu>) = gpus
        .iter_mut()
        .partition(|gpu| gpu.device.vendor() == Vendor::Amd);

    // HIP numbers only the GPUs that ROCr leaves visible. HIP reads CUDA's variable if its own
    // variable is not set.
    let mut amd = Layer::Rocr.keep_listed(amd, ROCR, settings);
    let hip_variable = [HIP, CUDA]
        .into_iter()
        .find(|name| settings.contains_key(*name));
    let is_first_setting = hip_variable.is_none() && !settings.contains_key(ROCR);
    for (number, gpu) in amd.iter_mut().enumerate() {
        let name = if is_first_setting { ROCR } else { HIP };
        gpu.setting_to_hide_others = Some(format!("{name}={number}"));
    }
    Layer::Hip.keep_listed(amd, hip_variable.unwrap_or(HIP), settings);

    // A MIG instance is a partition of one GPU. Its name does not say which GPU, so no GPU is
    // marked as hidden.
    let Some(value) = settings
        .get(CUDA)
        .filter(|value| !value.starts_with("MIG-"))
    else {
        return;
    };
    let is_in_bus_order = settings
        .get("CUDA_DEVICE_ORDER")
        .is_some_and(|order| order == "PCI_BUS_ID");
    if value.contains("GPU-") && !nvidia.is_empty() {
        for (gpu, uuid) in nvidia.iter_mut().zip(nvidia_smi::uuids()) {
            gpu.uuid = Some(uuid);
        }
    } else if !is_in_bus_order && nvidia.iter().any(|gpu| gpu.name != nvidia[0].name) {
        notes.warn(format!(
            "CUDA may number these GPUs differently from nvidia-smi, so {CUDA} may hide other GPUs \
             than the ones shown; set CUDA_DEVICE_ORDER=PCI_BUS_ID to make the numbers agree"
        ));
    }
    Layer::Cuda.keep_listed(nvidia, CUDA, settings);
}

impl Layer {
    /// Returns the GPUs that the variable `name` leaves visible, in the variable's order, and marks
    /// the other GPUs as hidden.
    fn keep_listed<'a>(
        self,
        gpus: Vec<&'a mut Gpu>,
        name: &str,
        settings: &RuntimeSettings,
    ) -> Vec<&'a mut Gpu> {
        let Some(value) = settings.get(name) else {
            return gpus;
        };
        let listed = self.listed(value, &gpus);
        let mut kept = Vec::new();
        for (number, gpu) in gpus.into_iter().enumerate() {
            match listed.get_index_of(&number) {
                Some(position) => kept.push((position, gpu)),
                None => gpu.hidden_by = Some(format!("{name}={value}")),
            }
        }
        kept.sort_by_key(|(position, _)| *position);
        kept.into_iter().map(|(_, gpu)| gpu).collect()
    }

    fn listed(self, value: &str, gpus: &[&mut Gpu]) -> IndexSet<usize> {
        let value = if self == Self::Hip {
            value.trim_matches('"')
        } else {
            value
        };
        let mut listed = IndexSet::new();
        for item in value.split(',') {
            let by_number = self.number(item).filter(|number| *number < gpus.len());
            let Some(number) = by_number.or_else(|| self.with_uuid(item, gpus)) else {
                break;
            };
            match (listed.insert(number), self) {
                (false, Self::Rocr) => break,
                (false, Self::Cuda) if by_number.is_some() => return IndexSet::new(),
                _ => {}
            }
        }
        listed
    }

    /// Returns the number of the GPU whose UUID starts with `item`. ROCr trims the item, ignores
    /// case, and rejects an item that matches two GPUs.
    fn with_uuid(self, item: &str, gpus: &[&mut Gpu]) -> Option<usize> {
        let read = |text: &str| match self {
            Self::Rocr => text.trim().to_ascii_uppercase(),
            _ => text.to_owned(),
        };
        let item = read(item);
        let has_uuid = |number: &usize| {
            gpus[*number]
                .uuid
                .as_ref()
                .is_some_and(|uuid| read(uuid).starts_with(&item))
        };
        let matching = Vec::from_iter((0..gpus.len()).filter(has_uuid));
        if item.len() <= "GPU-".len() || self == Self::Rocr && matching.len() > 1 {
            return None;
        }
        matching.first().copied()
    }

    fn number(self, item: &str) -> Option<usize> {
        match self {
            Self::Rocr => item.trim().parse().ok(),
            Self::Hip => item
                .parse()
                .ok()
                .filter(|number: &usize| number.to_string() == item),
            Self::Cuda => {
                let item = item.trim_start().trim_start_matches('+');
                item.split(|c: char| !c.is_ascii_digit())
                    .next()?
                    .parse()
                    .ok()
            }
        }
    }
}
