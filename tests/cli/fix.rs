//! `lint --fix` and `lint --diff`, on packaging that is modelled on Debian's.

use crate::SID;
use crate::support::packaging::{INCLUDE, spelt_out};
use crate::support::sandbox::Sandbox;

const FIELDS: &str = "XB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}\n\
                      XB-X-ROCm-GPU-Options: ${rocm:GPU-Options}\n";
const DH: &str = "%:\n\tdh $@\n\n";
const CALL: &str = "ARGS -DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\"\n";
const FLAGS: &str = "ARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\n";

fn control(depends: &str, fields: &str) -> String {
    format!("Source: foo\nBuild-Depends:{depends}\n{fields}\nPackage: foo\nArchitecture: any\n")
}

fn rules(body: &str) -> String {
    spelt_out(&format!("#!/usr/bin/make -f\n{body}"))
}

fn tree(depends: &str, body: &str) -> Sandbox {
    let tree = Sandbox::new();
    tree.changelog("sid")
        .write("debian/control", control(depends, ""))
        .write("debian/rules", rules(body));
    tree
}

/// A package that calls pkg-rocm-tools.
fn peer_user() -> Sandbox {
    tree(" hipcc, pkg-rocm-tools", &format!("{DH}{CALL}"))
}

fn files(tree: &Sandbox) -> [String; 2] {
    ["debian/rules", "debian/control"].map(|name| tree.read(name))
}

/// Fixes the tree, and sees that a second run has nothing to do.
#[track_caller]
fn fixed(tree: &Sandbox) -> [String; 2] {
    tree.run("lint --fix").says(&["debian/rules: "]);
    tree.run("lint --diff").is_silent();
    files(tree)
}

#[track_caller]
fn assert_left(tree: &Sandbox, command: &str, status: i32, reason: &str) {
    let before = files(tree);
    let outcome = tree.sh(command);
    assert!(
        format!("{}{}", outcome.stdout, outcome.stderr).contains(reason),
        "{outcome:?}"
    );
    assert_eq!((outcome.status, files(tree)), (Some(status), before));
    tree.sh("ls -A debian").prints("changelog\ncontrol\nrules");
}

#[test]
fn a_call_becomes_the_fragment_and_the_old_substvar_goes() {
    let gencontrol = "\noverride_dh_gencontrol:\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"$(shell rocm-target-arch)\"\n";
    let tree = tree(
        " hipcc, pkg-rocm-tools (>= 0.9)",
        &format!("{DH}{CALL}{gencontrol}"),
    );
    tree.write(
        "debian/control",
        tree.read("debian/control") + FIELDS.lines().next().unwrap() + "\n",
    );
    assert_eq!(
        fixed(&tree),
        [
            rules(&format!("{INCLUDE}{DH}{FLAGS}")),
            control(" hipcc, dh-sequence-rocm", FIELDS)
        ]
    );
    tree.run("lint").is_silent();
}

#[test]
fn a_literal_list_moves_only_if_it_is_the_distributions() {
    let with = |list: &str| {
        tree(
            " cmake, hipcc",
            &format!("{DH}ARGS -DAMDGPU_TARGETS=\"{}\"\n", list.replace(' ', ";")),
        )
    };
    assert_eq!(
        fixed(&with(SID)),
        [
            rules(&format!("{INCLUDE}{DH}{FLAGS}")),
            control(" cmake, dh-sequence-rocm, hipcc", FIELDS)
        ]
    );
    assert_left(
        &with(&format!("{SID} gfx942")),
        "rocm-target-archs lint --fix",
        1,
        "OPTIONS = --add gfx942",
    );
}

#[test]
fn each_spelling_of_the_list_has_its_variable() {
    let literal_flags = format!("--offload-arch={}", SID.replace(' ', " --offload-arch="));
    let call = |format: &str| format!("$(shell rocm-target-archs --format {format})");
    let offload = "$(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)";
    let cmake = "$(ROCM_TARGET_ARCHS_CMAKE_FLAGS)";
    let both = format!("\"{}\" \"{}\"", call("GPU_TARGETS"), call("AMDGPU_TARGETS"));
    for (command, before, after) in [
        ("hipcc", literal_flags, offload),
        ("hipcc", call("offload-arch"), offload),
        ("cmake", format!("\"{}\"", call("GPU_TARGETS")), cmake),
        ("cmake", both, cmake),
    ] {
        let body = |flags: &str| format!("{DH}override_dh_auto_build:\n\t{command} {flags} a\n");
        let tree = tree(" hipcc, rocm-target-archs", &body(&before));
        assert_eq!(fixed(&tree)[0], rules(&format!("{INCLUDE}{}", body(after))));
    }
}

#[test]
fn the_peer_leaves_any_place_in_a_field_tidy() {
    for (before, after) in [
        ("Build-Depends-Indep: pkg-rocm-tools\n", ""),
        (
            "Build-Depends-Indep: pkg-rocm-tools, b\n",
            "Build-Depends-Indep: b\n",
        ),
        (
            "Build-Depends-Indep: a,\n pkg-rocm-tools,\n b\n",
            "Build-Depends-Indep: a,\n b\n",
        ),
    ] {
        let tree = peer_user();
        tree.write("debian/control", control(" pkg-rocm-tools", before));
        let expected = control(" dh-sequence-rocm", &format!("{after}{FIELDS}"));
        assert_eq!(fixed(&tree)[1], expected);
    }
}

