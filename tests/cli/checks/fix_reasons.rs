//! `lint --fix` with filters, and the messages in which it explains what it does or declines to do.

use super::fix::{CALL, DH, FLAGS, INCLUDE, assert_unchanged, files, rules, tree};
use crate::support::sandbox::Sandbox;
use crate::support::{ROCSOLVER, SID};

fn with_list(list: &str) -> Sandbox {
    let list = list.replace(' ', ";");
    tree(" hipcc", &format!("{DH}ARGS -DGPU_TARGETS=\"{list}\"\n"))
}

#[test]
fn the_command_in_a_finding_converts_its_hardcoded_list() {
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
            .fails(0, &["cannot convert this line: the build would ", &command]);
        tree.sh(&command).gives(0, "").never_says("warning");
        let converted = format!("{INCLUDE}ROCM_TARGET_ARCHS_OPTIONS = {options}\n{DH}{FLAGS}");
        assert_eq!(files(&tree)[0], rules(&converted));
        tree.run(&format!("lint --diff {options}")).gives(0, "");
    }
}

#[test]
fn filters_that_would_change_the_targets_are_not_written() {
    let converted = tree(" dh-sequence-rocm", &format!("{INCLUDE}{DH}{FLAGS}"));
    converted.run("lint --fix");
    for (tree, reason) in [
        (with_list(SID), "the build would gain gfx942;"),
        (
            tree(" pkg-rocm-tools", &format!("{DH}{CALL}")),
            "this call has no filters, but the whole build would get the filters '--add gfx942'",
        ),
        (
            converted,
            "already uses rocm-target-archs.mk; nothing to change",
        ),
    ] {
        assert_unchanged(
            &tree,
            "rocm-target-archs lint --diff --add gfx942",
            0,
            reason,
        );
    }
}

