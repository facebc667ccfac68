//! `lint --fix` and `lint --diff`, on packaging that is modelled on Debian's.

use crate::support::SID;
use crate::support::packaging::spelt_out;
use crate::support::sandbox::Sandbox;

const FIELDS: &str = "XB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}\n\
                      XB-X-ROCm-GPU-Options: ${rocm:GPU-Options}\n";
const ADDON: &str = "Build-Depends-Arch: dh-sequence-rocm\n";
pub const INCLUDE: &str = "include $(wildcard /usr/share/rocm-target-archs/rocm-target-archs.mk)\n";
pub const DH: &str = "%:\n\tdh $@\n\n";
pub const CALL: &str = "ARGS -DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\"\n";
pub const FLAGS: &str = "ARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\n";

fn control(depends: &str, fields: &str) -> String {
    format!("Source: foo\nBuild-Depends:{depends}\n{fields}\nPackage: foo\nArchitecture: any\n")
}

pub fn rules(body: &str) -> String {
    spelt_out(&format!("#!/usr/bin/make -f\n{body}"))
}

pub fn tree(depends: &str, body: &str) -> Sandbox {
    let tree = Sandbox::new();
    tree.changelog("sid")
        .write("debian/control", control(depends, ""))
        .write("debian/rules", rules(body));
    tree
}

/// Returns a source tree whose debian/rules calls rocm-target-arch.
fn pkg_rocm_tools_user() -> Sandbox {
    tree(" hipcc, pkg-rocm-tools", &format!("{DH}{CALL}"))
}

pub fn files(tree: &Sandbox) -> [String; 2] {
    ["debian/rules", "debian/control"].map(|name| tree.read(name))
}

/// Runs `--fix`, checks that a second run has nothing to do, and returns the two files.
#[track_caller]
fn fixed(tree: &Sandbox) -> [String; 2] {
    tree.run("lint --fix").says(&["debian/rules: "]);
    tree.run("lint --diff").gives(0, "");
    files(tree)
}

/// Checks that `command` ends with `status`, prints `reason`, and changes no file.
#[track_caller]
pub fn assert_unchanged(tree: &Sandbox, command: &str, status: i32, reason: &str) {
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
            control(" hipcc", ADDON)
        ]
    );
    tree.run("lint").is_silent();
}

#[test]
fn a_hardcoded_list_is_converted_without_filters_only_if_it_equals_the_suites_list() {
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
            control(" cmake, hipcc", ADDON)
        ]
    );
    assert_unchanged(
        &with(&format!("{SID} gfx942")),
        "rocm-target-archs lint --fix",
        1,
        "lint --fix --add gfx942",
    );
}