#[test]
fn an_empty_field_takes_the_addon() {
    let tree = tree(
        "",
        &format!("{DH}ARGS -DGPU_TARGETS=\"{}\"\n", SID.replace(' ', ";")),
    );
    assert_eq!(fixed(&tree)[1], control(" dh-sequence-rocm", FIELDS));
}

#[test]
fn a_calls_options_become_the_fragments() {
    let tree = tree(
        " pkg-rocm-tools",
        &format!("{DH}{}", CALL.replace("--sep", "--reduce --sep")),
    );
    assert_eq!(
        fixed(&tree)[0],
        rules(&format!(
            "{INCLUDE}ROCM_TARGET_ARCHS_OPTIONS = --reduce\n{DH}{FLAGS}"
        ))
    );
}

#[test]
fn a_restricted_build_gets_a_restricted_dependency_and_a_guard() {
    let body = "export F = $(foreach a,$(shell rocm-target-arch),--offload-arch=$(a))\n";
    let depends =
        "\n# GPUs\n hipcc [amd64 arm64],\n libc-dev [!amd64] <!nocheck>,\n pkg-rocm-tools,";
    assert_eq!(
        fixed(&tree(depends, &format!("{body}{DH}"))),
        [
            rules(&format!(
                "-{INCLUDE}export F = $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)\n{DH}"
            )),
            control(
                &depends.replace("pkg-rocm-tools", "dh-sequence-rocm [amd64 arm64]"),
                FIELDS
            ),
        ]
    );
}

#[test]
fn the_include_goes_into_the_branch_that_selects_hip() {
    let body = |line: &str| format!("ifeq ($(KIND),rocm)\n{line}\nendif\n{DH}ARGS $(F)\n");
    let tree = tree(
        " pkg-rocm-tools",
        &body("F = -DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\""),
    );
    assert_eq!(
        fixed(&tree)[0],
        rules(&body(&format!(
            "{INCLUDE}F = $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)"
        )))
    );
}

#[test]
fn rules_that_narrow_the_list_themselves_do_not_get_the_addon() {
    let tree = tree(
        " pkg-rocm-tools",
        &format!("export L = $(filter-out gfx803,$(shell rocm-target-arch))\n{DH}"),
    );
    assert_eq!(fixed(&tree)[1], control(" rocm-target-archs", ""));
}

#[test]
fn what_is_too_dynamic_is_left_and_reported() {
    let tree = tree(
        " pkg-rocm-tools",
        &format!("{DH}{}", CALL.replace("--sep", "$(OPTIONS) --sep")),
    );
    assert_left(
        &tree,
        "rocm-target-archs lint --fix",
        1,
        "unchecked-shell-call",
    );
}

#[test]
fn calls_stay_if_the_installed_peer_has_another_list() {
    let tree = peer_user();
    tree.write(
        "share/pkg-rocm-tools/data/build-targets/sid",
        format!("{SID} gfx942"),
    );
    assert_left(
        &tree,
        "rocm-target-archs lint --fix",
        1,
        "only its list has gfx942",
    );
}

#[test]
fn diff_writes_nothing_and_applies_as_a_patch() {
    let tree = peer_user();
    assert_left(
        &tree,
        "rocm-target-archs lint --diff",
        1,
        "--- a/debian/rules",
    );
    tree.sh("rocm-target-archs lint --diff | patch -s -p1")
        .is_silent();
    assert_eq!(files(&tree), fixed(&peer_user()));
}

#[test]
fn findings_say_whether_they_can_be_fixed() {
    let tree = peer_user();
    tree.run("lint").shows(&["(lint --fix mends this)"]);
    assert_eq!(
        tree.run("lint --format json").json()["findings"][0]["fixable"],
        true
    );
    tree.write("debian/rules", rules("ARGS -DGPU_TARGETS=gfx900"));
    assert_eq!(
        tree.run("lint --format json").json()["findings"][0]["fixable"],
        false
    );
}

#[test]
fn modes_links_and_bytes_that_are_not_utf8_stay() {
    let tree = peer_user();
    tree.sh(r"mv debian/control debian/control.hip; ln -s control.hip debian/control; chmod 751 debian/rules
              printf '# caf\351\n' >>debian/rules
              rocm-target-archs lint --fix 2>/dev/null
              readlink debian/control; stat -c %a debian/rules; grep -c sequence debian/control.hip
              tail -c 2 debian/rules | od -An -to1")
        .prints("control.hip\n751\n1\n 351 012");
}

#[test]
fn a_link_out_of_the_tree_is_not_written_through() {
    let (tree, outside) = (peer_user(), peer_user());
    tree.sh(&format!(
        "ln -sf {} debian/control",
        outside.path("debian/control").display()
    ))
    .is_silent();
    assert_left(
        &tree,
        "rocm-target-archs lint --fix",
        2,
        "leads out of the source tree",
    );
}

#[test]
fn a_write_that_fails_leaves_both_files() {
    // The rules fit within the limit, and the control file does not.
    let tree = peer_user();
    tree.write(
        "debian/control",
        tree.read("debian/control") + &"# padding\n".repeat(500),
    );
    assert_left(
        &tree,
        "ulimit -f 2; rocm-target-archs lint --fix",
        2,
        "nothing was changed",
    );
}

#[test]
fn a_tree_that_cannot_be_read_whole_is_not_changed() {
    let tree = tree(" pkg-rocm-tools (", CALL);
    assert_left(&tree, "rocm-target-archs lint --fix", 2, "debian/control:2");
    assert_left(
        &tree,
        "rocm-target-archs lint --fix bin",
        2,
        "need a source tree",
    );
}
