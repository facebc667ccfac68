//! What else nvidia-smi can tell of the GPUs that it has listed.

use std::cell::LazyCell;

use super::gpu::Gpu;
use crate::machine::nvidia_smi::ask_nvidia_smi;
use crate::targets::{Release, Vendor};

/// Fills in the release of CUDA that NVIDIA's driver is for, if nvidia-smi tells it. That takes a
/// second call, which only built code is worth.
pub fn ask_for_driver(gpus: &mut [Gpu]) {
    let release: LazyCell<Option<Release>> = LazyCell::new(|| {
        let (_, output) = ask_nvidia_smi(&["--query", "--display=COMPUTE"]).ok()?;
        // From driver 610 there is a second name for it, and a remark follows the first.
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

/// The UUID of each NVIDIA GPU, in order.
pub fn uuids() -> Vec<String> {
    let (_, output) =
        ask_nvidia_smi(&["--query-gpu=uuid", "--format=csv,noheader"]).unwrap_or_default();
    output.lines().map(|line| line.trim().to_owned()).collect()
}