#[test]
fn each_of_the_four_shapes_is_converted() {
    let flags = format!("--offload-arch={}", SID.replace(' ', " --offload-arch="));
    let spelt_out = |text: &str| {
        text.replace("SPACES", SID)
            .replace("SEMICOLONS", &SID.replace(' ', ";"))
            .replace("LITERAL_FLAGS", &flags)
            .replace("$(_", "$(ROCM_TARGET_ARCHS_")
    };
    for (before, after) in [
        (
            "a:\n\thipcc LITERAL_FLAGS a\n",
            "a:\n\thipcc $(_OFFLOAD_FLAGS) a\n",
        ),
        (
            "a:\n\t./configure --with-arch=$(shell rocm-target-arch --sep ,)\n",
            "a:\n\t./configure --with-arch=$(_COMMAS)\n",
        ),
        (
            "a:\n\tmake GPUS='SPACES' # all\n",
            "a:\n\tmake GPUS='$(ROCM_TARGET_ARCHS)' # all\n",
        ),
        (
            "F = $(if $(HIP),-DGPU_TARGETS=\"SEMICOLONS\",)\nARGS $(F)\n",
            "F = $(if $(HIP),$(_CMAKE_FLAGS),)\nARGS $(F)\n",
        ),
        (
            "gpu-list := SEMICOLONS\nARGS -DA=\"$(gpu-list)\"\n",
            "gpu-list := $(_CMAKE)\nARGS -DA=\"$(gpu-list)\"\n",
        ),
        (
            "L = SPACES\nexport F = $(addprefix --offload-arch=,${L})\n",
            "L = $(ROCM_TARGET_ARCHS)\nexport F = $(addprefix --offload-arch=,${L})\n",
        ),
        (
            "L ?= $(shell rocm-target-arch)\nexport L\n",
            "L ?= $(ROCM_TARGET_ARCHS)\nexport L\n",
        ),
        (
            "ARGS -DA=\"SPACES\" -DB=$$(pwd)\n",
            "ARGS -DA=\"$(ROCM_TARGET_ARCHS)\" -DB=$$(pwd)\n",
        ),
        (
            "export F=$(foreach a, $(shell rocm-target-arch), --offload-arch=$(a)) $$ORIGIN\n",
            "export F=$(_OFFLOAD_FLAGS) $$ORIGIN\n",
        ),
        // The fragment's double quotes would end those around the variable.
        (
            "F = -DGPU_TARGETS='SEMICOLONS'\na:\n\tX=\"$(F)\" b\n",
            "F = -DGPU_TARGETS='$(_CMAKE)'\na:\n\tX=\"$(F)\" b\n",
        ),
        (
            "override_dh_gencontrol: # one\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"SPACES\" # two\nexport L = SPACES\n",
            "override_dh_gencontrol: # one\n\tdh_gencontrol # two\nexport L = $(ROCM_TARGET_ARCHS)\n",
        ),
    ] {
        let [before, after] = [before, after].map(spelt_out);
        let tree = tree(" hipcc, pkg-rocm-tools", &format!("{DH}{before}"));
        assert_eq!(fixed(&tree)[0], rules(&format!("{INCLUDE}{DH}{after}")));
    }
}

#[test]
fn the_addon_is_restricted_only_if_all_hip_build_dependencies_are_restricted_alike() {
    for (depends, restriction) in [
        ("libamdhip64-dev <!pkg.foo.nohip>", " <!pkg.foo.nohip>"),
        ("libamdhip64-dev, hipcc <!nocheck>", ""),
        ("libamdhip64-dev [amd64], hipcc [amd64 arm64]", ""),
        ("hipcc-rocm [amd64], cmake", " [amd64]"),
        ("librocblas-dev [amd64], libfftw3-dev", " [amd64]"),
        ("librocblas-dev, hipcc-rocm <!nocheck>", ""),
        ("clang-19, librocblas-dev <!nocheck>", ""),
        ("hipcc [amd64] | clang-19", ""),
        ("hipcc [amd64], clang-format", " [amd64]"),
    ] {
        let tree = tree(
            &format!(" {depends}, pkg-rocm-tools"),
            &format!("{DH}{CALL}"),
        );
        let addon = format!("Build-Depends-Arch: dh-sequence-rocm{restriction}\n");
        assert_eq!(fixed(&tree)[1], control(&format!(" {depends}"), &addon));
    }
}

#[test]
fn a_commented_entry_stays_in_its_field_and_other_comments_stay_with_the_next_field() {
    for (own, next) in [
        ("#\tnvidia-cuda-toolkit-gcc (>= 10.1),\n", ""),
        (
            "# Not in testing yet:\n# libfoo-dev [amd64], # see the bug\n",
            "",
        ),
        (
            "#libfoo-dev\n",
            "# The old page is gone, sadly,\n# so use this one.\n",
        ),
        ("", "#Vcs-Git: https://example.org/foo.git\n"),
    ] {
        let (tree, homepage) = (pkg_rocm_tools_user(), "Homepage: https://example.org\n");
        let before = control(" hipcc, pkg-rocm-tools", &format!("{own}{next}{homepage}"));
        tree.write("debian/control", before);
        let after = control(" hipcc", &format!("{own}{ADDON}{next}{homepage}"));
        assert_eq!(fixed(&tree)[1], after);
    }
}

