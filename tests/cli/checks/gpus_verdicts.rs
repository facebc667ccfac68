//! Tests of `gpus` for cards that are given with `--gpu` or hidden by a variable, and of the advice
//! in its lines.

use serde_json::json;

use crate::support::fixtures::{cuda_library, deb, elf_with, fatbin, library, sample, tar, zip};
use crate::support::machine::{H100, machine};
use crate::support::sandbox::{Outcome, Sandbox, repository, run};

/// Returns the exit status and each GPU's verdict, as in "1: runs no".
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
fn a_gpu_given_as_an_option_gets_a_verdict_without_probing_the_hardware() {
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
    tree.run("gpus --gpu 'RX 7900 XTZ'").fails(
        2,
        &["nearest are RX 7900 GRE (gfx1100), RX 7900 XT (gfx1100), RX 7900 XTX (gfx1100), RX 7900M (gfx1100);"],
    );
    tree.run("gpus --gpu 840M")
        .fails(2, &["gfx1152 or gfx1153"]);
    tree.run("gpus --gpu gxf900")
        .fails(2, &["did you mean gfx900"]);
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
    outcome.shows(&[
        "partly",
        "10 of 30 files",
        "libbitsandbytes_cuda0.so and from 19 more files",
    ]);
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stdout.len() < 200, "{outcome:#?}");
}

#[test]
fn a_library_with_fatbins_for_single_gpus_runs_and_shows_the_count() {
    let tree = Sandbox::new();
    tree.write("f", cuda_library(&["sm_80", "sm_90", "sm_90", "sm_100"]));
    assert_eq!(verdicts(&tree, "", "--gpu sm_86,sm_90 f"), "0: runs runs");
    tree.run("gpus --gpu sm_90 f")
        .shows(&["2 of the 4 bundles in f have code"]);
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
        ("ROCR_VISIBLE_DEVICES=GPU-1234,0", "1: hidden hidden unused"),
        ("ROCR_VISIBLE_DEVICES=", "1: hidden hidden unused"),
    ] {
        assert_eq!(verdicts(&tree, settings, "f"), expected, "{settings}");
    }
}

#[test]
fn an_override_counts_only_for_the_pairs_of_the_table() {
    gpus_on(90000, "HSA_OVERRIDE_GFX_VERSION=9.4.2", "gfx942").shows(&["cannot tell"]);
    gpus_on(110003, "HSA_OVERRIDE_GFX_VERSION=11.0.2", "gfx1102").shows(&["  runs"]);
    for (gpu, value, code) in [
        (90402, "9.5.0", "gfx950"),
        (90000, "9.0.6", "gfx906"),
        (110002, "11.0.0", "gfx1100"),
    ] {
        assert!(!gpus_on(gpu, "", code).stdout.contains("try "));
        gpus_on(gpu, &format!("HSA_OVERRIDE_GFX_VERSION={value}"), code).shows(&["cannot tell"]);
    }
    gpus_on(110002, "HSA_OVERRIDE_GFX_VERSION=11.0.0", "gfx1102")
        .shows(&["try unset HSA_OVERRIDE_GFX_VERSION\n"]);
    let empty = gpus_on(110000, "HSA_OVERRIDE_GFX_VERSION=", "gfx1100");
    assert_eq!(
        empty
            .shows(&["refuses an empty HSA_OVERRIDE_GFX_VERSION"])
            .status,
        Some(1)
    );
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
    ask("sm_90").shows(&["on first use; the code needs a driver for CUDA 12.8 or later"]);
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
    on_driver("12.4").shows(&["needs libcudart.so.13, which is too new for the driver; try a driver for CUDA 13.0 or later"]);
    on_driver("13.0").shows(&["  runs"]);
}

#[test]
fn the_line_for_a_wrapper_points_to_the_libraries_that_it_links() {
    Sandbox::new()
        .write("f", sample("nokernel.o"))
        .run("gpus --gpu gfx1100 f")
        .shows(&["to check the libraries that these files use, add their paths"]);
}

