//! A source package that has gained dh-sequence-rocm and nothing else is checked against its own
//! targets field. tests/chroots/one-line does the same with the real pkg-rocm-tools.

use serde_json::{Value, json};

use crate::support::SID;
use crate::support::fixtures::{deb, library, sample};
use crate::support::packaging::{FIELD, tree};
use crate::support::sandbox::Sandbox;

const REDUCED: &str = "gfx1031 gfx900";

/// Stages two packages. The package "lib" declares `field` and has GPU code for `code`. The package
/// "other" has these `fields`.
fn staged(field: &str, code: &str, fields: &str) -> Sandbox {
    let tree = Sandbox::new();
    let control = format!(
        "Source: s\n\nPackage: lib\nXB-X-ROCm-GPU-Architecture: {field}\n\nPackage: other\n{fields}\n"
    );
    tree.changelog("sid")
        .write("debian/control", control)
        .write("status", "")
        .write("debian/lib/a.so", library(&[code]));
    tree
}

fn reply(tree: &Sandbox) -> Value {
    tree.dh_rocm("", &["lib", "other"]).json()
}

/// Returns the targets and the options of each package whose fields dh_rocm writes.
#[track_caller]
fn declared(tree: &Sandbox) -> Value {
    let reply = reply(tree);
    assert!(reply["stop"].is_null(), "{reply}");
    let all = reply["declarations"].as_array().unwrap().iter();
    all.map(|it| json!([it["targets"], it["options"]]))
        .collect()
}

#[track_caller]
fn assert_stops(tree: &Sandbox, reason: &str) {
    let reply = reply(tree);
    assert!(reply["stop"].is_string(), "{reply}");
    assert!(reply["warnings"].to_string().contains(reason), "{reply}");
}

#[test]
fn the_field_stays_and_options_are_recorded_only_for_the_suites_list() {
    let of = |list| declared(&staged(list, list, "Depends: lib"));
    assert_eq!(of(REDUCED), json!([[REDUCED, ""], [REDUCED, ""]]));
    assert_eq!(of(SID), json!([[SID, "none"], [SID, "none"]]));
}

#[test]
fn a_target_that_is_declared_and_lacking_stops_the_build() {
    let tree = staged(&format!("{SID} gfx1031"), SID, "");
    assert_stops(&tree, "lacks gfx1031, which the package's field has");

    let field = "XB-X-ROCm-GPU-Architecture: gfx900 gfx906";
    let wrapper = staged(REDUCED, REDUCED, &format!("Depends: lib\n{field}"));
    assert_stops(&wrapper, "lib lacks gfx906");

    let for_cpu = staged(REDUCED, REDUCED, field);
    for_cpu.write("debian/other/a.o", sample("nokernel.o"));
    assert_stops(&for_cpu, "field-without-device-code");
}

#[test]
fn a_compiled_package_without_code_loses_a_field_that_is_not_from_its_stanza() {
    let tree = staged(REDUCED, REDUCED, "");
    tree.write("debian/other/a.o", sample("nokernel.o"));
    reply(&tree);
    // dpkg-gencontrol copies the field like this from the source package's stanza.
    let field = format!("X-Rocm-Gpu-Architecture: {REDUCED}\n");
    let control = tree.read("debian/other/DEBIAN/control") + &field;
    let outcome = tree
        .write("debian/other/DEBIAN/control", control)
        .sh("rocm-target-archs dh-rocm <request");
    assert!(outcome.json()["stop"].is_null(), "{outcome:#?}");
    assert_eq!(outcome.json()["declarations"][1]["targets"], "");
}

#[test]
fn a_package_of_headers_keeps_its_field() {
    let tree = staged(REDUCED, REDUCED, "XB-X-ROCm-GPU-Architecture: gfx900");
    tree.write("debian/other/a.h", "int a;");
    assert_eq!(declared(&tree), json!([[REDUCED, ""]]));
}

#[test]
fn other_packages_have_the_sources_list_if_there_is_only_one() {
    let tree = staged(REDUCED, REDUCED, "");
    tree.write("debian/other/a.so", library(&[REDUCED]));
    assert_eq!(declared(&tree)[1], json!([REDUCED, ""]));
    tree.write("debian/other/a.so", library(&["gfx900"]));
    assert_stops(&tree, "lacks gfx1031");

    let third = "\nPackage: third\nXB-X-ROCm-GPU-Architecture: gfx906";
    let tree = staged(REDUCED, REDUCED, third);
    tree.write("debian/other/a.so", library(&[SID]))
        .write("debian/third/a.so", library(&["gfx906"]));
    let reply = tree.dh_rocm("", &["lib", "other", "third"]).json();
    assert!(reply["stop"].is_null(), "{reply}");
    assert_eq!(reply["declarations"][1]["targets"], SID);
}

#[test]
fn options_and_a_list_file_come_before_the_field() {
    let tree = staged("gfx1031", "gfx900", "");
    let reply = tree.dh_rocm("--only gfx900", &["lib"]).json();
    assert_eq!(reply["declarations"][0]["targets"], "gfx900");
    tree.write("my.lst", "gfx900")
        .sh("ROCM_TARGET_LST=my.lst rocm-target-archs dh-rocm <request")
        .shows(&[r#""targets":"gfx900""#, r#""stop":null"#]);
}

#[test]
fn a_malformed_field_is_reported_with_its_package() {
    staged("gfx900 gxf906", "gfx900", "")
        .dh_rocm("", &["lib"])
        .fails(2, &["package lib: X-ROCm-GPU-Architecture", "gxf906"]);
}

#[test]
fn adding_the_addon_gives_no_new_lint_finding() {
    for rules in [
        "override_dh_gencontrol:\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"$$(rocm-target-arch --reduce)\"",
        "override_dh_auto_build:\n\tdebian/build.sh",
    ] {
        let source = tree(
            "pkg-rocm-tools, hipcc, dh-sequence-rocm",
            FIELD,
            &format!("%:\n\tdh $@\n{rules}\n"),
        );
        source
            .write(
                "debian/build.sh",
                "echo rocm:GPU-Architecture=$(rocm-target-arch)",
            )
            .run("lint")
            .is_silent();
    }
    let wrapper = format!("X-Rocm-Gpu-Architecture: {REDUCED}\nDepends: lib (= 1.0-1)");
    Sandbox::new()
        .write("a.deb", deb(&wrapper, &[]))
        .run("lint --dist sid a.deb")
        .finds(&[]);
}
