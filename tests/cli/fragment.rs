//! Tests data/rocm-target-archs.mk with the real make.
//!
//! A "preset" is a value that the makefile, the command line or the environment gives to
//! `ROCM_TARGET_ARCHS`.

use std::collections::BTreeSet;

use crate::support::packaging::installed;
use crate::support::sandbox::{Outcome, Sandbox, repository};

/// A recipe that prints each word that the shell makes of the list.
const SHOW: &str = "all:\n\t@printf '%s\\n' $(ROCM_TARGET_ARCHS)\n";

/// Returns a source tree for bookworm, whose Makefile includes the fragment and then has `rules`.
fn tree(rules: &str) -> Sandbox {
    let tree = Sandbox::new();
    tree.write(
        "fragment.mk",
        std::fs::read(repository("data/rocm-target-archs.mk")).unwrap(),
    );
    tree.write("Makefile", format!("include fragment.mk\n{rules}"))
        .changelog("bookworm");
    tree
}

fn make(rules: &str) -> Outcome {
    tree(rules).sh("make")
}

/// Wraps the program in a script that also adds a line to the file `calls`.
fn count_calls(tree: &Sandbox) {
    let real = env!("CARGO_BIN_EXE_rocm-target-archs");
    tree.program(
        "rocm-target-archs",
        &format!("echo >>calls; exec '{real}' \"$@\""),
    );
}

#[test]
fn each_output_reaches_the_shell_as_the_right_words() {
    make(concat!(
        "ROCM_TARGET_ARCHS_OPTIONS = --targets 'gfx90a:xnack-;gfx1030 sm_90'\n",
        "all:\n\t@printf '%s\\n' \"$(ROCM_TARGET_ARCHS)\" \"$(ROCM_TARGET_ARCHS_CMAKE)\" ",
        "$(ROCM_TARGET_ARCHS_CMAKE_FLAGS) $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)\n",
    ))
    .prints(
        "gfx90a:xnack- gfx1030\n\
         gfx90a:xnack-;gfx1030\n\
         -DGPU_TARGETS=gfx90a:xnack-;gfx1030\n\
         -DAMDGPU_TARGETS=gfx90a:xnack-;gfx1030\n\
         -DCMAKE_HIP_ARCHITECTURES=gfx90a:xnack-;gfx1030\n\
         --offload-arch=gfx90a:xnack-\n\
         --offload-arch=gfx1030",
    );
}

#[test]
fn a_failing_or_missing_tool_stops_make() {
    make(&format!(
        "ROCM_TARGET_ARCHS_OPTIONS = --targets gfx1151 --exclude gfx1151\n{SHOW}"
    ))
    .fails(2, &["--exclude gfx1151", "no list of GPU targets"]);
    for script in ["exit 127", "echo gfx900; exit 2", "exit 0"] {
        tree(SHOW)
            .program("rocm-target-archs", script)
            .sh("make")
            .fails(2, &["no list"]);
    }
    tree(SHOW)
        .sh("rm bin/*; ln -s $(which make) bin; PATH=bin make")
        .fails(2, &["rocm-target-archs is not installed"]);
}

#[test]
fn options_that_would_replace_the_list_with_other_text_stop_make() {
    for options in ["--help", "--version", "lint", "--sep ,", "exclude=gfx803"] {
        make(&format!("ROCM_TARGET_ARCHS_OPTIONS = {options}\n{SHOW}")).fails(2, &["no list"]);
    }
}

#[test]
fn the_tool_runs_once_and_only_when_needed() {
    for export in ["", "export\n"] {
        let tree = tree(&format!(
            "{export}a:\n\t@: $(ROCM_TARGET_ARCHS) $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\n\
             b:\n\t@: $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)\nclean:\n\t@:\n"
        ));
        count_calls(&tree);
        tree.sh("make clean && ! test -e calls && make a b && wc -l <calls")
            .prints("1");
    }
}

