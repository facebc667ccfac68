//! The tests that need debhelper. A plain `cargo test` leaves them out: run them with
//! `cargo test --test debhelper`.

mod fix_generated;
mod fix_under_dh;
#[path = "../support/mod.rs"]
pub mod support;

use support::replay::{needs_debhelper, replay};

#[test]
fn what_dh_rocm_did_in_0_3_0_still_holds() {
    assert_eq!(replay("0.3.0", needs_debhelper), 4);
}

#[test]
fn the_manuals_rules_file_configures_a_build() {
    let page = support::manual::page("rocm-target-archs.mk.7");
    let (_, rest) = page.split_once("\n.EX\n").unwrap();
    let rules = rest.split_once(".EE").unwrap().0;
    let tree = support::packaging::tree("debhelper-compat (= 13), b", "Architecture: any", "");
    let library = "Architecture: all\nX-Rocm-Gpu-Architecture: gfx908 gfx803";
    let installed = [
        ("b", library),
        ("debhelper-compat", "Version: 13\nArchitecture: all"),
    ];
    tree.write(
        "status",
        installed
            .map(|(name, fields)| support::packaging::installed(name, fields))
            .concat(),
    );
    tree.write("configure", "#!/bin/sh\necho \"$@\"\n");
    let data = support::sandbox::repository("data").display().to_string();
    let rules = rules.replace("/usr/share/rocm-target-archs", &data);
    tree.write("debian/rules", format!("#!/usr/bin/make -f\n{rules}"));
    tree.sh("chmod +x configure debian/rules && make -s -f debian/rules build")
        .shows(&[" -DGPU_TARGETS=gfx908 -DAMDGPU_TARGETS=gfx908 "]);
}
