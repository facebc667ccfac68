//! How far `lint` follows make. Each finding here depends on one behaviour of the evaluator.

use crate::support::packaging::{assert_fires, assert_quiet, lint};

/// Only a value that is followed to the recipe is known to be cut by the shell.
const CUT: &str = "unquoted-target-list";

#[test]
fn call_binds_its_arguments() {
    assert_fires(
        CUT,
        &[(
            2,
            "INCLUDE\nflag = -DGPU_TARGETS=$1\nARGS $(call flag,$(ROCM_TARGET_ARCHS_CMAKE))",
        )],
    );
}

#[test]
fn if_takes_the_branch_that_its_condition_gives() {
    assert_fires(
        "unpinned-targets",
        &[(2, "ARGS $(if yes,-DGPU_TARGETS=all,-DA=1)")],
    );
    assert_quiet(&["ARGS $(if ,-DGPU_TARGETS=all,-DA=1)"]);
}

#[test]
fn an_unknown_condition_is_assumed_both_ways() {
    assert_fires(
        "unpinned-targets",
        &[
            (2, "ARGS $(if $(X),-DGPU_TARGETS=all,-DA=1)"),
            (2, "ARGS $(if $(X),-DA=1,-DGPU_TARGETS=all)"),
        ],
    );
}

#[test]
fn define_sets_a_variable() {
    assert_fires(
        "unpinned-targets",
        &[(5, "define L\nall\nendef\nARGS -DGPU_TARGETS=$(L)")],
    );
}

#[test]
fn a_default_keeps_an_earlier_value() {
    assert_fires(
        "unpinned-targets",
        &[(3, "L ?= all\nARGS -DGPU_TARGETS=$(L)")],
    );
    assert_quiet(&["L = $(X)\nL ?= all\nARGS -DGPU_TARGETS=$(L)"]);
}

#[test]
fn a_shell_assignment_is_a_call() {
    lint("L != rocm-target-archs --sep ,\nARGS -DGPU_TARGETS=$(L)").finds(&[
        "debian/rules:1 unchecked-shell-call",
        "debian/rules:3 wrong-separator",
    ]);
}

#[test]
fn a_targets_own_value_wins_wherever_it_stands() {
    assert_fires(
        "unpinned-targets",
        &[(
            4,
            "override_dh_auto_configure: L = all\nL = $(X)\nARGS -DGPU_TARGETS=$(L)",
        )],
    );
}

#[test]
fn an_empty_value_that_another_branch_sets_is_no_fault() {
    assert_quiet(&[
        "INCLUDE\nL =\nifdef HIP\nL = $(ROCM_TARGET_ARCHS_CMAKE)\nendif\nARGS -DGPU_TARGETS=\"$(L)\"",
    ]);
}

#[test]
fn branches_with_the_same_condition_go_together() {
    assert_quiet(&[
        "INCLUDE\nifdef A\nL = all\nelse\nL = $(ROCM_TARGET_ARCHS_CMAKE)\nendif\n\
                    ifdef A\nF = -DA=$(L)\nelse\nF = -DGPU_TARGETS=\"$(L)\"\nendif\nARGS $(F)",
    ]);
}

#[test]
fn a_list_after_many_conditionals_is_still_found() {
    let conditionals: String = (0..70)
        .map(|n| format!("ifdef A{n}\nF += -DA{n}\nendif\n"))
        .collect();
    assert_fires(
        "hardcoded-targets",
        &[(
            212,
            &format!("{conditionals}ARGS $(F) -DGPU_TARGETS=gfx900"),
        )],
    );
}

#[test]
fn a_list_after_a_long_variable_is_found() {
    let long = "F := $(F) -DSOME_OPTION=1\n".repeat(1000);
    let rules = format!("{long}ARGS $(F) -DGPU_TARGETS=gfx900");
    assert_fires("hardcoded-targets", &[(1002, &rules)]);
}

