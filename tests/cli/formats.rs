//! Tests of `--format` and `--sep`, and of other output.

use std::process::Command;

use serde_json::json;

use crate::support::SID;
use crate::support::sandbox::{Sandbox, run};

#[test]
fn amd_formats() {
    for (names, text) in [
        ("plain", "gfx942 gfx90a:xnack-"),
        ("lines", "gfx942\ngfx90a:xnack-"),
        ("cmake", "gfx942;gfx90a:xnack-"),
        (
            "GPU_TARGETS gpu-targets",
            "-DGPU_TARGETS=gfx942;gfx90a:xnack-",
        ),
        (
            "AMDGPU_TARGETS amdgpu-targets",
            "-DAMDGPU_TARGETS=gfx942;gfx90a:xnack-",
        ),
        (
            "CMAKE_HIP_ARCHITECTURES cmake-hip-architectures",
            "-DCMAKE_HIP_ARCHITECTURES=gfx942;gfx90a:xnack-",
        ),
        (
            "offload-arch",
            "--offload-arch=gfx942 --offload-arch=gfx90a:xnack-",
        ),
    ] {
        for name in names.split(' ') {
            run(&format!(
                "--targets 'gfx942;gfx90a:xnack-' --format json --format={name}"
            ))
            .prints(text);
        }
    }
}

#[test]
fn cmake_variables_take_their_own_vendor() {
    let mixed = |format| run(&format!("--targets 'sm_75 gfx900 h100a' --format {format}"));
    mixed("plain").prints("sm_75 gfx900 sm_90a");
    mixed("GPU_TARGETS").prints("-DGPU_TARGETS=gfx900");
    mixed("cmake-cuda-architectures").prints("-DCMAKE_CUDA_ARCHITECTURES=75;90a");
    mixed("cmake --only nvidia").prints("75;90a");
    mixed("cmake").fails(2, &["--only amd or --only nvidia"]);
    run("--targets sm_75 --format GPU_TARGETS").fails(1, &["no AMD target"]);
    run("--dist sid --format CMAKE_CUDA_ARCHITECTURES").fails(1, &["no NVIDIA target"]);
}

#[test]
fn any_string_separates() {
    for (flag, between) in [
        ("--sep ', '", ", "),
        (r"--sep '\n'", "\n"),
        (r"--sep '\t'", "\t"),
        (r"--sep '\;'", ";"),
        (r"--sep '\\n'", r"\n"),
        ("--sep - --sep=+", "+"),
    ] {
        run(&format!("--targets gfx900,gfx906 {flag}")).prints(&format!("gfx900{between}gfx906"));
    }
    Sandbox::new()
        .sh("ROCM_TARGET_ARCH_FIXED=' gfx942;gfx950,,gfx942 ' rocm-target-archs --sep ,")
        .prints("gfx942,gfx950");
    run("--sep ''").fails(2, &["--sep"]);
    run("--sep , --format cmake").fails(2, &["--sep", "--format"]);
}

#[test]
fn json_gives_the_origin_and_every_drop() {
    let tree = Sandbox::new();
    tree.write("a\"b", "gfx900 gfx906");
    assert_eq!(
        tree.run("--list 'a\"b' --exclude gfx900 --format json")
            .json(),
        json!({
            "origin": "--list in a\"b",
            "targets": ["gfx906"],
            "dropped": [{"target": "gfx900", "reason": "--exclude gfx900 drops gfx900"}],
        })
    );
}

#[test]
fn scram_disables_an_absent_vendor() {
    run("--targets sm_75,gfx1100,sm_89 --format scram")
        .prints("enable-cuda:sm_75,sm_89 enable-rocm:gfx1100");
    run("--targets sm_75 --format scram").prints("enable-cuda:sm_75 disable-rocm");
}

