//! `gpus` for cards that are named or hidden, and what its lines advise.

use serde_json::json;

use crate::support::fixtures::{cuda_library, elf_with, fatbin, library, sample, zip};
use crate::support::machine::{H100, machine};
use crate::support::sandbox::{Outcome, Sandbox, run};

/// The status, and then each GPU's verdict.
fn verdicts(tree: &Sandbox, settings: &str, arguments: &str) -> String {
    let outcome = tree.sh(&format!(
        "{settings} rocm-target-archs gpus --format json {arguments}"
    ));
    let report = outcome.json();
    let words = report["gpus"]
        .as_array()
        .unwrap()
        .iter()
        .map(|gpu| gpu["verdict"].as_str().unwrap());
    format!(
        "{}: {}",
        outcome.status.unwrap(),
        Vec::from_iter(words).join(" ")
    )
}

fn gpus_on(version: u32, settings: &str, code: &str) -> Outcome {
    machine(&[version], "")
        .write("f", library(&[code]))
        .sh(&format!("{settings} rocm-target-archs gpus f"))
}

#[test]
fn a_named_gpu_is_judged_without_a_look_at_the_hardware() {
    let tree = machine(&[90010], "touch asked");
    tree.write("f", library(&["gfx1100"]))
        .write("g", cuda_library(&["sm_80 compute_80"]));
    assert_eq!(
        verdicts(&tree, "", "--gpu gfx1100,gfx1030,sm_90 f"),
        "1: runs no unused"
    );
    assert_eq!(
        verdicts(
            &tree,
            "CUDA_VISIBLE_DEVICES=",
            "--gpu gfx1100 --gpu sm_120 f g"
        ),
        "0: runs runs"
    );
    assert_eq!(
        verdicts(&tree, "", "--gpu gfx1100,gfx1201 --dist sid"),
        "1: runs no"
    );
    assert!(!tree.path("asked").exists());
}

#[test]
fn a_mistake_is_answered_with_what_to_type() {
    let tree = machine(&[], "");
    tree.write("a.whl", zip(&[]));
    tree.run("gpus a.whl").fails(1, &["no GPU found", "--gpu"]);
    tree.run("a.whl").fails(2, &["inspect", "gpus"]);
    tree.run("gpus --gpu 'RX 7900 XTX'").fails(2, &["gfx1100"]);
    tree.run("gpus --gpu 'RTX 4090'").fails(2, &["sm_89"]);
    tree.run("gpus --gpu gfx11-generic")
        .fails(2, &["gfx11-generic"]);
    tree.run("--dist sid --only mi300").fails(2, &["gfx942"]);
    run("help").shows(&["inspect", "gpus"]);
    run("help gpus").shows(&["--gpu"]);
}

#[test]
fn some_files_of_many_are_partly_in_a_short_line() {
    let names = Vec::from_iter((0..30).map(|n| format!("bitsandbytes/libbitsandbytes_cuda{n}.so")));
    let code = |n| cuda_library(&[if n < 20 { "sm_90" } else { "sm_90 sm_120" }]);
    let files = Vec::from_iter(
        names
            .iter()
            .enumerate()
            .map(|(n, name)| (name.as_str(), code(n))),
    );
    let tree = Sandbox::new();
    let outcome = tree
        .write("a.whl", zip(&files))
        .run("gpus --gpu sm_120 a.whl");
    outcome.shows(&["partly", "10 of 30 files", "more"]);
    assert_eq!(
        (outcome.stdout.matches("a.whl").count(), outcome.status),
        (1, Some(1))
    );
    assert!(outcome.stdout.len() < 250, "{outcome:#?}");
}

#[test]
fn a_library_with_fatbins_for_single_gpus_runs_and_shows_the_count() {
    let tree = Sandbox::new();
    tree.write("f", cuda_library(&["sm_80", "sm_90", "sm_90", "sm_100"]));
    assert_eq!(verdicts(&tree, "", "--gpu sm_86,sm_90 f"), "0: runs runs");
    tree.run("gpus --gpu sm_90 f")
        .shows(&["in 2 of 4 fatbins of f"]);
}