#[test]
fn every_card_gives_its_target() {
    let table = std::fs::read_to_string(repository("data/cards.tsv")).unwrap();
    for (target, names) in table.lines().filter_map(|line| line.split_once('\t')) {
        // The name 840M is used for two processors, so it is refused.
        let names = Vec::from_iter(names.split(", ").filter(|name| *name != "840M"));
        let report = run(&format!(
            "gpus --dist sid --format json --gpu '{}'",
            names.join(",")
        ))
        .json();
        let targets = report["gpus"]
            .as_array()
            .unwrap()
            .iter()
            .map(|gpu| &gpu["target"]);
        assert_eq!(Vec::from_iter(targets), vec![target; names.len()]);
    }
    for (name, target) in [
        ("AMD Radeon 780M Graphics", "gfx1103"),
        ("AMD Radeon (TM) RX 480 Graphics", "gfx803"),
        ("7900 XTX", "gfx1100"),
        ("AMD Radeon RX 6750 GRE 12GB", "gfx1031"),
        ("AMD Instinct MI300X VF", "gfx942"),
        ("MI455X", "gfx1250"),
    ] {
        run(&format!("gpus --dist sid --gpu '{name}'")).shows(&[&format!("0  {target}  ")]);
    }
    run("gpus --dist sid --gpu 'AMD Radeon 7800M Series'").fails(2, &["not a known card"]);
    for name in ["AMD Radeon RX 6600 XT", "rx6600xt"] {
        run(&format!("gpus --dist sid --gpu '{name}'")).shows(&["0  gfx1032  RX 6600 XT  "]);
    }
}

#[test]
fn the_hip_release_that_a_package_depends_on_decides_the_verdict() {
    let ask = |runtime: &str, gpu: &str, code: &str| {
        let files = [("usr/lib/liba.so", library(&[code]))];
        let package = deb(&format!("Depends: libamdhip64-{runtime} (>= 5)"), &files);
        Sandbox::new()
            .write("a.deb", package)
            .run(&format!("gpus --gpu {gpu} a.deb"))
            .stdout
    };
    assert!(ask("5", "gfx1035", "gfx1030").ends_with("  runs, with code for gfx1030\n"));
    assert!(ask("5", "gfx1103", "gfx1100").contains("does not run"));
    let line = ask("6", "gfx1035", "gfx1030");
    assert!(
        line.contains("does not run") && !line.contains("5.7"),
        "{line}"
    );
    for (runtime, gpu) in [("6", "gfx1152"), ("5", "gfx1100")] {
        let line = ask(runtime, gpu, "gfx11-generic");
        assert!(
            line.contains("does not run") && line.contains("refuses gfx11-generic"),
            "{line}"
        );
    }
    assert!(!ask("7", "gfx1152", "gfx11-generic").contains("refuses"));
}

#[test]
fn an_override_is_suggested_exactly_where_the_verdict_with_it_is_runs() {
    gpus_on(110003, "", "gfx1100 gfx1101 gfx1102")
        .shows(&["try HSA_OVERRIDE_GFX_VERSION=11.0.2, which AMD does not support"]);
    let codes = [
        ("gfx900", "9.0.0"),
        ("gfx908", "9.0.8"),
        ("gfx942", "9.4.2"),
        ("gfx1030", "10.3.0"),
        ("gfx1100", "11.0.0"),
    ];
    for version in [90006, 90010, 90500, 100100, 100305, 110501, 120001] {
        for (code, value) in codes {
            let setting = format!("HSA_OVERRIDE_GFX_VERSION={value}");
            let is_hinted = gpus_on(version, "", code).stdout.contains(&setting);
            assert_eq!(
                is_hinted,
                gpus_on(version, &setting, code).status == Some(0),
                "{version} {code}"
            );
        }
    }
}

#[test]
fn no_driver_is_asked_for_that_only_one_of_several_libraries_needs() {
    let with_runtime = |major: &str| {
        let (needed, names) = (
            [1u64, 1].map(u64::to_le_bytes).concat(),
            format!("\0libcudart.so.{major}\0"),
        );
        elf_with(&[
            (".nv_fatbin", &fatbin("sm_75")),
            (".dynamic", &needed),
            (".dynstr", names.as_bytes()),
        ])
    };
    let wheel = zip(&[("a.so", with_runtime("11")), ("b.so", with_runtime("13"))]);
    Sandbox::new()
        .write("a.whl", wheel)
        .run("gpus --gpu sm_75 a.whl")
        .shows(&["needs a driver for CUDA 11.0 or later"]);
}

