//! `gpus` and `--native`, on a made-up sysfs and nvidia-smi.

use serde_json::json;

use crate::support::sandbox::Sandbox;

const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
pub const H100: &str = "echo '0, 9.0, NVIDIA H100 80GB HBM3'";

/// Node 0 is the CPU, and a node follows for each `gfx_target_version`. sramecc is on.
pub fn machine(versions: &[u32], nvidia_smi: &str) -> Sandbox {
    let machine = Sandbox::new();
    for (node, version) in [&0].into_iter().chain(versions).enumerate() {
        let simds = if *version == 0 { 0 } else { 416 };
        let properties = format!(
            "cpu_cores_count 0\nsimd_count {simds}\ngfx_target_version {version}\n\
             capability 2893521536\nunique_id 18446744073709551615\n"
        );
        machine.write(&format!("{NODES}/{node}/properties"), properties);
    }
    machine.program("nvidia-smi", nvidia_smi);
    machine
}

#[test]
fn gpus_are_numbered_by_node_with_amd_first() {
    let mut versions = vec![90010; 9];
    versions.extend([110501, 80003]);
    let machine = machine(&versions, H100);
    machine
        .run("--native")
        .prints("gfx90a gfx1151 gfx803 sm_90");
    machine.run("--native=9").prints("gfx1151");
    machine
        .run("--native=11 --format buck")
        .prints("-c fbcode.nvcc_arch=h100a");
    machine.run("--native --only cdna").prints("gfx90a");
    machine.run("--native=12").fails(1, &["no GPU 12"]);
    machine
        .sh("ROCR_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES=1 rocm-target-archs --native=0")
        .prints("gfx90a");
}

#[test]
fn no_gpu_is_never_a_default_target() {
    for arguments in ["--native", "--native=0", "gpus"] {
        machine(&[], "").run(arguments).fails(1, &["no GPU found"]);
        let bare = format!("PATH=bin rocm-target-archs {arguments}");
        Sandbox::new().sh(&bare).fails(1, &["no GPU found"]);
    }
}

#[test]
fn the_override_is_followed_as_the_runtime_follows_it() {
    let machine = machine(&[100301, 110003], H100);
    let native = |settings| machine.sh(&format!("{settings} rocm-target-archs --native"));
    native("HSA_OVERRIDE_GFX_VERSION=9.0.10").prints("gfx90a sm_90");
    native("HSA_OVERRIDE_GFX_VERSION=10.3.0 HSA_OVERRIDE_GFX_VERSION_2=11.0.0")
        .prints("gfx1030 gfx1100 sm_90");
    for value in [
        "HSA_OVERRIDE_GFX_VERSION=gfx1030",
        "HSA_OVERRIDE_GFX_VERSION=10.3",
    ] {
        native(value).fails(2, &["HSA_OVERRIDE_GFX_VERSION", "three decimal numbers"]);
    }
}

#[test]
fn an_uncovered_gpu_gets_a_hint_where_an_override_would_serve() {
    let machine = machine(&[100301], "");
    machine.run("gpus --targets gfx1030").gives(
        1,
        "0  gfx1031  RDNA2: Radeon RX 6700 XT, RX 6750 XT  \
         not covered; try HSA_OVERRIDE_GFX_VERSION=10.3.0",
    );
    machine
        .run("gpus --targets gfx1100")
        .shows(&["not covered\n"]);
    let overridden =
        machine.sh("HSA_OVERRIDE_GFX_VERSION=10.3.0 rocm-target-archs gpus --targets gfx1030");
    assert_eq!(overridden.shows(&["covered by gfx1030"]).status, Some(0));
}

#[test]
fn coverage_follows_each_vendors_rule() {
    for (version, capability, list, entry) in [
        (110001, "", "gfx11-generic", Some("gfx11-generic")),
        (110001, "", "gfx11-generic gfx1101", Some("gfx1101")),
        (
            90010,
            "",
            "gfx90a:sramecc+:xnack-",
            Some("gfx90a:sramecc+:xnack-"),
        ),
        (90010, "", "gfx90a:sramecc-", None),
        (100100, "", "gfx1010:xnack+", None),
        (0, "8.9", "sm_80 sm_86 sm_90", Some("sm_86")),
        (0, "9.0", "sm_89", None),
        (0, "8.7", "sm_80", None),
        (0, "9.0", "sm_90a", Some("sm_90a")),
        (0, "10.3", "sm_100a", None),
        (0, "10.3", "sm_100f", Some("sm_100f")),
    ] {
        let script = if version == 0 {
            format!("echo 0, {capability}, GPU")
        } else {
            "".into()
        };
        let outcome =
            machine(&[version], &script).run(&format!("gpus --format json --targets '{list}'"));
        assert_eq!(
            outcome.json()["gpus"][0]["covered_by"],
            json!(entry),
            "{outcome:?}"
        );
        assert_eq!(outcome.status, Some(entry.is_none().into()), "{outcome:?}");
    }
}

#[test]
fn a_vendor_that_the_list_lacks_is_no_gap() {
    let outcome = machine(&[], H100).run("gpus --dist sid --format json");
    let gpu = json!({
        "index": 0, "target": "sm_90", "name": "NVIDIA H100 80GB HBM3",
        "covered_by": null, "hint": null,
    });
    assert_eq!(
        (outcome.status, outcome.json()),
        (Some(0), json!({"gpus": [gpu]}))
    );
}

#[test]
fn a_bad_node_is_named_and_the_others_are_listed() {
    for (properties, reason) in [
        ("simd_count 256\n", "no gfx_target_version"),
        (
            "simd_count 256\ngfx_target_version 0\n",
            "names no processor",
        ),
        ("simd_count many\n", "not a number"),
        ("", "no simd_count"),
    ] {
        let machine = machine(&[90010, 100300], "");
        machine.write(&format!("{NODES}/1/properties"), properties);
        machine
            .run("--native")
            .gives(0, "gfx1030")
            .says(&["nodes/1/properties", reason]);
    }
    // Like a node that the device cgroup denies, a folder opens and then fails to read.
    let unreadable = format!("mkdir -p {NODES}/2/properties; rocm-target-archs --native");
    machine(&[90010], "")
        .sh(&unreadable)
        .gives(0, "gfx90a")
        .says(&["nodes/2/properties"]);
}

#[test]
fn a_bad_nvidia_smi_is_named_and_the_other_gpus_are_listed() {
    for (script, list, reason) in [
        ("echo 'no driver'; exit 9", "gfx90a", "no driver"),
        (
            "echo 'Field \"compute_cap\" is not valid'",
            "gfx90a",
            "unexpected output",
        ),
        (
            "echo '0, [N/A], A'; echo '1, 8.6, B'",
            "gfx90a sm_86",
            "[N/A]",
        ),
        ("exec yes", "gfx90a", "1 MiB"),
        ("exec sleep 600", "gfx90a", "no answer in 5 s"),
    ] {
        machine(&[90010], script)
            .run("--native")
            .gives(0, list)
            .says(&["nvidia-smi", reason]);
    }
}

#[test]
fn nothing_else_looks_at_the_hardware() {
    let machine = machine(&[], "touch asked");
    machine.run("--targets sm_90").prints("sm_90");
    assert!(!machine.path("asked").exists());
}