#[test]
fn what_another_makefile_may_do_is_said_to_be_unjudged() {
    lint("include debian/more.mk")
        .finds(&[])
        .says(&["did not judge the makefile included at debian/rules:1"]);
    lint("$(eval $(X))")
        .finds(&[])
        .says(&["did not judge what debian/rules:1 computes"]);
}

#[test]
fn a_branch_deep_in_conditionals_is_reached() {
    let opening = "ifdef A\nifdef B\nifdef C\nifndef D\n";
    let rules = format!("{opening}ARGS -DGPU_TARGETS=all\n{}", "endif\n".repeat(4));
    assert_fires("unpinned-targets", &[(6, &rules)]);
}

#[test]
fn branches_past_the_limit_are_said_to_be_unjudged() {
    // Each arm contradicts all the others, and so needs a world of its own.
    let arms = (0..128).map(|arm| {
        let test = |bit: u8| ["ifdef", "ifndef"][arm >> bit & 1];
        let opening: String = (0..7)
            .map(|bit| format!("{} V{bit}\n", test(bit)))
            .collect();
        format!("{opening}A = {arm}\n{}", "endif\n".repeat(7))
    });
    lint(&arms.collect::<String>()).says(&["too many conditionals"]);
}

#[test]
fn a_substvar_whose_name_is_computed_is_said_to_be_unjudged() {
    lint("override_dh_gencontrol:\n\tdh_gencontrol -- -V$(NAME)=1")
        .says(&["did not judge what debian/rules:2 computes"]);
}

#[test]
fn a_part_of_the_list_is_spelt_as_the_list_is() {
    assert_fires(
        "wrong-separator",
        &[(
            3,
            "INCLUDE\nARGS -DGPU_TARGETS=\"$(filter-out gfx803,$(ROCM_TARGET_ARCHS))\"",
        )],
    );
    assert_fires(
        CUT,
        &[(
            3,
            "INCLUDE\nARGS -DGPU_TARGETS=$(or $(ROCM_TARGET_ARCHS_CMAKE),$(X))",
        )],
    );
}

#[test]
fn a_target_that_only_picks_from_the_list_is_not_hardcoded() {
    assert_quiet(&[
        "INCLUDE\nOLD = gfx803\nexport L = $(filter-out $(OLD),$(ROCM_TARGET_ARCHS))",
        "INCLUDE\nOLD = gfx803\nexport L = $(subst $(OLD),,$(ROCM_TARGET_ARCHS))",
        "INCLUDE\nOLD = gfx803\nifeq ($(GPU),$(OLD))\nendif\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
    ]);
    assert_fires(
        "unchecked-shell-call",
        &[(
            2,
            "OLD = gfx803\nexport L = $(shell rocm-target-archs --exclude $(OLD))",
        )],
    );
}

#[test]
fn the_empty_branch_of_an_unknown_condition_is_no_fault() {
    assert_quiet(&["ARGS -DGPU_TARGETS=$(if $(X),$(X),)"]);
}

#[test]
fn appending_keeps_the_earlier_value() {
    assert_fires(
        "unpinned-targets",
        &[(1, "F = -DGPU_TARGETS=all\nF += -DA=1\nARGS $(F)")],
    );
}

#[test]
fn make_turns_the_lines_of_a_shell_call_into_words() {
    assert_fires(
        "unchecked-shell-call",
        &[(
            2,
            "ARGS -DGPU_TARGETS=\"$(subst $() ,;,$(shell rocm-target-archs --format lines))\"",
        )],
    );
}

#[test]
fn a_loop_variable_gets_its_old_value_back() {
    assert_fires(
        "unpinned-targets",
        &[(3, "t = all\nARGS $(foreach t,a,-DA=$t) -DGPU_TARGETS=$t")],
    );
}