#[test]
fn a_hidden_gpu_does_not_count() {
    let tree = machine(&[110000, 100306], H100);
    tree.write("f", library(&["gfx1100"]));
    for (settings, expected) in [
        ("", "1: runs no unused"),
        ("ROCR_VISIBLE_DEVICES=0", "0: runs hidden unused"),
        ("HIP_VISIBLE_DEVICES=0", "0: runs hidden unused"),
        ("CUDA_VISIBLE_DEVICES=0", "0: runs hidden unused"),
        (
            "HIP_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=",
            "0: runs hidden hidden",
        ),
        (
            "ROCR_VISIBLE_DEVICES=1,0 HIP_VISIBLE_DEVICES=1",
            "0: runs hidden unused",
        ),
        ("ROCR_VISIBLE_DEVICES=0,7,1", "0: runs hidden unused"),
        (
            "ROCR_VISIBLE_DEVICES=GPU-ffffffffffffffff",
            "0: runs hidden unused",
        ),
        ("ROCR_VISIBLE_DEVICES=1", "1: hidden no unused"),
        ("ROCR_VISIBLE_DEVICES=", "1: hidden hidden unused"),
    ] {
        assert_eq!(verdicts(&tree, settings, "f"), expected, "{settings}");
    }
    let outcome = tree.sh("ROCR_VISIBLE_DEVICES=GPU-1234 rocm-target-archs gpus f");
    assert!(
        !outcome
            .says(&["names no known GPU"])
            .stdout
            .contains("hidden")
    );
}

#[test]
fn an_override_counts_only_between_kin() {
    gpus_on(90000, "HSA_OVERRIDE_GFX_VERSION=9.4.2", "gfx942").shows(&["cannot tell"]);
    gpus_on(110002, "HSA_OVERRIDE_GFX_VERSION=11.0.0", "gfx1100").shows(&["  runs"]);
    gpus_on(110002, "HSA_OVERRIDE_GFX_VERSION=11.0.0", "gfx1102")
        .shows(&["try unset HSA_OVERRIDE_GFX_VERSION\n"]);
    let empty = gpus_on(110000, "HSA_OVERRIDE_GFX_VERSION=", "gfx1100");
    assert_eq!(empty.shows(&["refuses an empty override"]).status, Some(1));
}

#[test]
fn xnack_is_unknown_where_the_kernel_may_turn_it_on() {
    gpus_on(90012, "", "gfx90c:xnack-").shows(&["cannot tell", "try HSA_XNACK=0"]);
    gpus_on(90012, "", "gfx90c:xnack+").shows(&["cannot tell", "try HSA_XNACK=1"]);
    gpus_on(90012, "HSA_XNACK=0", "gfx90c:xnack-").shows(&["  runs"]);
    gpus_on(90012, "", "gfx90c").shows(&["  runs"]);
}

#[test]
fn each_way_in_which_a_driver_tells_its_release_is_read() {
    for line in [
        "CUDA Version : 12.4 [Deprecated; will be removed]",
        "CUDA UMD Version : 12.4",
    ] {
        let script = format!("if [ $1 = --query ]; then echo '{line}'; else {H100}; fi");
        let outcome = machine(&[], &script)
            .write("f", cuda_library(&["compute_80"]))
            .run("gpus --format json f");
        assert_eq!(
            outcome.json()["gpus"][0]["hint"],
            json!("a driver for CUDA 12.8 or later")
        );
    }
}

#[test]
fn for_a_gpu_that_is_not_here_the_line_says_which_driver_it_takes() {
    let ask = |gpu: &str| {
        Sandbox::new()
            .write("f", cuda_library(&["sm_80 compute_80"]))
            .run(&format!("gpus --gpu {gpu} f"))
    };
    ask("sm_90").shows(&["on first use; it needs a driver for CUDA 12.8 or later"]);
    assert!(ask("sm_86").stdout.ends_with("runs, with code for sm_80\n"));
}

#[test]
fn a_library_needs_a_driver_for_its_libcudart() {
    let on_driver = |release: &str| {
        let script =
            format!("if [ $1 = --query ]; then echo 'CUDA Version : {release}'; else {H100}; fi");
        let needed = [1u64, 1].map(u64::to_le_bytes).concat();
        let sections = [
            (".nv_fatbin", &fatbin("sm_90")[..]),
            (".dynamic", &needed),
            (".dynstr", b"\0libcudart.so.13\0"),
        ];
        machine(&[], &script)
            .write("f", elf_with(&sections))
            .run("gpus f")
    };
    on_driver("12.4").shows(&["it needs libcudart.so.13; try a driver for CUDA 13.0 or later"]);
    on_driver("13.0").shows(&["  runs"]);
}

#[test]
fn a_wrapper_points_to_the_libraries_below() {
    Sandbox::new()
        .write("f", sample("nokernel.o"))
        .run("gpus --gpu gfx1100 f")
        .shows(&["the libraries below it were not named"]);
}