#[test]
fn pkg_rocm_tools_stays_for_a_script_that_calls_it() {
    for (file, stays) in [("scripts/build", true), ("tests/run", false)] {
        let tree = pkg_rocm_tools_user();
        tree.write(&format!("debian/{file}"), "gpus=$(rocm-target-arch)\n");
        assert_eq!(fixed(&tree)[1].contains("pkg-rocm-tools"), stays);
    }
}

#[test]
fn removing_pkg_rocm_tools_leaves_the_field_tidy() {
    for (before, after) in [
        ("Build-Depends-Indep: pkg-rocm-tools\n", ""),
        (
            "Build-Depends-Indep: pkg-rocm-tools,\n# b,\n",
            "Build-Depends-Indep:\n# b,\n",
        ),
        (
            "Build-Depends-Indep: pkg-rocm-tools, b\n",
            "Build-Depends-Indep: b\n",
        ),
        (
            "Build-Depends-Indep: a,\n pkg-rocm-tools,\n b\n",
            "Build-Depends-Indep: a,\n b\n",
        ),
    ] {
        let tree = pkg_rocm_tools_user();
        tree.write("debian/control", control(" a, pkg-rocm-tools", before));
        let expected = control(" a", &format!("{ADDON}{after}"));
        assert_eq!(fixed(&tree)[1], expected);
    }
}

