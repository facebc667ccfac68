//! `lint --fix` with options, and what it says of the things that it leaves.

use super::fix::{CALL, DH, FLAGS, INCLUDE, assert_left, files, rules, tree};
use crate::support::sandbox::Sandbox;
use crate::support::{ROCSOLVER, SID};

fn with_list(list: &str) -> Sandbox {
    let list = list.replace(' ', ";");
    tree(" hipcc", &format!("{DH}ARGS -DGPU_TARGETS=\"{list}\"\n"))
}

#[test]
fn a_list_of_its_own_moves_with_the_command_that_its_finding_gives() {
    for (list, options) in [
        (&*format!("gfx942 {SID}"), "--add gfx942"),
        ("gfx906", "--only gfx906"),
        (
            &SID.replace("gfx906", "gfx906:xnack-"),
            "--exclude gfx906:xnack+",
        ),
        (
            &SID.replace("gfx1010 gfx1030", "gfx10-1-generic gfx10-3-generic"),
            "--generic=gfx1010,gfx1030",
        ),
        (SID.trim_start_matches("gfx803 "), "--exclude gfx803"),
        ("gfx803 gfx900 gfx906 gfx908 gfx90a", "--exclude rdna"),
        (
            "gfx900 gfx906 gfx908 gfx90a gfx1030",
            "--exclude rdna3,gfx803,gfx1010",
        ),
        (
            "gfx908 gfx90a gfx1030 gfx1100 gfx1101",
            "--exclude gcn,gfx1010,gfx1102",
        ),
        // A family does not fit if the list has one of its other processors.
        (
            "gfx803 gfx900 gfx906 gfx908 gfx90a gfx1151",
            "--add gfx1151 --exclude gfx1010,gfx1030,gfx1100,gfx1101,gfx1102",
        ),
        ("gfx1200 gfx90a", "--add gfx1200 --only gfx1200,gfx90a"),
        (
            &SID.replace("gfx90a", "gfx90a:xnack- gfx90a:xnack+"),
            "--add gfx90a:xnack-,gfx90a:xnack+",
        ),
    ] {
        let (tree, command) = (
            with_list(list),
            format!("rocm-target-archs lint --fix {options}"),
        );
        tree.run("lint").shows(&[&format!("run '{command}'")]);
        tree.run("lint --diff")
            .fails(0, &["would give other targets", &command]);
        tree.sh(&command).gives(0, "").never_says("warning");
        let moved = format!("{INCLUDE}ROCM_TARGET_ARCHS_OPTIONS = {options}\n{DH}{FLAGS}");
        assert_eq!(files(&tree)[0], rules(&moved));
        tree.run(&format!("lint --diff {options}")).gives(0, "");
    }
}

#[test]
fn filters_that_would_change_the_targets_are_not_written() {
    let moved = tree(" dh-sequence-rocm", &format!("{INCLUDE}{DH}{FLAGS}"));
    moved.run("lint --fix");
    for (tree, reason) in [
        (with_list(SID), "would give other targets"),
        (
            tree(" pkg-rocm-tools", &format!("{DH}{CALL}")),
            "--fix leaves this line",
        ),
        (moved, "nothing to move"),
    ] {
        assert_left(
            &tree,
            "rocm-target-archs lint --diff --add gfx942",
            0,
            reason,
        );
    }
}

#[test]
fn a_named_list_applies_to_the_findings_and_never_to_an_edit() {
    let tree = with_list(SID);
    tree.run("lint --dist experimental")
        .shows(&["lacks gfx942", "experimental's list"]);
    tree.run("lint --targets gfx900").shows(&["adds gfx803"]);
    for command in ["--fix --dist experimental", "--diff --targets gfx900"] {
        assert_left(
            &tree,
            &format!("rocm-target-archs lint {command}"),
            2,
            "the build will get sid's list",
        );
    }
    tree.sh("ROCM_TARGET_ARCH_FIXED=gfx900 rocm-target-archs lint --fix --dist unstable")
        .gives(0, "");
}

#[test]
fn a_dependency_that_asks_for_a_newer_list_stays() {
    for (version, stays) in [(">= 0.9.9~", true), (">> 0.9.8", true), (">= 0.9.8", false)] {
        let tree = tree(
            &format!(" hipcc, pkg-rocm-tools ({version})"),
            &format!("{DH}{CALL}"),
        );
        let outcome = tree.run("lint --fix");
        assert_eq!(outcome.stderr.contains("pkg-rocm-tools stays"), stays);
        assert_eq!(files(&tree)[1].contains("pkg-rocm-tools"), stays);
    }
}