#[test]
fn scram_gets_no_list_that_it_would_cut() {
    run("--targets gfx942:sramecc+ --format scram")
        .prints("disable-cuda enable-rocm:gfx942:sramecc+");
    run("--targets gfx90a:xnack+,gfx90a:xnack-,gfx942:sramecc+,gfx1100 --format scram")
        .prints("disable-cuda enable-rocm:gfx90a,gfx942,gfx1100");
    run("--targets gfx11-generic --format scram").fails(2, &["would cut", "gfx11-generic"]);
}

#[test]
fn scale_sets_up_a_shell() {
    let show = r#"/usr/bin/env | grep -E '^(SCALE_PATH|LD_LIBRARY_PATH|CUDA)' | sort
                  echo "${PATH%%:*}""#;
    let call = "rocm-target-archs --targets gfx1030 --format scale";
    for (setup, root, inherited) in [
        (format!("eval \"$({call})\""), "/opt/scale", ""),
        (
            format!("SCALE_ROOT='/a $b' LD_LIBRARY_PATH=/l; eval $({call})"),
            "/a $b",
            ":/l",
        ),
    ] {
        let path = format!("{root}/targets/gfx1030");
        Sandbox::new()
            .sh(&format!("{setup}; {show}"))
            .prints(&format!(
                "CUDAARCHS=86\nCUDACXX={path}/bin/nvcc\nCUDA_HOME={path}\nCUDA_PATH={path}\n\
             LD_LIBRARY_PATH={path}/lib{inherited}\nSCALE_PATH={path}\n{path}/bin"
            ));
    }
    run("--dist sid --format scale").fails(2, &["one AMD target", "--only"]);
    run("--targets sm_86 --format scale").fails(2, &["one AMD target"]);
    run("--targets gfx11-generic --format scale").fails(2, &["one processor without features"]);
}

#[test]
fn buck_takes_product_names() {
    let buck = |rest: &str| run(&format!("--format buck --targets {rest}"));
    let flags = |name, cuda| {
        format!("-c fbcode.nvcc_arch={name} -c fbcode.platform010_cuda_version={cuda}")
    };
    for target in ["sm_90", "sm_90a", "h100a"] {
        buck(target).prints("-c fbcode.nvcc_arch=h100a");
    }
    buck("sm_100").prints(&flags("b200a", "12.8"));
    buck("sm_103a").prints(&flags("b300a", "13.0"));
    buck("b200a --toolchain cuda-13.1").prints(&flags("b200a", "13.1"));
    buck("b300a --toolchain cuda-12.9").fails(2, &["needs CUDA 13.0"]);
    buck("b200a --toolchain cuda-12.4").fails(1, &["needs CUDA 12.8"]);
    buck("sm_80").fails(2, &["no Buck name"]);
    buck("sm_100f").fails(2, &["no Buck name"]);
    buck("sm_90,sm_100").fails(2, &["one NVIDIA target", "--only"]);
}

#[test]
fn a_format_for_one_target_shows_the_whole_list_that_it_refuses() {
    for format in ["scale", "buck"] {
        run(&format!("--dist sid --format {format}")).fails(2, &[SID]);
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_rocm-target-archs"));
    let output = command
        .args(["--targets", "gfx900"])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    run("--dist sid >/dev/full").fails(2, &["standard output", "No space left"]);
}

#[test]
fn completions_offer_the_public_interface() {
    for shell in ["bash", "zsh", "fish"] {
        let outcome = run(&format!("completions {shell}"));
        outcome.shows(&["toolchain", "offload-arch"]);
        for word in ["inspect", "stale-targets"] {
            assert_eq!(outcome.stdout.contains(word), cfg!(feature = "checks"));
        }
        assert!(!outcome.stdout.contains("for the package build"));
    }
}

#[cfg(not(feature = "checks"))]
#[test]
fn a_subcommand_that_is_absent_names_the_feature() {
    for command in [
        "lint",
        "lint --help",
        "inspect a.so",
        "gpus --gpu gfx900",
        "rebuild - b",
        "dh-rocm",
    ] {
        run(command).fails(2, &["without the cargo feature 'checks'"]);
    }
}