#[test]
fn overrides_in_the_makefile_reach_the_tool() {
    make(&format!(
        "export ROCM_TARGET_ARCH_FIXED = gfx900;gfx906\n{SHOW}"
    ))
    .prints("gfx900\ngfx906");
    let odd = "it's \"a\" $(list); `x`";
    let rules = format!("ROCM_TARGET_LST = {}\n{SHOW}", odd.replace('$', "$$"));
    tree(&rules)
        .write(odd, "gfx942")
        .sh("make")
        .prints("gfx942");
    tree(SHOW)
        .sh("make ROCM_TARGET_ARCH_FIXED=gfx908")
        .prints("gfx908");
    tree(SHOW)
        .write("a$b", "gfx950")
        .sh("ROCM_TARGET_LST='a$b' make")
        .prints("gfx950");

    let rules = "ROCM_TARGET_ARCHS_OPTIONS = --reduce\nDPKG_ADMINDIR = .\nDEB_HOST_ARCH = sh4\n";
    tree(&format!("{rules}{SHOW}"))
        .write("debian/control", "Source: a\nBuild-Depends: b [sh4]\n")
        .write(
            "status",
            installed("b", "Architecture: sh4\nX-Rocm-Gpu-Architecture: gfx906"),
        )
        .sh("make")
        .gives(0, "gfx906");
}

#[test]
fn options_stay_text() {
    let tree = tree(&format!(
        "ROCM_TARGET_ARCHS_OPTIONS = --only gfx900;touch$$IFS`touch x`\n{SHOW}"
    ));
    tree.sh("make").fails(2, &["no list"]);
    assert!(!tree.path("x").exists());
}

#[test]
fn a_preset_list_wins_and_is_checked() {
    let tree = tree(
        "ROCM_TARGET_ARCHS_OPTIONS = --only cdna\nall:\n\t@echo \"$(ROCM_TARGET_ARCHS_CMAKE)\"\n",
    );
    tree.sh("make").prints("gfx908;gfx90a");
    tree.sh("make ROCM_TARGET_ARCHS='gfx900 gfx906'")
        .prints("gfx900;gfx906");
    tree.sh("ROCM_TARGET_ARCHS=gfx900 make").prints("gfx900");
    tree.sh("ROCM_TARGET_ARCHS= make").prints("gfx908;gfx90a");
    tree.sh("make ROCM_TARGET_ARCHS=gxf900")
        .fails(2, &["did you mean gfx900"]);
}

#[test]
fn an_empty_preset_is_never_an_empty_list() {
    let outcome = tree(SHOW).sh("make ROCM_TARGET_ARCHS=");
    outcome.prints("gfx803\ngfx900\ngfx906\ngfx908\ngfx90a\ngfx1030");
}

#[test]
fn a_target_may_have_options_of_its_own() {
    tree(
        "a: ROCM_TARGET_ARCHS_OPTIONS = --only cdna1\nb: ROCM_TARGET_ARCHS_OPTIONS = --only rdna\n\
         a b:\n\t@echo $(ROCM_TARGET_ARCHS)\n",
    )
    .sh("make a b")
    .prints("gfx908\ngfx1030");
}

#[test]
fn the_list_can_be_exported_and_the_list_file_is_not() {
    make(
        "ROCM_TARGET_ARCHS_OPTIONS = --only rdna\nexport HIPFLAGS = $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)\n\
         all:\n\t@echo $$HIPFLAGS $${ROCM_TARGET_LST-unset}\n",
    )
    .prints("--offload-arch=gfx1030 unset");
}

/// Each of dpkg's fragments computes its variables with `$(shell)`, and caches them.
#[test]
fn dpkgs_fragments_may_stand_anywhere() {
    let tree = tree("");
    let entry = "a (1) bookworm; urgency=low\n\n  * A.\n\n -- A <a@example.org>  Thu, 01 Jan 2026 00:00:00 +0000\n";
    tree.write("debian/changelog", entry);
    let ours = [
        "include fragment.mk\nROCM_TARGET_ARCHS_OPTIONS = --only rdna",
        "EARLY := $(ROCM_TARGET_ARCHS)",
        "export DEB_CXXFLAGS_MAINT_APPEND = $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)",
    ];
    let show =
        "export CXXFLAGS\nall:\n\t@echo $(EARLY) $$DEB_CXXFLAGS_MAINT_APPEND $${CXXFLAGS##* }\n";
    for position in 0..=ours.len() {
        // buildflags.mk passes on only the variables that are set before it.
        let mut lines = Vec::from(ours);
        lines.push("include /usr/share/dpkg/buildflags.mk");
        lines.insert(
            position,
            "include /usr/share/dpkg/architecture.mk /usr/share/dpkg/pkg-info.mk",
        );
        tree.write("Makefile", format!("{}\n{show}", lines.join("\n")))
            .sh("DPKG_ADMINDIR=/var/lib/dpkg make")
            .prints("gfx1030 --offload-arch=gfx1030 --offload-arch=gfx1030");
    }
}

