//! Tests of `--native` on a simulated sysfs and nvidia-smi.

use crate::support::machine::{H100, machine};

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
    machine
        .run("--native=12")
        .fails(1, &["no GPU 12", "0: gfx90a (node 1 GPU-ffff"]);
    machine
        .sh("ROCR_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES=1 rocm-target-archs --native=0")
        .prints("gfx90a");
}

#[test]
fn hsa_override_gfx_version_has_the_same_effect_as_in_the_runtime() {
    let machine = machine(&[100301, 110003], H100);
    let native = |settings| machine.sh(&format!("{settings} rocm-target-archs --native"));
    native("HSA_OVERRIDE_GFX_VERSION=9.0.10")
        .gives(0, "gfx90a sm_90")
        .says(&["HSA_OVERRIDE_GFX_VERSION=9.0.10"]);
    native("HSA_OVERRIDE_GFX_VERSION=10.3.0 HSA_OVERRIDE_GFX_VERSION_2=11.0.0")
        .gives(0, "gfx1030 gfx1100 sm_90");
    for value in [
        "HSA_OVERRIDE_GFX_VERSION=gfx1030",
        "HSA_OVERRIDE_GFX_VERSION=10.3",
    ] {
        native(value).fails(2, &["HSA_OVERRIDE_GFX_VERSION", "three decimal numbers"]);
    }
}

#[test]
fn nothing_else_looks_at_the_hardware() {
    let machine = machine(&[], "touch asked");
    machine.run("--targets sm_90").prints("sm_90");
    assert!(!machine.path("asked").exists());
}

#[test]
fn a_gpu_that_cannot_be_identified_stops_a_list_that_may_need_it() {
    let without_driver = machine(&[90010], "echo No driver; exit 9");
    without_driver
        .run("--native")
        .fails(2, &["No driver", "--exclude nvidia"]);
    for arguments in [
        "--native --exclude nvidia",
        "--native --only cdna",
        "--native=0",
    ] {
        without_driver.run(arguments).gives(0, "gfx90a");
    }
    machine(&[90010, 1], H100)
        .run("--native")
        .fails(2, &["not a valid GPU version"]);
}
