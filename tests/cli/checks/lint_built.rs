//! `lint` on packages, built files and staged directories.

use serde_json::json;

use crate::support::fixtures::{Files, ar, bundle, cuda_library, deb, library, sample, zip};
use crate::support::sandbox::{Outcome, Sandbox};
use crate::support::{ROCSOLVER, SID};

const LIST: &str = "gfx90a gfx1030";
const FIELD: &str = "X-Rocm-Gpu-Architecture: gfx90a gfx1030";

fn lint_deb(fields: &str, files: Files) -> Outcome {
    Sandbox::new()
        .write("p.deb", deb(fields, files))
        .run(&format!("lint --targets '{LIST}' p.deb"))
}

#[test]
fn a_package_with_code_for_its_declared_targets_is_clean() {
    lint_deb(FIELD, &[("lib.so", library(&[LIST, LIST]))]).is_silent();
    lint_deb(
        FIELD,
        &[(
            "lib.so",
            library(&["gfx90a:xnack+ gfx90a:xnack- gfx10-3-generic"]),
        )],
    )
    .is_silent();
    lint_deb("", &[("plain.o", sample("nokernel.o"))]).is_silent();
    let generic = deb(
        &format!("X-Rocm-Gpu-Architecture: {ROCSOLVER}"),
        &[("a", library(&[ROCSOLVER]))],
    );
    Sandbox::new()
        .write("p.deb", generic)
        .run(&format!("lint --targets '{SID}' p.deb"))
        .is_silent();
}

#[test]
fn every_bundle_of_every_file_needs_every_target() {
    lint_deb(
        FIELD,
        &[
            ("a.so", library(&[LIST])),
            ("b.so", library(&[LIST, "gfx1030", LIST])),
        ],
    )
    .finds(&["p.deb:b.so missing-device-code"])
    .shows(&["1 of its 3 bundles lacks gfx90a; "]);
    lint_deb(FIELD, &[("a.so", library(&["gfx90a:xnack- gfx1030"]))])
        .finds(&["p.deb:a.so missing-device-code"]);
}

#[test]
fn relocatable_code_counts_as_one_bundle() {
    for name in ["rdc.o", "offloading1.o", "offloading2.o"] {
        let tree = Sandbox::new();
        tree.write("a.o", sample(name));
        tree.run("lint --targets 'gfx90a:sramecc-:xnack+ gfx1030' a.o")
            .is_silent();
    }
}

#[test]
fn without_a_field_each_file_needs_the_targets_of_the_other_files() {
    let files = [
        ("gfx900.co", bundle("gfx900")),
        ("gfx908.co", bundle("gfx908")),
        ("t.co", bundle("gfx908")),
    ];
    lint_deb("", &files).finds(&[
        "p.deb:t.co missing-device-code",
        "p.deb missing-architecture-field",
        "p.deb stale-targets",
    ]);
    lint_deb("", &[("a.so", library(&[LIST]))]).finds(&["p.deb missing-architecture-field"]);
}

#[test]
fn code_outside_the_field_or_the_list_is_undeclared() {
    let extra = library(&["gfx906 gfx90a gfx1030"]);
    lint_deb(FIELD, &[("a.so", extra.clone())]).finds(&["p.deb:a.so undeclared-device-code"]);
    Sandbox::new()
        .write("a.so", extra)
        .run("lint --dist sid --only gfx90a,rdna2 a.so")
        .finds(&["a.so undeclared-device-code"])
        .shows(&[
            "has GPU code for gfx906, which sid's list (with --only gfx90a,rdna2) does not have",
        ]);
}

#[test]
fn a_field_needs_code_or_a_library_to_wrap() {
    for depends in [
        "libc6",
        "libother1 (= 2.0)",
        "libfoo-data (>= 1.0-1)",
        "librocksdb7.8",
        "libamdhip64-6",
        "libhsakmt1",
    ] {
        lint_deb(&format!("{FIELD}\nDepends: {depends}"), &[])
            .finds(&["p.deb field-without-device-code"]);
    }
    for depends in ["a, librocrand1", "libhipfft0", "libfoo0 (= 1.0-1)"] {
        lint_deb(&format!("{FIELD}\nDepends: {depends}"), &[]).is_silent();
    }
    lint_deb(FIELD, &[("lto.o", sample("lto.o"))])
        .finds(&["p.deb unread-device-code"])
        .says(&["p.deb:lto.o: not examined"]);
}

#[test]
fn a_field_that_lacks_a_listed_target_is_stale() {
    let tree = Sandbox::new();
    let fields = "Source: foo (1.0)\nX-Rocm-Gpu-Architecture: gfx1030";
    tree.write("p.deb", deb(fields, &[("a.so", library(&["gfx1030"]))]));
    tree.run("lint --dist sid p.deb")
        .finds(&["p.deb stale-targets"])
        .shows(&["source package foo,"]);
    tree.run("lint --dist sid --only rdna2 p.deb").is_silent();
}