#[test]
fn a_late_setting_that_keeps_the_list_is_sound() {
    for rules in [
        "export X = $(ROCM_TARGET_ARCHS)\nDEB_HOST_ARCH := $(shell echo amd64)",
        "X := $(ROCM_TARGET_ARCHS)\nROCM_TARGET_ARCHS_OPTIONS += --exclude gfx803",
        "ROCM_TARGET_ARCHS := $(filter-out gfx908,$(ROCM_TARGET_ARCHS)) gfx908",
    ] {
        let outcome = make(&format!(
            "ROCM_TARGET_ARCHS_OPTIONS = --only cdna\n{rules}\nall:\n\t@echo $(sort $(ROCM_TARGET_ARCHS))"
        ));
        outcome.prints("gfx908 gfx90a");
    }
}

#[test]
fn an_exported_list_is_no_preset_for_a_sub_make() {
    let tree = tree(&format!(
        "export ROCM_TARGET_ARCHS\nouter:\n\t@$(BEFORE) make -s all\n\
         all: ROCM_TARGET_ARCHS_OPTIONS = --only cdna\n{SHOW}"
    ));
    tree.sh("make").prints("gfx908\ngfx90a");
    tree.sh("ROCM_TARGET_ARCHS=gfx900 make").prints("gfx900");
    tree.sh("make BEFORE=ROCM_TARGET_ARCHS=gfx906")
        .prints("gfx906");
}

#[test]
fn a_path_that_is_not_utf8_must_come_from_the_environment() {
    let list = r"list=$(printf 'caf\351'); echo gfx942 >$list";
    tree(SHOW)
        .sh(&format!("{list}; ROCM_TARGET_LST=$list make"))
        .prints("gfx942");
    tree(SHOW)
        .sh(&format!("{list}; make ROCM_TARGET_LST=$list"))
        .fails(2, &["UTF-8"]);
}

#[test]
fn the_options_may_come_from_a_shell_while_the_list_is_exported() {
    make(
        "DEB_DISTRIBUTION = $(shell echo experimental)\n\
         ROCM_TARGET_ARCHS_OPTIONS = --dist $(DEB_DISTRIBUTION) --only rdna4\n\
         export PYTORCH_ROCM_ARCH = $(ROCM_TARGET_ARCHS_CMAKE)\n\
         all:\n\t@echo \"$$PYTORCH_ROCM_ARCH\"\n",
    )
    .prints("gfx1200;gfx1201");
}

#[test]
fn options_that_come_after_a_use_stop_make() {
    make(&format!(
        "F := $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nROCM_TARGET_ARCHS_OPTIONS = --only rdna\n{SHOW}"
    ))
    .fails(2, &["set after the list is first used"]);
}

#[test]
fn a_preset_that_comes_after_a_copy_stops_make_and_names_the_copy() {
    make(&format!(
        "FLAGS := $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nROCM_TARGET_ARCHS = gfx900\n{SHOW}"
    ))
    .fails(2, &["the earlier list was copied into FLAGS."]);
}

#[test]
fn a_preset_list_is_checked_even_if_only_it_is_used() {
    tree(SHOW)
        .sh("ROCM_TARGET_ARCHS=gfx9x make")
        .fails(2, &["gfx9x"]);
}

#[test]
fn appending_to_the_list_points_to_add() {
    make(&format!("ROCM_TARGET_ARCHS += gfx1200\n{SHOW}")).fails(2, &["--add"]);
    make(&format!(
        "ROCM_TARGET_ARCHS_OPTIONS = --only rdna,gfx1200 --add gfx1200 --generic\n{SHOW}"
    ))
    .prints("gfx10-3-generic\ngfx12-generic");
}