#[test]
fn a_list_on_the_command_line_applies_to_the_findings_and_never_to_an_edit() {
    let tree = with_list(SID);
    tree.run("lint --dist experimental")
        .shows(&["lacks gfx942", "experimental's list"]);
    tree.run("lint --targets gfx900").shows(&["adds gfx803"]);
    for command in ["--fix --dist experimental", "--diff --targets gfx900"] {
        assert_unchanged(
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
        assert_eq!(outcome.stderr.contains("kept pkg-rocm-tools"), stays);
        assert_eq!(files(&tree)[1].contains("pkg-rocm-tools"), stays);
    }
}

#[test]
fn diff_gives_the_same_reasons_and_cautions_as_fix() {
    for (body, reason) in [
        (DH.to_owned(), "found no list of targets and no call"),
        (format!("{DH}{CALL}"), "no-device-code"),
        (
            "ARGS -DA=gfx900 \\\n\t-DGPU_TARGETS=gfx906\n".to_owned(),
            "debian/rules:3: cannot convert this line",
        ),
        (CALL.to_owned(), "nothing checks the built files yet"),
        (
            format!("{DH}ARGS -DA=\"$(filter $(SUPPORTED),$(shell rocm-target-arch))\"\n"),
            "a make function may change the list",
        ),
    ] {
        tree(" pkg-rocm-tools", &body)
            .run("lint --diff")
            .says(&[reason]);
    }
}

#[test]
fn a_finding_gives_its_command_even_with_a_list_in_the_environment() {
    with_list(SID)
        .sh("ROCM_TARGET_ARCH_FIXED=gfx900 rocm-target-archs lint")
        .shows(&["run 'rocm-target-archs lint --fix'"]);
}

#[test]
fn no_finding_advises_generic_to_a_source_that_uses_rocprim() {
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
    assert_unchanged(
        &tree,
        "rocm-target-archs lint --fix --generic=gfx1030",
        2,
        "rocPRIM",
    );
}

#[test]
fn a_variable_with_one_target_or_with_targets_in_any_order_is_converted() {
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
fn a_finding_gives_no_command_that_would_not_convert_the_tree() {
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

#[test]
fn the_reason_for_leaving_a_line_says_what_is_wrong_with_that_line() {
    for (body, reason) in [
        ("ARGS -DGPU_TARGETS=SEMICOLONS", "the list is not quoted"),
        ("a:\n\tmake GPUS=SPACES", "the list is not quoted"),
        (
            "L = gfx900\nARGS -DGPU_TARGETS=$(L)",
            "the list is not quoted",
        ),
        ("ARGS -DA=gfx900", "a single target does not show"),
        (
            "ARGS -DGPU_TARGETS=gfx120X",
            "the list has a target that is not valid",
        ),
        (
            "ARGS -DA=\"CALL gfx942\"",
            "the list is not the whole value",
        ),
        ("ARGS -DA=\"$(sort CALL)\"", "a make function may change"),
        (
            "ARGS -DA=$(shell rocm-target-arch --sep :)",
            "rocm-target-archs.mk has no variable",
        ),
        (
            "ARGS -DA=\"`rocm-target-arch`\"",
            "the shell runs this call",
        ),
        (
            "ARGS -DA=\"$(shell rocm-target-arch $(O))\"",
            "the result of this call depends",
        ),
        (
            "ARGS -DA=\"$(shell rocm-target-arch | rev)\"",
            "the call is not alone",
        ),
        (
            "ARGS -DA=\"$(shell rocm-target-arch --dist sid)\"",
            "this call has an option that",
        ),
        ("export L = CALL\nL += a", "L is assigned more than once"),
        ("L = SPACES", "debian/rules neither uses nor exports L"),
        (
            "L = CALL\nM = $(L)\nARGS -DA=\"$(M)\"",
            "the list is copied",
        ),
        (
            "export L = CALL\na:\n\trm k-gfx803.co",
            "it mentions gfx803",
        ),
        (
            "export L = CALL\nT = rocm-target-arch",
            "it uses rocm-target-arch in another way",
        ),
        (
            "export L = CALL\nROCM_TARGET_LST = l",
            "ROCM_TARGET_LST would have another effect",
        ),
        (
            "export L = CALL\nARGS -DGPU_TARGETS=$(M)",
            "GPU_TARGETS gets a value that",
        ),
        (
            "export L = CALL\ninclude debian/a.mk",
            "--fix does not read the included makefile",
        ),
        (
            "INCLUDE\nexport L = CALL",
            "rocm-target-archs.mk is already included",
        ),
        (
            "clean:\n\tb -DA=\"CALL\"",
            "'debian/rules clean' uses the list",
        ),
        ("a:\n\tb -DA=\"CALL\" | c", "the command has a pipe"),
    ] {
        let body = body
            .replace("SPACES", SID)
            .replace("SEMICOLONS", &SID.replace(' ', ";"))
            .replace("CALL", "$(shell rocm-target-arch)");
        tree(" pkg-rocm-tools", &format!("{body}\n{DH}"))
            .run("lint --diff")
            .fails(0, &[&format!("cannot convert this line: {reason}")]);
    }
}

#[test]
fn diff_says_what_would_change_and_fix_says_what_has_changed() {
    let tree = tree(" hipcc, pkg-rocm-tools", &format!("{DH}{CALL}"));
    tree.run("lint --diff").says(&[
        "debian/rules: would include rocm-target-archs.mk",
        "would add dh-sequence-rocm to Build-Depends-Arch; would remove pkg-rocm-tools",
        "dh_rocm would then stop",
    ]);
    tree.run("lint --fix").never_says("would").says(&[
        "debian/rules: included rocm-target-archs.mk",
        "added dh-sequence-rocm to Build-Depends-Arch; removed pkg-rocm-tools",
    ]);
}

#[test]
fn a_finding_mentions_fix_only_once() {
    let findings = with_list(SID).run("lint").stdout;
    assert!(findings.lines().all(|it| it.matches("--fix").count() == 1));
}

#[test]
fn fix_says_how_the_targets_differ_from_those_of_rocm_target_arch() {
    let loss = "lose gfx1010 gfx1100 gfx1101 gfx1102, because";
    let gain = "gain gfx942 gfx1151 gfx1200 gfx1201, because";
    for (version, suite, change) in [
        ("1-1", "bookworm", Some(loss)),
        ("1-1~bpo12+1", "bookworm-backports", Some(loss)),
        ("1-1~exp1", "UNRELEASED", Some(gain)),
        ("1-1", "experimental unstable", Some(gain)),
        ("1-1", "experimental", None),
        ("1-1", "UNRELEASED", None),
        // rocm-target-arch takes sid's list here too, but trixie's list has the same targets.
        ("1-1~bpo13+1", "trixie-backports", None),
    ] {
        let tree = tree(" pkg-rocm-tools", &format!("{DH}{CALL}"));
        let changelog = tree.changelog(suite).read("debian/changelog");
        tree.write("debian/changelog", changelog.replace("1.0-1", version));
        for command in ["lint --diff", "lint --fix"] {
            match change {
                Some(change) => tree.run(command).says(&[change, "add --dist sid"]),
                None => tree.run(command).never_says("warning"),
            };
        }
    }
}

#[test]
fn fix_warns_of_other_targets_only_if_a_call_of_rocm_target_arch_may_give_them() {
    let diff = |body: &str| {
        tree(" pkg-rocm-tools, rocm-target-archs", body)
            .changelog("bookworm")
            .run("lint --diff")
    };
    diff(&CALL.replace("rocm-target-arch", "rocm-target-archs")).never_says("warning");
    diff(&format!("export ROCM_TARGET_ARCH_FIXED = gfx900\n{CALL}")).never_says("warning");
    diff(&CALL.replace("--sep", "--reduce --sep")).says(&["compare what the two commands print"]);
}

#[test]
fn an_installed_pkg_rocm_tools_may_have_a_list_for_a_new_suite() {
    tree(" pkg-rocm-tools", &format!("{DH}{CALL}"))
        .changelog("duke")
        .write("share/pkg-rocm-tools/data/build-targets/duke", "gfx1200\n")
        .sh("ROCM_TARGET_ARCHS_DIR= rocm-target-archs lint --diff")
        .never_says("warning")
        .shows(&["+include"]);
}
