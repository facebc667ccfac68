//! Simulates a machine's GPUs, with files for sysfs and a script for nvidia-smi.

use super::sandbox::Sandbox;

pub const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
/// The body of an nvidia-smi script that reports one H100.
pub const H100: &str = "echo '0, 9.0, NVIDIA H100 80GB HBM3'";

/// Shell code that refuses any arguments that tests/system/nvidia-gpu has not tried on the real nvidia-smi.
const KNOWN_CALLS: &str = r#"case "$*" in
'--query-gpu=index,compute_cap,name --format=csv,noheader') ;;
'--query-gpu=uuid --format=csv,noheader') ;;
'--query --display=COMPUTE') ;;
*) echo "never tried on the real nvidia-smi: $*"; exit 2 ;;
esac"#;

/// Returns a machine with an AMD GPU for each `gfx_target_version` in `versions`. Node 0 is the CPU, as on
/// a real machine, and every GPU has sramecc on.
pub fn machine(versions: &[u32], nvidia_smi: &str) -> Sandbox {
    let machine = Sandbox::new();
    for (node, version) in [&0].into_iter().chain(versions).enumerate() {
        let simds = if *version == 0 { 0 } else { 416 };
        let properties = format!(
            "cpu_cores_count 0\nsimd_count {simds}\ngfx_target_version {version}\n\
             capability 2893521536\nunique_id {}\n",
            u64::MAX - node.saturating_sub(1) as u64
        );
        machine.write(&format!("{NODES}/{node}/properties"), properties);
    }
    machine.program("nvidia-smi", &format!("{KNOWN_CALLS}\n{nvidia_smi}"));
    machine
}
