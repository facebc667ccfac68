//! A made-up sysfs and nvidia-smi.

use super::sandbox::Sandbox;

pub const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
pub const H100: &str = "echo '0, 9.0, NVIDIA H100 80GB HBM3'";

/// Refuses every call but those that tests/system/nvidia-gpu has made of the real nvidia-smi.
const KNOWN_CALLS: &str = r#"case "$*" in
'--query-gpu=index,compute_cap,name --format=csv,noheader') ;;
'--query-gpu=uuid --format=csv,noheader') ;;
'--query --display=COMPUTE') ;;
*) echo "never tried on the real nvidia-smi: $*"; exit 2 ;;
esac"#;

/// Node 0 is the CPU, and a node follows for each `gfx_target_version`. sramecc is on.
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
