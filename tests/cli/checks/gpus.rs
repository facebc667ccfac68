//! Tests of `gpus` on a simulated sysfs and nvidia-smi.

use serde_json::json;

use crate::support::fixtures::{bundle, cuda_library, library, sample, zip};
use crate::support::machine::{H100, NODES, machine};
use crate::support::sandbox::{Sandbox, repository};

#[test]
fn no_gpu_is_never_a_default_target() {
    for arguments in ["--native", "--native=0", "gpus"] {
        machine(&[], "").run(arguments).fails(1, &["no GPU found"]);
        let bare = format!("PATH=bin rocm-target-archs {arguments}");
        Sandbox::new().sh(&bare).fails(1, &["no GPU found"]);
    }
}

#[test]
fn an_uncovered_gpu_gets_a_hint_where_an_override_would_serve() {
    let machine = machine(&[100301], "");
    machine.run("gpus --targets gfx1030").gives(
        1,
        "0  gfx1031  RDNA2: Radeon RX 6700 XT, RX 6750 XT  \
         not covered by the list from --targets; try HSA_OVERRIDE_GFX_VERSION=10.3.0, \
         which AMD does not support",
    );
    machine
        .run("gpus --targets gfx1100")
        .shows(&["not covered by the list from --targets\n"]);
    let overridden =
        machine.sh("HSA_OVERRIDE_GFX_VERSION=10.3.0 rocm-target-archs gpus --targets gfx1030");
    assert_eq!(overridden.shows(&["covered by gfx1030"]).status, Some(0));
}

#[test]
fn a_list_covers_a_gpu_by_the_rule_of_its_vendor() {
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
        "covered_by": null, "hint": null, "hardware": "sm_90", "runs": null, "lacking": [],
        "verdict": "unused",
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
            "not a valid GPU version",
        ),
        ("simd_count many\n", "not a number"),
        ("", "no simd_count"),
    ] {
        let machine = machine(&[90010, 100300], "");
        machine.write(&format!("{NODES}/1/properties"), properties);
        machine
            .run("--native=0")
            .gives(0, "gfx1030")
            .says(&["nodes/1/properties", reason]);
    }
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
    ] {
        machine(&[90010], script)
            .run("gpus --targets gfx90a,sm_86")
            .shows(&Vec::from_iter(list.split(' ')))
            .says(&["nvidia-smi", reason]);
    }
}

#[test]
fn a_hint_never_harms_another_gpu() {
    let machine = machine(&[110000, 100306], "");
    machine.run("gpus --dist sid").shows(&[
        "covered by gfx1100\n",
        "not covered by sid's list; try HSA_OVERRIDE_GFX_VERSION_2=10.3.0",
    ]);
    let under = |setting| {
        machine
            .sh(&format!(
                "{setting}=10.3.0 rocm-target-archs gpus --dist sid"
            ))
            .status
    };
    assert_eq!(under("HSA_OVERRIDE_GFX_VERSION_2"), Some(0));
    assert_eq!(under("HSA_OVERRIDE_GFX_VERSION"), Some(1));
}

#[test]
fn a_hint_names_the_nodes_variable_if_that_one_would_win() {
    machine(&[100301], "")
        .sh("HSA_OVERRIDE_GFX_VERSION_1=10.3.2 rocm-target-archs gpus --targets gfx1030")
        .shows(&["try HSA_OVERRIDE_GFX_VERSION_1=10.3.0"]);
}

#[test]
fn an_override_across_a_major_version_is_shown_and_covers_nothing() {
    let outcome = machine(&[110501], "")
        .sh("HSA_OVERRIDE_GFX_VERSION=12.0.1 rocm-target-archs gpus --targets gfx1201");
    outcome.shows(&["(really a gfx1151, but HSA_OVERRIDE_GFX_VERSION=12.0.1 is set)  cannot tell"]);
    assert!(!outcome.stdout.contains("9070"));
    assert_eq!(outcome.status, Some(1));
}

#[test]
fn xnack_is_off_unless_it_is_asked_for() {
    let machine = machine(&[90010], "");
    for (setting, list, status) in [
        ("", "gfx90a:xnack+", 1),
        ("HSA_XNACK=1", "gfx90a:xnack+", 0),
        ("HSA_XNACK=1", "gfx90a:xnack-", 1),
    ] {
        let outcome = machine.sh(&format!(
            "{setting} rocm-target-archs gpus --targets {list}"
        ));
        assert_eq!(outcome.status, Some(status), "{outcome:?}");
    }
}