#[test]
fn a_damaged_file_is_status_2_in_any_container_and_never_runs() {
    for (name, whole) in [
        ("a.so", sample("mixed.so")),
        ("a.pyd", sample("windows.dll")),
    ] {
        let files = [
            (name, whole[..whole.len() / 2].to_vec()),
            ("whole.so", library(&["gfx1030"])),
        ];
        let tree = Sandbox::new();
        tree.write("a.whl", zip(&files))
            .write("dist/a.whl", zip(&files))
            .write("a.conda", zip(&[("pkg-a.tar", tar(&files))]))
            .write("a.deb", deb("", &files));
        for path in ["a.whl", "dist", "a.conda", "a.deb"] {
            assert_eq!(
                verdicts(&tree, "", &format!("--gpu gfx1030 {path}")),
                "2: unknown",
                "{name} {path}"
            );
        }
    }
}

#[test]
fn stripped_code_objects_are_one_line_of_error() {
    let mut stripped = sample("bare.hsaco");
    let name = stripped
        .windows(8)
        .position(|bytes| bytes == b".strtab\0")
        .unwrap();
    stripped[name + 1] = b'x';
    let tree = Sandbox::new();
    tree.write("d/a.hsaco", &stripped)
        .write("d/b.hsaco", &stripped)
        .write("d/c.hsaco", sample("bare.hsaco"));
    let outcome = tree.run("gpus --gpu gfx1100 d");
    outcome
        .shows(&["cannot tell"])
        .says(&["do not strip it (the first of 2 such files)"]);
    assert_eq!(
        (outcome.status, outcome.stderr.lines().count()),
        (Some(2), 1)
    );
}

#[test]
fn a_uuid_is_read_as_each_runtime_reads_it() {
    let machine = machine(&[110000, 100300], H100);
    let hidden = |setting: &str| {
        let lines = machine
            .sh(&format!("{setting} rocm-target-archs gpus --dist sid"))
            .stdout;
        String::from_iter(
            lines
                .lines()
                .filter(|line| line.contains("hidden"))
                .map(|line| &line[..1]),
        )
    };
    assert_eq!(hidden("ROCR_VISIBLE_DEVICES='0, GPU-FFFFFFFFFFFFFFFE'"), "");
    assert_eq!(hidden("ROCR_VISIBLE_DEVICES=GPU-ffff,1"), "01");
    assert_eq!(
        hidden("HIP_VISIBLE_DEVICES=0,1 CUDA_VISIBLE_DEVICES=MIG-0a1b2c3d"),
        ""
    );
}

#[test]
fn the_line_says_which_feature_differs() {
    let tree = Sandbox::new();
    tree.write("mixed.so", sample("mixed.so"))
        .write("d/a.so", library(&["gfx90a"]))
        .write("d/b.so", library(&["gfx90a:xnack+"]))
        .write("ecc.so", library(&["gfx90a:sramecc-"]));
    for (arguments, remark) in [
        (
            "MI210 mixed.so",
            "gfx90a:sramecc-:xnack+ needs xnack on, but this GPU has xnack off\n",
        ),
        (
            "gfx90a:sramecc+ mixed.so",
            "needs sramecc off and xnack on, but this GPU has sramecc on and xnack off\n",
        ),
        (
            "MI210 d",
            "b.so; gfx90a:xnack+ needs xnack on, but this GPU has xnack off;",
        ),
        (
            "MI210 --targets gfx90a:xnack+",
            "gfx90a:xnack+ needs xnack on, but this GPU has xnack off;",
        ),
        (
            "MI210 ecc.so",
            "cannot tell: the code needs sramecc off, and this GPU's setting is not known",
        ),
    ] {
        tree.run(&format!("gpus --gpu {arguments}"))
            .shows(&[remark]);
    }
    assert!(
        !tree
            .run("gpus --gpu gfx908 mixed.so")
            .stdout
            .contains("needs")
    );
}

