//! `lint` on packages, built files and staged folders.

use serde_json::json;

use crate::support::fixtures::{Files, ar, bundle, deb, library, sample};
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{ROCSOLVER, SID};

const LIST: &str = "gfx90a gfx1030";
const FIELD: &str = "X-Rocm-Gpu-Architecture: gfx90a gfx1030";

fn lint_deb(fields: &str, files: Files) -> Outcome {
    Sandbox::new()
        .write("p.deb", deb(fields, files))
        .run(&format!("lint --targets '{LIST}' p.deb"))
}

#[test]
fn a_package_that_holds_what_it_declares_is_clean() {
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
    .shows(&["lacks gfx90a in 1 of 3 bundles"]);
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
fn a_file_named_for_a_processor_needs_only_that() {
    let cdna = ("Kernels-gfx90a-xnack+.hsaco", bundle("gfx90a:xnack+"));
    let rest = ("gfx90a/lib.a", ar(&[("a.o/", library(&["gfx90a:xnack-"]))]));
    let rdna = ("lib.a", ar(&[("k_gfx1030.o/", library(&["gfx1030"]))]));
    lint_deb(FIELD, &[cdna.clone(), rest, rdna.clone()]).is_silent();
    lint_deb(FIELD, &[cdna, rdna])
        .finds(&["p.deb missing-device-code"])
        .shows(&["lacks gfx90a"]);
    lint_deb(
        FIELD,
        &[("a.so", library(&[LIST])), ("gfx90a.co", bundle("gfx1030"))],
    )
    .finds(&["p.deb:gfx90a.co missing-device-code"]);
}

#[test]
fn a_processor_in_the_path_outside_the_package_excuses_nothing() {
    let tree = Sandbox::new();
    tree.write("gfx1030/stage/lib.so", library(&["gfx1030"]));
    tree.run(&format!("lint --targets '{LIST}' gfx1030/stage"))
        .finds(&["gfx1030/stage/lib.so missing-device-code"]);
}

#[test]
fn without_a_field_the_other_files_set_the_standard() {
    let files = [
        ("gfx900.co", bundle("gfx900")),
        ("gfx908.co", bundle("gfx908")),
        ("t.co", bundle("gfx908")),
    ];
    lint_deb("", &files).finds(&[
        "p.deb:t.co missing-device-code",
        "p.deb missing-architecture-field",
    ]);
    lint_deb("", &[("a.so", library(&["gfx803"]))]).finds(&["p.deb missing-architecture-field"]);
}

#[test]
fn code_outside_the_field_or_the_list_is_undeclared() {
    let extra = library(&["gfx906 gfx90a gfx1030"]);
    lint_deb(FIELD, &[("a.so", extra.clone())]).finds(&["p.deb:a.so undeclared-device-code"]);
    Sandbox::new()
        .write("a.so", extra)
        .run("lint --dist sid --only gfx90a,rdna2 a.so")
        .finds(&["a.so undeclared-device-code"])
        .shows(&["found gfx906"]);
}

#[test]
fn a_field_needs_code_or_a_library_to_wrap() {
    for depends in ["libc6", "libother1 (= 2.0)", "libfoo-data (>= 1.0-1)"] {
        lint_deb(&format!("{FIELD}\nDepends: {depends}"), &[])
            .finds(&["p.deb field-without-device-code"]);
    }
    for depends in [
        "libamdhip64-6",
        "a, librocrand1",
        "libhipfft0",
        "libhsakmt1",
        "libfoo0 (= 1.0-1)",
    ] {
        lint_deb(&format!("{FIELD}\nDepends: {depends}"), &[]).is_silent();
    }
    lint_deb(FIELD, &[("lto.o", sample("lto.o"))])
        .finds(&[])
        .says(&["p.deb:lto.o: unread"]);
}

#[test]
fn a_field_that_lacks_a_listed_target_is_stale() {
    let tree = Sandbox::new();
    let fields = "Source: foo (1.0)\nX-Rocm-Gpu-Architecture: gfx1030";
    tree.write("p.deb", deb(fields, &[("a.so", library(&["gfx1030"]))]));
    tree.run("lint --dist sid p.deb")
        .finds(&["p.deb stale-targets"])
        .shows(&["source package foo "]);
    tree.run("lint --dist sid --only rdna2 p.deb").is_silent();
}

#[test]
fn a_field_that_landed_under_another_name_is_misspelled() {
    lint_deb(
        "Rocm-Gpu-Architecture: gfx1030",
        &[("a.so", library(&["gfx1030"]))],
    )
    .finds(&["p.deb misspelled-architecture-field"]);
}

#[test]
fn a_changes_file_stands_for_its_packages() {
    let changes = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\nFormat: 1.8\nFiles:\n \
                   0 1 libs optional foo.dsc\n 0 1 libs optional p.deb\n\n\
                   -----BEGIN PGP SIGNATURE-----\n\nAAAA\n-----END PGP SIGNATURE-----\n";
    let tree = Sandbox::new();
    tree.write("out/foo.changes", changes);
    let lint = || tree.run("lint --targets gfx90a out/foo.changes");
    lint().fails(2, &["out/p.deb"]);
    tree.write("out/p.deb", deb(FIELD, &[]));
    lint().finds(&["out/p.deb field-without-device-code"]);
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
        .fails(2, &["name the source tree above it"]);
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
        "message": null,
    });
    assert_eq!(report, json!({"findings": [finding]}));
    lint("--allow undeclared-device-code --allow missing-device-code --format json")
        .prints(r#"{"findings":[]}"#);
    lint("--allow missing-code").fails(2, &["--allow"]);
}
