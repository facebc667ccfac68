//! Further questions to nvidia-smi, about the GPUs that it has already listed.

use std::cell::LazyCell;

use super::gpu::Gpu;
use crate::machine::nvidia_smi::ask_nvidia_smi;
use crate::targets::{Release, Vendor};

/// Fills in the release of CUDA that NVIDIA's driver supports, if nvidia-smi reports it. This costs
/// a second run of nvidia-smi, so callers ask only when they have built files to check.
pub fn ask_for_driver(gpus: &mut [Gpu]) {
    let release: LazyCell<Option<Release>> = LazyCell::new(|| {
        let (_, output) = ask_nvidia_smi(&["--query", "--display=COMPUTE"]).ok()?;
        // Driver 610 and later also print "CUDA UMD Version", and add a remark after the value of
        // "CUDA Version".
        let values = output.lines().filter_map(|line| line.split_once(':'));
        let mut releases =
            values.filter(|(name, _)| matches!(name.trim(), "CUDA Version" | "CUDA UMD Version"));
        releases.find_map(|(_, value)| value.split_whitespace().next()?.parse().ok())
    });
    for gpu in gpus
        .iter_mut()
        .filter(|gpu| gpu.device.vendor() == Vendor::Nvidia)
    {
        gpu.driver = *release;
    }
}

/// Returns the UUID of each NVIDIA GPU, in nvidia-smi's order.
pub fn uuids() -> Vec<String> {
    let (_, output) =
        ask_nvidia_smi(&["--query-gpu=uuid", "--format=csv,noheader"]).unwrap_or_default();
    output.lines().map(|line| line.trim().to_owned()).collect()
}