#[test]
fn the_line_says_what_a_package_without_gpu_code_declares() {
    let package = |name: &str, field: &str, file: Vec<u8>| {
        let fields = format!("Package: {name}\nX-Rocm-Gpu-Architecture: {field}");
        deb(&fields, &[("usr/lib/a", file)])
    };
    let tree = Sandbox::new();
    tree.write(
        "wrapper.deb",
        package("wrapper", "gfx1030 gfx11-generic", sample("nokernel.o")),
    )
    .write("dev.deb", package("dev", "gfx1030", b"header".into()))
    .write("lto.deb", package("lto", "gfx1030", sample("lto.o")))
    .write(
        "spirv.deb",
        package("spirv", "amdgcnspirv", sample("nokernel.o")),
    )
    .write("typo.deb", package("typo", "gxf1030", sample("nokernel.o")))
    .write(
        "lib.deb",
        package("lib", "gfx900 gfx1030", library(&["gfx900 gfx1030"])),
    );
    let includes = "wrapper declares gfx1030 gfx11-generic, which includes this GPU";
    let excludes = "wrapper declares gfx1030 gfx11-generic, which does not include this GPU";
    for (arguments, verdict, remark) in [
        ("gfx1030 wrapper.deb", "1: unused", includes),
        ("gfx1101 wrapper.deb", "1: unused", includes),
        ("gfx1201 wrapper.deb", "1: unused", excludes),
        ("gfx900 wrapper.deb lib.deb", "0: runs", excludes),
        (
            "gfx1030 wrapper.deb lib.deb",
            "0: runs",
            "runs, with code for gfx1030\n",
        ),
        (
            "gfx1030 dev.deb",
            "1: unused",
            "dev declares gfx1030, which includes",
        ),
        (
            "gfx1030 lto.deb",
            "1: unknown",
            "lto declares gfx1030, which includes",
        ),
        (
            "gfx1030 spirv.deb",
            "1: unused",
            "amdgcnspirv, which does not include",
        ),
        (
            "gfx1030 typo.deb",
            "1: unused",
            "field of typo is malformed",
        ),
    ] {
        let arguments = format!("--gpu {arguments}");
        assert_eq!(verdicts(&tree, "", &arguments), verdict, "{arguments}");
        tree.run(&format!("gpus {arguments}")).shows(&[remark]);
    }
}

#[test]
fn a_series_gives_the_target_that_all_its_cards_share() {
    let ask = |name: &str| run(&format!("gpus --dist sid --gpu '{name}'"));
    for (name, start) in [
        ("MI300", "gfx942  MI300 series"),
        ("AMD Instinct MI-300 Series", "gfx942  MI300 series"),
        ("MI350", "gfx950  MI350 series"),
        ("MI-210", "gfx90a  MI210"),
        ("MI200", "gfx90a  MI200"),
        ("RX 7900", "gfx1100  RX 7900 series"),
        ("Radeon RX-6900", "gfx1030  RX 6900 series"),
        // These are whole names of cards, although the MI250 and the RX 6800M have other targets.
        ("MI25", "gfx900  MI25"),
        ("RX 6800", "gfx1030  RX 6800"),
    ] {
        ask(name).shows(&[&format!("0  {start}  ")]);
    }
    ask("RX 7000").fails(2, &["gfx1100 or gfx1101 or gfx1102;"]);
    ask("RX 7900/7600").fails(2, &["gfx1100 or gfx1102;"]);
    ask("RX 6800/6700 XT").fails(2, &["gfx1030 or gfx1031;"]);
    ask("Radeon RX 9000 Series").fails(2, &["gfx1200 or gfx1201;"]);
    ask("MI400").fails(2, &["gfx1250", "full name"]);
    for name in ["Radeon 610", "MI30", "RX 790"] {
        ask(name).fails(2, &["not a known card"]);
    }
}

#[test]
fn no_amd_card_is_suggested_for_an_nvidia_card() {
    for (name, advice) in [
        ("Tesla T4", "write sm_75"),
        ("Tesla M60", "nvidia-smi"),
        ("GeForce GTX 780M", "nvidia-smi"),
        ("M60", "nvidia-smi"),
        ("GH200", "nvidia-smi"),
    ] {
        let outcome = run(&format!("gpus --dist sid --gpu '{name}'"));
        outcome.never_says("gfx").fails(2, &[advice]);
    }
}