#[test]
fn a_field_with_a_similar_name_is_misspelled() {
    lint_deb(
        "Rocm-Gpu-Architecture: gfx90a gfx1030",
        &[("a.so", library(&[LIST]))],
    )
    .finds(&["p.deb misspelled-architecture-field"]);
}

#[test]
fn a_changes_file_stands_for_its_packages() {
    let changes = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\nFormat: 1.8\nFiles:\n \
                   0 1 libs optional foo.dsc\n 0 1 libs optional p.deb\n\n\
                   -----BEGIN PGP SIGNATURE-----\n\nAAAA\n-----END PGP SIGNATURE-----\n";
    let package = deb(FIELD, &[]);
    let with_size = changes.replace("0 1 libs", &format!("0 {} libs", package.len()));
    let tree = Sandbox::new();
    tree.write("out/foo.changes", with_size);
    let lint = || tree.run("lint --targets gfx90a out/foo.changes");
    lint().fails(2, &["out/p.deb"]);
    tree.write("out/p.deb", package);
    lint().finds(&["out/p.deb field-without-device-code"]);
    tree.write("out/foo.changes", changes);
    lint().fails(2, &["out/p.deb", "from different builds"]);
    tree.write("out/foo.changes", changes.replace("p.deb", "../p.deb"));
    lint().fails(2, &["foo.changes:5: Files"]);
}

#[test]
fn what_cannot_be_linted_does_not_pass() {
    let tree = Sandbox::new();
    tree.write("notes.txt", "text")
        .run("lint --dist sid notes.txt")
        .fails(2, &["not a built file"]);
    tree.run("lint").fails(2, &["no debian/control"]);
    tree.write("debian/control", "").write("debian/rules", "");
    tree.run("lint --dist sid debian")
        .fails(2, &["the source tree that contains it"]);
}