#[test]
fn an_empty_field_takes_the_addon() {
    let tree = tree(
        "",
        &format!("{DH}ARGS -DGPU_TARGETS=\"{}\"\n", SID.replace(' ', ";")),
    );
    tree.write("debian/control", control(" a", "Build-Depends-Arch:\n"));
    assert_eq!(fixed(&tree)[1], control(" a", ADDON));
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
fn a_restricted_build_gets_a_restricted_dependency() {
    let body = "export F = $(foreach a,$(shell rocm-target-arch),--offload-arch=$(a))\n";
    let depends =
        "\n# GPUs\n hipcc [amd64 arm64],\n libc-dev [!amd64] <!nocheck>,\n pkg-rocm-tools,";
    assert_eq!(
        fixed(&tree(depends, &format!("{body}{DH}"))),
        [
            rules(&format!(
                "{INCLUDE}export F = $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)\n{DH}"
            )),
            control(
                &depends.replace("\n pkg-rocm-tools,", ""),
                "Build-Depends-Arch:\n dh-sequence-rocm [amd64 arm64],\n"
            ),
        ]
    );
}

#[test]
fn a_build_of_the_independent_packages_keeps_its_list() {
    let data = "\nPackage: foo-data\nArchitecture: all\n";
    for (target, depends) in [
        ("configure:", " hipcc, rocm-target-archs"),
        ("configure-arch:", " hipcc"),
    ] {
        let tree = pkg_rocm_tools_user();
        tree.write("debian/control", tree.read("debian/control") + data)
            .write(
                "debian/rules",
                tree.read("debian/rules").replace("configure:", target),
            );
        assert_eq!(fixed(&tree)[1], control(depends, ADDON) + data);
        tree.run("lint")
            .finds(&[])
            .says(&["foo-data (Architecture: all), which dh_rocm does not check"]);
    }
}

/// The number in each case is the line that stops the conversion, counted without the `#!` line.
#[test]
fn any_other_shape_is_declined_with_the_number_of_the_line() {
    for (line, body) in [
        (
            1,
            "F = $(if $(QUICK),--offload-arch=gfx1030,--offload-arch=gfx900 --offload-arch=gfx906)\nARGS $(F)",
        ),
        (
            2,
            "B = SEMICOLONS\nA = $(subst ;gfx803,,$(B))\nARGS -DGPU_TARGETS=\"$(A)\"",
        ),
        (
            2,
            "ARGS -DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';');gfx1031\"",
        ),
        (
            2,
            "ARGS --with-arch=$(shell rocm-target-arch --sep ,),$(MORE)",
        ),
        (
            2,
            "ifdef Q\nA = gfx1030\nelse\nA = $(shell cat debian/gpus)\nendif\nARGS -DGPU_TARGETS=\"$(A)\"",
        ),
        (
            3,
            "GPUS = SPACES\na:\n\tfor g in $(GPUS); do make install DESTDIR=debian/lib-$$g; done",
        ),
        (
            2,
            "export A := $(shell rocm-target-arch)\nifneq ($(.SHELLSTATUS),0)\n$(error none)\nendif",
        ),
        (
            4,
            "ifndef Q\nF = -DGPU_TARGETS=\"SEMICOLONS\"\nelse\nF = -DGPU_TARGETS=\"$(shell cat gpus)\"\nendif\nARGS $(F)",
        ),
        (101, &"export F += -DA=\"SPACES\"\n".repeat(101)),
        (1, "export HCC_AMDGPU_TARGET = gfx906"),
        (
            3,
            "export L = SPACES\na:\n\tsed -i 's/--offload-arch=gfx942 //' Makefile",
        ),
        (
            3,
            "L = SPACES\na:\n\thipcc $(addprefix --offload-arch=,$(wordlist 1,3,$(L)))",
        ),
        (3, "export L = SPACES\na:\n\techo $$L >first"),
        (3, "F = -DA=\"SPACES\"\na:\n\techo $(F) | cut -c 1-9"),
        (3, "F = -DA=\"SEMICOLONS\"\na:\n\tb $(F:-DA=%=%)"),
        (3, "F = -DA=\"SEMICOLONS\"\nclean:\n\tb $(F)"),
        (3, "clean: a\na:\n\tb -DA=\"SEMICOLONS\""),
        (2, "L = SPACES\nM = $(L)\nARGS -DA=\"$(M)\""),
        (1, "L_hip = SPACES\nARGS -DA=\"$(L_hip)\" $(L_$(F))"),
        (
            1,
            "ROCM_TARGET_ARCH_FIXED = gfx900\nARGS -DA=\"$(shell rocm-target-arch)\"",
        ),
        (
            1,
            "export ROCM_TARGET_LST = l\nARGS -DA=\"$(shell rocm-target-arch)\"",
        ),
        (
            1,
            "export L = $(filter-out gfx803,$(shell rocm-target-arch))",
        ),
        (1, "D := $(lastword $(MAKEFILE_LIST))\nexport L = SPACES"),
        (1, "include debian/more.mk\nexport L = SPACES"),
        (2, "ARGS -DGPU_TARGETS=\"$$(rocm-target-arch --sep ';')\""),
        (2, "ARGS -DGPU_TARGETS=SEMICOLONS"),
        (2, "ARGS -DA=$(shell rocm-target-arch --sep :)"),
        (2, "a:\n\tmake GPUS=SPACES"),
    ] {
        let body = body
            .replace("SPACES", SID)
            .replace("SEMICOLONS", &SID.replace(' ', ";"));
        let tree = tree(" pkg-rocm-tools", &format!("{body}\n{DH}"));
        let place = format!("debian/rules:{}: cannot convert this line: ", line + 1);
        assert_unchanged(&tree, "rocm-target-archs lint --diff", 0, &place);
        tree.run("lint --diff")
            .says(&["convert the packaging by hand"]);
    }
}

#[test]
fn a_list_that_is_passed_whole_may_change_its_order() {
    let reversed = Vec::from_iter(SID.rsplit(' ')).join(";");
    let tree = tree(
        " hipcc",
        &format!("{DH}ARGS -DGPU_TARGETS=\"{reversed}\"\n"),
    );
    assert_eq!(fixed(&tree)[0], rules(&format!("{INCLUDE}{DH}{FLAGS}")));
}

#[test]
fn fix_says_what_the_maintainer_must_do_next() {
    pkg_rocm_tools_user()
        .write("debian/control.in", "")
        .run("lint --fix")
        .says(&[
            "debian/control.in: make the same change",
            "dh_rocm will now stop a build",
            "no-device-code",
        ]);
}

#[test]
fn several_runs_at_once_give_the_result_of_one() {
    let expected = fixed(&pkg_rocm_tools_user());
    for _ in 0..5 {
        let tree = pkg_rocm_tools_user();
        let outcome =
            tree.sh("for run in 1 2 3 4 5 6; do rocm-target-archs lint --fix & done; wait");
        assert_eq!(
            outcome
                .never_says("error")
                .stderr
                .matches("included rocm-target-archs.mk")
                .count(),
            1
        );
        assert_eq!(files(&tree), expected);
    }
}

#[test]
fn a_file_that_changes_meanwhile_is_left_alone() {
    // The suite's list is read after the tree. A pipe in place of that list makes --fix wait until
    // debian/control has been changed.
    let tree = pkg_rocm_tools_user();
    let [rules, control] = files(&tree);
    tree.sh(&format!(
        "mkdir lists; mkfifo lists/sid
         {{ echo '# saved' >>debian/control; echo {SID}; }} >lists/sid &
         ROCM_TARGET_ARCHS_DIR=lists rocm-target-archs lint --fix"
    ))
    .fails(2, &["debian/control: another program wrote to this file"]);
    assert_eq!(files(&tree), [rules, control + "# saved\n"]);
}

#[test]
fn a_call_with_a_variable_among_its_options_is_declined_and_reported() {
    let tree = tree(
        " pkg-rocm-tools",
        &format!("{DH}{}", CALL.replace("--sep", "$(OPTIONS) --sep")),
    );
    assert_unchanged(
        &tree,
        "rocm-target-archs lint --fix",
        1,
        "unchecked-shell-call",
    );
}

#[test]
fn diff_writes_nothing_and_applies_as_a_patch() {
    let tree = pkg_rocm_tools_user();
    assert_unchanged(
        &tree,
        "rocm-target-archs lint --diff",
        1,
        "--- a/debian/rules",
    );
    tree.sh(r"printf '# caf\351\n' >>debian/rules; rocm-target-archs lint --diff 2>/dev/null | patch -F0 -s -p1 && sed -i '$d' debian/rules").is_silent();
    assert_eq!(files(&tree), fixed(&pkg_rocm_tools_user()));
}

#[test]
fn findings_say_whether_they_can_be_fixed() {
    let tree = pkg_rocm_tools_user();
    tree.run("lint").shows(&["('lint --fix' can fix this)"]);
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
    let tree = pkg_rocm_tools_user();
    tree.sh(r"mv debian/control debian/control.hip; ln -s control.hip debian/control; chmod 751 debian/rules
              printf '# caf\351\n' >>debian/rules
              rocm-target-archs lint --fix 2>/dev/null
              readlink debian/control; stat -c %a debian/rules; grep -c sequence debian/control.hip
              tail -c 2 debian/rules | od -An -to1")
        .prints("control.hip\n751\n1\n 351 012");
}

#[test]
fn a_link_out_of_the_tree_is_not_written_through() {
    let (tree, outside) = (pkg_rocm_tools_user(), pkg_rocm_tools_user());
    tree.sh(&format!(
        "ln -sf {} debian/control",
        outside.path("debian/control").display()
    ))
    .is_silent();
    assert_unchanged(
        &tree,
        "rocm-target-archs lint --fix",
        2,
        "leads out of the source tree",
    );
}

#[test]
fn a_write_that_fails_leaves_both_files() {
    // The rules fit within the limit, and the control file does not.
    let tree = pkg_rocm_tools_user();
    tree.write(
        "debian/control",
        tree.read("debian/control") + &"# padding\n".repeat(500),
    );
    assert_unchanged(
        &tree,
        "ulimit -f 2; rocm-target-archs lint --fix",
        2,
        "nothing was changed",
    );
}

#[test]
fn a_tree_that_cannot_be_read_whole_is_not_changed() {
    let tree = tree(" pkg-rocm-tools (", CALL);
    assert_unchanged(&tree, "rocm-target-archs lint --fix", 2, "debian/control:2");
    assert_unchanged(
        &tree,
        "rocm-target-archs lint --fix bin",
        2,
        "need a source tree",
    );
}