#[test]
fn diff_says_what_it_leaves_and_gives_the_cautions() {
    for (body, reason) in [
        (DH.to_owned(), "nothing to move"),
        (format!("{DH}{CALL}"), "no-device-code"),
        (
            "ARGS -DA=gfx900 \\\n\t-DGPU_TARGETS=gfx906\n".to_owned(),
            "debian/rules:3: --fix leaves this line",
        ),
        (CALL.to_owned(), "nothing checks the build yet"),
        (
            format!("{DH}ARGS -DA=\"$(filter $(SUPPORTED),$(shell rocm-target-arch))\"\n"),
            "none of the four shapes",
        ),
    ] {
        tree(" pkg-rocm-tools", &body)
            .run("lint --diff")
            .says(&[reason]);
    }
}

#[test]
fn a_list_in_the_environment_does_not_cost_a_finding_its_command() {
    with_list(SID)
        .sh("ROCM_TARGET_ARCH_FIXED=gfx900 rocm-target-archs lint")
        .shows(&["run 'rocm-target-archs lint --fix'"]);
}

#[test]
fn no_command_asks_for_generic_beside_rocprim() {
    let list = SID.replace("gfx1030", "gfx10-3-generic").replace(' ', ";");
    let tree = tree(
        " librocprim-dev",
        &format!("{DH}ARGS -DGPU_TARGETS=\"{list}\"\n"),
    );
    assert!(
        !tree
            .run("lint")
            .shows(&["hardcoded"])
            .stdout
            .contains("--generic")
    );
    assert_left(
        &tree,
        "rocm-target-archs lint --fix --generic=gfx1030",
        2,
        "rocPRIM",
    );
}

#[test]
fn a_single_target_and_a_list_in_any_order_move_from_a_variable() {
    let unordered = SID.replace("gfx90a", "gfx90a gfx942").replace(' ', ";");
    for (body, options) in [
        (
            "export PYTORCH_ROCM_ARCH = gfx1100\n".to_owned(),
            "--only gfx1100",
        ),
        (
            format!("L := {unordered}\nARGS \"-DCMAKE_HIP_ARCHITECTURES=$(L)\"\n"),
            "--add gfx942",
        ),
    ] {
        let tree = tree(" hipcc", &format!("{DH}{body}"));
        let command = format!("rocm-target-archs lint --fix {options}");
        tree.run("lint").shows(&[&format!("run '{command}'")]);
        tree.sh(&command).gives(0, "");
        assert!(files(&tree)[0].contains("= $(ROCM_TARGET_ARCHS_CMAKE)\n"));
    }
}

#[test]
fn a_finding_gives_no_command_that_would_not_move_the_tree() {
    let outcome = tree(
        " hipcc",
        &format!("{DH}L = gfx900 gfx906\nARGS -DA=$(firstword $(L))\n"),
    )
    .run("lint");
    assert!(
        !outcome
            .shows(&["hardcoded-targets"])
            .stdout
            .contains("--fix")
    );

    let elsewhere = with_list("gfx906");
    elsewhere.sh("mkdir tree; mv debian tree").is_silent();
    elsewhere
        .run("lint tree")
        .shows(&["run 'rocm-target-archs lint --fix --only gfx906 tree'"]);
}

#[test]
fn a_list_that_no_filter_gives_comes_with_options_that_keep_its_targets() {
    // As in sid's rocsolver: the list has generic targets, and rocPRIM rules out --generic.
    let fixed = format!("export ROCM_TARGET_ARCH_FIXED = {ROCSOLVER}\n");
    let literal = format!("ARGS -DGPU_TARGETS=\"{}\"\n", ROCSOLVER.replace(' ', ";"));
    for body in [format!("{fixed}{DH}{CALL}"), format!("{DH}{literal}")] {
        let tree = tree(" librocprim-dev, pkg-rocm-tools", &body);
        let finding = tree.run("lint --fix").stdout;
        let advice = finding.split_once("ROCM_TARGET_ARCHS_OPTIONS = ");
        let options = advice.expect(&finding).1.lines().next().unwrap();
        tree.run(options).prints(ROCSOLVER);

        let converted = format!("{INCLUDE}ROCM_TARGET_ARCHS_OPTIONS = {options}\n{DH}{FLAGS}");
        tree.write("debian/rules", rules(&converted))
            .run("lint --allow missing-build-dependency --allow missing-architecture-field")
            .is_silent();
    }
}