#[test]
fn findings_can_be_allowed_and_printed_as_json() {
    let tree = Sandbox::new();
    tree.write("a.so", library(&["gfx906"]));
    let lint = |flags| tree.run(&format!("lint --targets gfx900 a.so {flags}"));
    let mut report = lint("--allow undeclared-device-code --format json").json();
    assert!(
        report["findings"][0]["message"]
            .take()
            .as_str()
            .unwrap()
            .contains("lacks gfx900")
    );
    let finding = json!({
        "code": "missing-device-code", "severity": "error", "path": "a.so", "line": null,
        "message": null, "fixable": false,
    });
    assert_eq!(report, json!({"findings": [finding]}));
    lint("--allow undeclared-device-code --allow missing-device-code --format json")
        .prints(r#"{"findings":[]}"#);
    lint("--allow missing-code").fails(2, &["--allow"]);
}

fn lint_file(list: &str, contents: Vec<u8>) -> Outcome {
    Sandbox::new()
        .write("f", contents)
        .run(&format!("lint --targets '{list}' f"))
}

#[test]
fn bundles_that_differ_are_said_to_differ() {
    lint_file("gfx90a gfx1100", library(&["gfx90a", "gfx1100"]))
        .finds(&["f missing-device-code"])
        .shows(&["2 of its 2 bundles lack targets: 1 lacks gfx1100, and 1 lacks gfx90a; "]);
}

#[test]
fn every_missing_target_is_printed() {
    let missing = SID.replace(" gfx906", "");
    lint_file(SID, library(&["gfx906", "gfx906"])).shows(&[&format!(
        "missing-device-code: lacks {missing}, which the list from --targets has; \
         the file has GPU code only for gfx906; pass the list to every compilation of GPU code\n"
    )]);
    let bundles = ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx90a"];
    lint_file("gfx900 gfx906 gfx908 gfx90a", library(&bundles)).shows(&[
        "5 of its 5 bundles lack targets: 1 lacks gfx906 gfx908 gfx90a, and 1 lacks gfx900 gfx908",
        "and 2 lack gfx900 gfx906 gfx908; ",
    ]);
}

#[test]
fn code_that_needs_a_feature_lacks_one_target_and_the_message_says_why() {
    for (list, code, ending) in [
        (
            "gfx90a",
            "gfx90a:xnack+",
            ", and its gfx90a code needs xnack on; ",
        ),
        (
            "gfx90a",
            "gfx90a:sramecc-:xnack+",
            "its gfx90a code needs sramecc off and xnack on; ",
        ),
        (
            "gfx90a",
            "gfx90a:sramecc-:xnack+ gfx90a:sramecc+:xnack-",
            "needs sramecc off and xnack on, or sramecc on and xnack off; ",
        ),
        (
            "gfx900",
            "gfx9-generic:xnack-",
            "its gfx900 code needs xnack off; ",
        ),
        // No feature is to blame in these two cases.
        ("gfx90a:xnack+", "gfx90a:xnack-", "only for gfx90a:xnack-; "),
        (
            "gfx9-generic",
            "gfx900:xnack+ gfx900:xnack-",
            "gfx900:xnack-; ",
        ),
    ] {
        lint_file(list, library(&[code])).shows(&[&format!("lacks {list}, which"), ending]);
    }
    lint_file(
        "gfx90a",
        library(&["gfx90a", "gfx90a:xnack+", "gfx90a:xnack+"]),
    )
    .shows(&["2 of its 3 bundles lack gfx90a (their gfx90a code needs xnack on); "]);
    Sandbox::new()
        .write("d/k-gfx90a.co", bundle("gfx90a:xnack+"))
        .run("lint --targets gfx90a d")
        .shows(&["lacks gfx90a, which", "its gfx90a code needs xnack on; "]);
}

#[test]
fn paths_without_any_gpu_code_do_not_pass() {
    let tree = Sandbox::new();
    tree.write("cpu/a.o", sample("nokernel.o"))
        .write("trees/a/debian/control", "Source: a\n")
        .write("gpu.co", bundle("gfx1100"));
    for path in ["cpu/a.o", "cpu", "bin", "trees"] {
        tree.run(&format!("lint --targets gfx1100 {path}"))
            .finds(&[&format!("{path} no-device-code")]);
    }
    tree.run("lint --targets gfx1100 cpu/a.o gpu.co")
        .is_silent();
    tree.run("lint --targets gfx1100 cpu gpu.co")
        .finds(&["cpu no-device-code"]);
    tree.write("good.whl", zip(&[("a.so", library(&["gfx1100"]))]))
        .write("cpu.whl", zip(&[("a.so", sample("nokernel.o"))]))
        .run("lint --targets gfx1100 good.whl cpu.whl")
        .finds(&["cpu.whl no-device-code"]);
    lint_file("sm_90", sample("bundle.co"))
        .finds(&["f no-device-code"])
        .shows(&["no NVIDIA GPU code was found here, although"]);
}

#[test]
fn nvidia_targets_are_served_by_cubins_and_ptx() {
    // cuBLAS has such bundles for single GPUs, and chooses among them at run time.
    lint_file("sm_80 sm_90", cuda_library(&["sm_80", "sm_90", "sm_80"])).is_silent();
    lint_file("sm_90a", cuda_library(&["sm_90"]))
        .finds(&["f missing-device-code"])
        .shows(&["the file has GPU code only for sm_90;"]);
    lint_file("sm_80 sm_120", cuda_library(&["sm_80 compute_80"])).is_silent();
    lint_file("sm_80 sm_120", cuda_library(&["sm_80"]))
        .finds(&["f missing-device-code"])
        .shows(&["lacks sm_120"]);
    lint_deb(
        FIELD,
        &[
            ("a.so", library(&[LIST])),
            ("b.so", cuda_library(&["sm_80"])),
        ],
    )
    .is_silent();
}

#[test]
fn the_same_fault_in_many_members_of_an_archive_is_one_line() {
    let names = Vec::from_iter((0..1170).map(|n| format!("{n}.o/")));
    let members = Vec::from_iter(
        names
            .iter()
            .map(|name| (name.as_str(), bundle("gfx900 gfx90a"))),
    );
    let tree = Sandbox::new();
    tree.write("a.a", ar(&members))
        .run("lint --targets gfx900 a.a")
        .finds(&["a.a(0.o) undeclared-device-code"])
        .shows(&["first of 1170"]);
    let report = tree.run("lint --targets gfx900 --format json a.a").json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1170);
}

#[test]
fn the_closing_line_says_what_was_checked_and_what_was_not() {
    let files = [
        ("a.so", library(&[LIST])),
        ("d/a.bc", sample("lto.o")),
        ("d/b.bc", sample("lto.o")),
    ];
    let outcome = lint_deb(FIELD, &files);
    outcome.finds(&[]).says(&[
        "p.deb:d/a.bc: not examined: LLVM bitcode is not supported (the first of 2 such files)\n",
        "no findings in 1 package and 1 file with GPU code, checked against",
        "; 2 files not examined\n",
    ]);
    assert_eq!(outcome.stderr.lines().count(), 2);
}

#[test]
fn a_toolchains_own_libraries_need_no_field() {
    let files = [("a.so", library(&["gfx906"]))];
    lint_deb("Package: libomp-19-dev", &files).is_silent();
    lint_deb("Package: libomp-19-dev\nDepends: libamdhip64-6", &files)
        .finds(&["p.deb missing-architecture-field", "p.deb stale-targets"]);
}

#[test]
fn a_package_whose_path_starts_like_a_directorys_is_not_inside_that_directory() {
    let files = [("a.so", library(&["gfx900"]))];
    Sandbox::new()
        .write("out/README", "a")
        .write(
            "out_1_amd64.deb",
            deb("X-Rocm-Gpu-Architecture: gfx900", &files),
        )
        .run("lint --targets gfx900 out out_1_amd64.deb")
        .finds(&["out no-device-code"]);
}