#[test]
fn code_runs_as_the_runtime_would_load_it() {
    for (version, capability, code, verdict) in [
        (
            90008,
            "",
            library(&["gfx908:xnack-"]),
            "runs, with code for gfx908:xnack-\n",
        ),
        (
            110001,
            "",
            library(&["gfx11-generic"]),
            "runs, with code for gfx11-generic\n",
        ),
        (
            110001,
            "",
            sample("spirv.o"),
            "cannot tell: the only code for this GPU is SPIR-V",
        ),
        (
            110001,
            "",
            library(&["gfx1101", "gfx1100"]),
            "partly: code for this GPU is missing from f (in 1 of its 2 bundles)",
        ),
        (
            0,
            "9.0",
            cuda_library(&["sm_80 compute_80"]),
            "runs, with code for compute_80, which the driver compiles on first use",
        ),
        (
            0,
            "9.0",
            cuda_library(&["sm_90a", "compute_75"]),
            "sm_90a, and some PTX that the driver compiles",
        ),
        (
            0,
            "8.9",
            cuda_library(&["sm_80"]),
            "runs, with code for sm_80\n",
        ),
        (
            0,
            "9.0",
            cuda_library(&["sm_80 compute_100"]),
            "does not run",
        ),
        (0, "10.0", cuda_library(&["compute_90a"]), "does not run"),
        (0, "10.3", cuda_library(&["compute_100f"]), "runs"),
        (0, "9.0", sample("nvptx.bc"), "cannot tell"),
        (0, "9.0", sample("nokernel.o"), "unused"),
    ] {
        let script = if version == 0 {
            format!("echo 0, {capability}, GPU")
        } else {
            "".into()
        };
        let outcome = machine(&[version], &script).write("f", code).run("gpus f");
        outcome.shows(&[verdict]);
        assert_eq!(
            outcome.status,
            Some((!outcome.stdout.contains("  runs")).into()),
            "{outcome:?}"
        );
    }
    machine(&[110001], "")
        .run("gpus --targets amdgcnspirv")
        .shows(&["cannot tell: the only code for this GPU is SPIR-V"]);
    machine(&[], H100)
        .write("f", cuda_library(&["compute_80"]))
        .sh("CUDA_DISABLE_PTX_JIT=1 rocm-target-archs gpus f")
        .shows(&["does not run"]);
}

#[test]
fn each_file_and_each_set_of_per_gpu_files_in_a_wheel_needs_the_code() {
    let machine = machine(&[110000], H100);
    let mut files = vec![
        ("a/liba.so", library(&["gfx1100 gfx90a"])),
        ("a/k/k-gfx90a.co", bundle("gfx90a")),
    ];
    let verdicts = |files: &[_]| {
        let outcome = machine
            .write("a.whl", zip(files))
            .run("gpus --format json a.whl");
        let of = |index: usize| {
            let gpu = &outcome.json()["gpus"][index];
            json!([gpu["runs"], gpu["lacking"]])
        };
        json!([outcome.status, of(0), of(1)])
    };
    assert_eq!(
        verdicts(&files),
        json!([1, [false, ["a.whl:a/k"]], [null, []]])
    );
    files.push(("a/k/k-gfx1100.co", bundle("gfx1100")));
    assert_eq!(verdicts(&files), json!([0, [true, []], [null, []]]));
    machine.run("gpus a.whl gone").says(&["gone"]);
    machine
        .run("gpus --dist sid a.whl")
        .fails(2, &["cannot be used with"]);
}

#[test]
fn the_error_for_no_gpu_mentions_wsl() {
    machine(&[], "")
        .write("dev/dxg", "")
        .run("gpus")
        .fails(1, &["WSL", "--gpu"]);
}

#[test]
fn ptx_needs_a_driver_as_new_as_its_compiler() {
    for (release, verdict) in [
        (
            "12.7",
            "is for compute_80; try a driver for CUDA 12.8 or later",
        ),
        ("12.8", "  runs"),
    ] {
        let script =
            format!("if [ $1 = --query ]; then echo 'CUDA Version  : {release}'; else {H100}; fi");
        machine(&[], &script)
            .write("f", cuda_library(&["compute_80"]))
            .run("gpus f")
            .shows(&[verdict]);
    }
}

#[test]
fn a_misnamed_file_counts_only_against_the_gpu_that_it_names() {
    let machine = machine(&[90000, 100300], "");
    machine
        .write("d/k-gfx900.co", bundle("gfx906"))
        .write("d/k-gfx1030.co", bundle("gfx1030"));
    let report = machine.run("gpus --format json d").json();
    assert_eq!(report["gpus"][0]["lacking"], json!(["d/k-gfx900.co"]));
    assert_eq!(report["gpus"][1]["runs"], true);
}

#[test]
fn a_path_that_does_not_exist_gets_no_verdict() {
    Sandbox::new()
        .run("gpus --gpu gfx1031 nosuchfile")
        .fails(2, &["nosuchfile: No such file"]);
}

#[test]
fn every_card_that_a_line_gives_as_an_example_is_known() {
    let read = |name| std::fs::read_to_string(repository(name)).unwrap();
    let (table, cards) = (read("data/amdgpu.tsv"), read("data/cards.tsv"));
    let mut examples = vec![
        ("gfx950", "MI350P"),
        ("gfx1201", "AI PRO R9700S"),
        ("gfx1201", "AI PRO R9600"),
        ("gfx1200", "RX 9050"),
    ];
    for row in table.lines().filter(|row| row.starts_with("gfx")) {
        let (target, products) = (
            row.split('\t').next().unwrap(),
            row.rsplit('\t').next().unwrap(),
        );
        if products != "-" && cards.contains(&format!("\n{target}\t")) {
            examples.extend(products.split(", ").map(|name| (target, name)));
        }
    }
    let tree = Sandbox::new();
    for (target, name) in examples {
        tree.run(&format!("gpus --gpu '{name}' --targets {target}"))
            .shows(&[&format!("0  {target}  ")]);
    }
    tree.run("gpus --gpu 'Threadripper 9980X' --dist sid")
        .says(&["is not a known card"])
        .never_says("nearest");
}