#[test]
fn the_list_can_be_used_without_a_flag() {
    assert_quiet(&[
        "INCLUDE\nbuild: $(addprefix build-,$(ROCM_TARGET_ARCHS))",
        "INCLUDE\nbuild:\n\techo $(ROCM_TARGET_ARCHS) >targets.lst",
        "INCLUDE\nexport\nGPUS = $(ROCM_TARGET_ARCHS)",
        "INCLUDE\nDEB_CXXFLAGS_MAINT_APPEND = -DGPUS='$(ROCM_TARGET_ARCHS)'",
    ]);
}

#[test]
fn the_program_is_found_behind_prefixes_and_keywords() {
    assert_fires(
        "unused-target-list",
        &[
            (1, "INCLUDE\na:\n\t@echo $(ROCM_TARGET_ARCHS)"),
            (
                1,
                "INCLUDE\na:\n\tif true; then echo $(ROCM_TARGET_ARCHS); fi",
            ),
        ],
    );
}

#[test]
fn a_probe_counts_once_where_it_is_used() {
    assert_fires(
        "unpinned-targets",
        &[(
            3,
            "ARCHS = $(shell rocm_agent_enumerator)\nARGS -DGPU_TARGETS=\"$(ARCHS)\"",
        )],
    );
}

#[test]
fn unknown_text_may_hold_the_quotes() {
    assert_fires(
        "hardcoded-targets",
        &[(2, "ARGS -DGPU_TARGETS=$(QUOTE)gfx900;gfx906;gfx908$(QUOTE)")],
    );
}

#[test]
fn the_shell_looks_for_no_operators_in_a_commands_output() {
    assert_quiet(&[
        "ARGS -DGPU_TARGETS=`rocm-target-archs --format cmake`",
        "a:\n\thipcc `rocm-target-archs --format offload-arch` a.hip",
    ]);
}

#[test]
fn two_targets_each_keep_their_own_value() {
    assert_fires(
        "unpinned-targets",
        &[(3, "a: L = all\na:\n\tcmake -DGPU_TARGETS=$(L)\nb: L = $(X)")],
    );
}

#[test]
fn an_escaped_hash_starts_no_comment() {
    assert_fires(
        "unpinned-targets",
        &[(1, "F = -DA=\\# -DGPU_TARGETS=all\nARGS $(F)")],
    );
}

#[test]
fn each_recipe_has_the_values_of_its_own_target() {
    let own = "INCLUDE\na: L = $(ROCM_TARGET_ARCHS_CMAKE)\nb: L = $(ROCM_TARGET_ARCHS)\n\
               a:\n\tcmake -DGPU_TARGETS=\"$(L)\"\nb:\n\t./script $(L)\n";
    assert_quiet(&[own]);
    // A prerequisite inherits them.
    assert_fires(
        "wrong-separator",
        &[(
            10,
            &format!("{own}b: c\nc:\n\tcmake -DGPU_TARGETS=\"$(L)\""),
        )],
    );
}

#[test]
fn a_variable_equals_only_one_word_at_a_time() {
    assert_quiet(&[
        "INCLUDE\nifeq ($(B),cmake)\nL = $(ROCM_TARGET_ARCHS_CMAKE)\nendif\n\
        ifeq (make,$(B))\nL = $(ROCM_TARGET_ARCHS)\nendif\n\
        a:\nifeq ($(B),cmake)\n\tcmake -DGPU_TARGETS=\"$(L)\"\nendif",
    ]);
}

#[test]
fn what_is_too_deep_or_no_makefile_is_said_to_be_unjudged() {
    let chain: String = (0..63).map(|n| format!("V{} = $(V{n})\n", n + 1)).collect();
    lint(&format!(
        "INCLUDE\nV0 = $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\n{chain}ARGS $(V63)"
    ))
    .finds(&[])
    .says(&["past the limit of 64"]);
    lint("a\0:\0\n\0").says(&["did not judge debian/rules, which is saved as UTF-16"]);
    lint("a:\r\tb\r").says(&["did not judge debian/rules, whose lines end in a lone CR"]);
}