#[test]
fn a_filter_that_leaves_nothing_is_not_blamed_on_the_installation() {
    make(&format!("ROCM_TARGET_ARCHS_OPTIONS = --only rdna4\n{SHOW}"))
        .gives(2, "")
        .says(&["no target is left"])
        .never_says("installed");
}

#[test]
fn a_preset_from_outside_reaches_recipes_with_spaces() {
    let tree = tree(&format!("{SHOW}outer:\n\t@MAKEFLAGS= make -s all\n"));
    for command in [
        "make ROCM_TARGET_ARCHS='gfx90a;gfx1100'",
        "make ROCM_TARGET_ARCHS=gfx90a,GFX1100 outer",
        "ROCM_TARGET_ARCHS='gfx90a;gfx1100' make",
        "ROCM_TARGET_ARCHS='gfx90a;gfx1100' make -e",
    ] {
        tree.sh(command).prints("gfx90a\ngfx1100");
    }
}

/// make cannot tell `+=` on a variable that is not yet set from `=`.
#[test]
fn a_preset_above_the_include_stops_make() {
    let rules = format!("ROCM_TARGET_ARCHS += gfx942\ninclude fragment.mk\n{SHOW}");
    tree("")
        .write("Makefile", rules)
        .sh("make")
        .fails(2, &["above the include", "write =", "--add"]);
}

#[test]
fn a_comment_that_would_hide_targets_stops_make() {
    for line in ["ARCHS := ", "ARCH_FIXED := ", "ARCHS_OPTIONS := --targets "] {
        tree(&format!("ROCM_TARGET_{line}$(shell cat list)\n{SHOW}"))
            .write("list", "gfx900 # Vega\ngfx906\n")
            .sh("make")
            .fails(2, &["'#' would hide the rest"]);
    }
}

#[test]
fn one_line_of_the_log_says_what_became_of_the_users_list() {
    let log = |rules: &str| {
        let outcome = tree(&format!("{rules}\n{SHOW}"))
            .write("my.lst", "gfx1031 gfx90a")
            .sh("ROCM_TARGET_LST=my.lst make");
        assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:#?}");
        outcome
    };
    log("ROCM_TARGET_ARCHS_OPTIONS = --only cdna").says(&[
        "for gfx90a, from ROCM_TARGET_LST in my.lst",
        "dropped gfx1031",
    ]);
    log("ROCM_TARGET_ARCHS_OPTIONS = --add gfx942,gfx90a")
        .says(&["for gfx1031 gfx90a gfx942,", "the package added gfx942\n"]);
    tree(&format!(
        "ROCM_TARGET_ARCHS_OPTIONS = --targets gfx900\n{SHOW}"
    ))
    .sh("ROCM_TARGET_ARCH_FIXED=gfx1031 make")
    .says(&["ROCM_TARGET_ARCH_FIXED is ignored, because --targets takes precedence"]);
    for rules in [
        "ROCM_TARGET_ARCH_FIXED = gfx900",
        "ROCM_TARGET_ARCHS = gfx900",
    ] {
        log(rules).says(&["for gfx900", "ROCM_TARGET_LST is ignored"]);
    }
}

/// dh_rocm gets its list from the call in `ROCM_TARGET_ARCHS_CALL`. Under random rules, that list must
/// be the one that a recipe gets.
#[test]
fn a_command_gets_the_list_that_dh_rocm_checks_or_make_stops() {
    let presets = [
        "",
        "ROCM_TARGET_ARCHS = gfx900",
        "ROCM_TARGET_ARCHS := gfx908 gfx942",
        "ROCM_TARGET_ARCHS ?= gfx906",
        "ROCM_TARGET_ARCHS += gfx1100",
        "ROCM_TARGET_ARCHS := $(filter-out gfx908,$(ROCM_TARGET_ARCHS))",
        "ROCM_TARGET_ARCHS := $(ROCM_TARGET_ARCHS) gfx942",
    ];
    let others = [
        "export ROCM_TARGET_ARCHS",
        "ROCM_TARGET_ARCHS_OPTIONS = --only cdna",
        "export ROCM_TARGET_ARCH_FIXED = gfx90a gfx908",
        "X := $(shell true)",
    ];
    let uses = [
        "L := $(ROCM_TARGET_ARCHS)",
        "L := $(ROCM_TARGET_ARCHS_CMAKE)",
        "export L = $(ROCM_TARGET_ARCHS_CMAKE)",
    ];
    let recipes = "outer:\n\t@make -s all\nall:\n\t@echo \"$(L)\" | tr ';' ' '\n\
                   \t@rocm-target-archs fragment -- \"$$ROCM_TARGET_ARCHS_CALL\"\n";
    let (tree, mut finished) = (tree(""), 0);
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut rules = vec![rng.choice(presets).unwrap(), rng.choice(others).unwrap()];
        rng.shuffle(&mut rules);
        let include = rng.usize(..=2) / 2 * rng.usize(1..=2);
        rules.insert(include, "include fragment.mk");
        rules.insert(rng.usize(include + 1..=3), rng.choice(uses).unwrap());
        let rules = rules.join("\n");
        let outcome = tree
            .write("Makefile", format!("{rules}\n{recipes}"))
            .sh(["make", "make all"][rng.usize(..2)]);
        if outcome.status == Some(0) {
            let sets = Vec::from_iter(
                outcome
                    .stdout
                    .lines()
                    .map(|line| BTreeSet::from_iter(line.split(' '))),
            );
            assert_eq!(sets[0], sets[1], "{rules}");
            finished += 1;
        }
    }
    assert!(finished > 60, "{finished}");
}

#[test]
fn the_list_with_commas_stays_one_argument_of_a_make_function() {
    make("ROCM_TARGET_ARCHS_OPTIONS = --only cdna\nall:\n\t@echo $(if yes,$(ROCM_TARGET_ARCHS_COMMAS))\n")
        .prints("gfx908,gfx90a");
}

/// tests/system/life tests the same under dpkg-buildpackage.
#[test]
fn reduce_goes_by_what_is_installed_and_says_so() {
    let tree = tree(&format!(
        "ROCM_TARGET_ARCHS_OPTIONS = --reduce\nL := $(ROCM_TARGET_ARCHS)\n{SHOW}clean:\n\t@:\n"
    ));
    let library = |targets| {
        installed(
            "b",
            &format!("Architecture: all\nX-Rocm-Gpu-Architecture: {targets}"),
        )
    };
    tree.write("debian/control", "Source: a\nBuild-Depends: b, c\n")
        .write("status", library("gfx906"));
    tree.sh("make")
        .gives(0, "gfx906")
        .says(&["--reduce is incomplete", "dependencies: c"]);
    tree.run("--reduce").fails(1, &["dependencies: c"]);
    tree.write("status", library("gfx1031"));
    tree.sh("make").fails(2, &["no target is left"]);
    tree.sh("make clean").is_silent();
    tree.sh("make clean show").fails(2, &["no target is left"]);
}

#[test]
fn the_log_does_not_call_a_replaced_generic_target_dropped() {
    tree(&format!(
        "ROCM_TARGET_ARCHS_OPTIONS = --exclude gfx1031\n{SHOW}"
    ))
    .sh("ROCM_TARGET_ARCH_FIXED=gfx10-3-generic make")
    .says(&["filters replaced gfx10-3-generic\n"]);
}

#[test]
fn with_a_build_dependency_missing_the_goals_decide_whether_reduce_stops_make() {
    let tree = Sandbox::new();
    let rules = format!(
        "include {}\nROCM_TARGET_ARCHS_OPTIONS = --dist sid --reduce\n\
         $(MAKEFILE_LIST): ;\n%:\n\t@$(MAKE) -s show\nshow:\n\t@echo $(ROCM_TARGET_ARCHS)\n",
        repository("data/rocm-target-archs.mk").display()
    );
    let library = installed("b", "Architecture: all\nX-Rocm-Gpu-Architecture: gfx908");
    tree.write("Makefile", rules)
        .write("debian/control", "Source: a\nBuild-Depends: b, absent\n")
        .write("status", library);
    for goals in [
        "build",
        "build-arch",
        "binary",
        "binary-arch",
        "build binary",
        "clean binary",
    ] {
        tree.sh(&format!("make {goals}"))
            .fails(2, &["unmet build dependencies: absent"]);
    }
    for goal in ["build-indep", "binary-indep", "show"] {
        tree.sh(&format!("make {goal}"))
            .gives(0, "gfx908")
            .says(&["--reduce is incomplete", "absent"]);
    }
}
