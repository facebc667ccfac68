//! `lint` on source trees.

use crate::support::fixtures::{deb, library};
use crate::support::packaging::{
    CONFIGURE, FIELD, INCLUDE, assert_fires, assert_quiet, lint, tree,
};

#[test]
fn packages_that_use_the_fragment_are_sound() {
    assert_quiet(&[
        "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --reduce --exclude gfx803\n%:\n\tdh $@\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        "INCLUDE\nARGS -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\"",
        "INCLUDE\nexport HIPFLAGS = $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)",
    ]);
}

#[test]
fn hardcoded_targets() {
    assert_fires(
        "hardcoded-targets",
        &[
            (3, "ARGS -DA=1 \\\n\t\t-DGPU_TARGETS=\"gfx900;gfx906\""),
            (2, "ARGS -D CMAKE_HIP_ARCHITECTURES:STRING=gfx90a:xnack-"),
            (1, "LIST = gfx900;gfx906\nARGS -DGPU_TARGETS='${LIST}'"),
            (
                2,
                "FLAGS = -DA=1\nFLAGS += -DGPU_TARGETS=gfx900\nARGS $(FLAGS)",
            ),
            (
                1,
                "L := gfx900 gfx906\nexport HIPFLAGS = $(foreach a,$(L),--offload-arch=$(a))",
            ),
            (
                1,
                "L = gfx900 gfx906\nexport F = $(patsubst %,--offload-arch=%,$(L))",
            ),
            (1, "L = gfx900 gfx906\nexport F = $(L:%=--offload-arch=%)"),
            (1, "export GPU_TARGETS = gfx900"),
            (2, "ARGS -DOFFLOAD_ARCH=\"gfx90a:xnack+;gfx1201\""),
            (1, "export PYTORCH_ROCM_ARCH = gfx90a;gfx942"),
            (2, "a:\n\thipcc --amdgpu-target=gfx906 a.hip"),
            (2, "ARGS -DGPU_TARGETS:LIST=gfx900"),
            (2, "a:\n\t(cmake -DGPU_TARGETS=gfx900)"),
            (2, "a:\n\tcmake -DGPU_TARGETS=gfx900;make"),
            (2, "a:\n\tsed -i d a && F='-O2 --offload-arch=gfx900' make"),
            (2, "ARGS -DKokkos_ARCH_AMD_GFX942=ON"),
            (2, "a:\n\tclang --cuda-gpu-arch=gfx908 a.hip"),
            (
                1,
                "export FFLAGS = -fopenmp -foffload-options=-march=gfx90a",
            ),
            (
                2,
                "INCLUDE\nexport ROCM_TARGET_ARCH_FIXED = gfx1030\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
            ),
            (
                2,
                "space := $(null) $(null)\nL = gfx900 gfx906\nARGS -DGPU_TARGETS=\"$(subst $(space),;,$(L))\"",
            ),
            (
                2,
                "ifeq ($(DEB_HOST_ARCH),amd64)\nF = -DGPU_TARGETS=gfx900\nelse\nF =\nendif\nARGS $(F)",
            ),
            (
                2,
                "a:\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"gfx900 gfx906\"",
            ),
        ],
    );
    assert_quiet(&[
        "# -DGPU_TARGETS=gfx900\nARGS -DA=1 # -DGPU_TARGETS=gfx900",
        "INCLUDE\nARGS -DGPU_TARGETS=\"$(subst $() ,;,$(filter-out gfx803,$(ROCM_TARGET_ARCHS)))\"",
        "a:\n\trm -f Tensile_gfx900.co\n\tsed -i s/--offload-arch=gfx900// Makefile",
        "a:\n\t/bin/sed -i 's/ --offload-arch=gfx906//' Makefile",
        "a:\n\tsed -i 's/--offload-arch=gfx942 //' Makefile",
        "a:\n\tsed -i 's/ --offload-arch=gfx942 / /' Makefile",
        "export DEB_CXXFLAGS_MAINT_STRIP = --offload-arch=gfx906",
        "ARGS -DNAME=gfx900-kernels -DKokkos_ARCH_AMD_GFX942=OFF -DSKIP_TESTS_ON=gfx803",
        "a:\n\t./tests --gtest_filter=-*gfx90a*",
        "INCLUDE\nifneq (,$(filter pkg.a.quick,$(DEB_BUILD_PROFILES)))\nROCM_TARGET_ARCH_FIXED = gfx1030\nendif\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
    ]);
    tree("dh-sequence-rocm", "XB-X-ROCm-GPU-Architecture: gfx900", "")
        .run("lint")
        .finds(&["debian/control:5 hardcoded-targets"]);
    lint("INCLUDE\nARGS -DGPU_TARGETS=\"gfx900;gfx120X\"")
        .finds(&["debian/rules:3 hardcoded-targets"])
        .shows(&["'gfx120X' is not a GPU target"]);
    lint("ifeq (,$(filter pkg.a.full,$(DEB_BUILD_PROFILES)))\nROCM_TARGET_ARCH_FIXED = gfx1030\nendif").finds(&["debian/rules:2 hardcoded-targets"]);
    lint("export F = --offload-arch=gfx900 --offload-arch=gfx906").shows(&["--only gfx900,gfx906"]);
}

#[test]
fn unpinned_targets() {
    assert_fires(
        "unpinned-targets",
        &[
            (1, "export HIPFLAGS = -O2 --offload-arch=native"),
            (2, "ARGS -DGPU_TARGETS=all"),
            (2, "ARGS --with-rocm-arch=native"),
            (1, "export PYTORCH_ROCM_ARCH = native"),
            (2, "ARGS -DGPU_TARGETS=\"$(shell rocm_agent_enumerator)\""),
            (2, "ARGS -DCMAKE_HIP_ARCHITECTURES=OFF"),
            (2, "ARGS -DGPU_TARGETS= -DA=1"),
            (
                2,
                "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --native\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
            ),
            (2, "ARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)"),
        ],
    );
    assert_quiet(&[
        "ARGS -DGPU_TARGETS=\"$(FROM_THE_ENVIRONMENT)\" -DCMAKE_CXX_FLAGS=-march=native",
        "ARGS -DGPU_TARGETS=\"$(shell cat debian/targets)\"",
        "ARGS -DGPU_TARGETS=\"$$targets\"",
        "ARGS --with-chip-arch=native -DHIP_MAKE_TARGET=all -DCMAKE_CUDA_ARCHITECTURES=all",
        "INCLUDE\nifdef HIP\nF = $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nelse\nF = -DUSE_HIP=OFF -DGPU_TARGETS=\nendif\nARGS $(F)",
    ]);
}

#[test]
fn unquoted_target_list() {
    assert_fires(
        "unquoted-target-list",
        &[
            (3, "INCLUDE\nARGS -DGPU_TARGETS=$(ROCM_TARGET_ARCHS_CMAKE)"),
            (
                2,
                "INCLUDE\nF = -DGPU_TARGETS=$(ROCM_TARGET_ARCHS_CMAKE)\nARGS $(F)",
            ),
        ],
    );
    lint("ARGS $(shell rocm-target-archs --format GPU_TARGETS)").finds(&[
        "debian/rules:2 unquoted-target-list",
        "debian/rules:2 unchecked-shell-call",
    ]);
    assert_quiet(&[
        "INCLUDE\nF = -DGPU_TARGETS=$(ROCM_TARGET_ARCHS_CMAKE)\nARGS \"$(F)\"",
        "ARGS -DGPU_TARGETS=$$(rocm-target-archs --format cmake); true",
        "INCLUDE\nexport GPU_TARGETS = $(ROCM_TARGET_ARCHS_CMAKE)",
    ]);
    lint(r"ARGS -DGPU_TARGETS=gfx900\;gfx906").finds(&["debian/rules:2 hardcoded-targets"]);
}

#[test]
fn wrong_separator() {
    assert_fires(
        "wrong-separator",
        &[
            (3, "INCLUDE\nARGS -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS)\""),
            (3, "INCLUDE\nARGS -DGPU_TARGETS=$(ROCM_TARGET_ARCHS)"),
            (2, "ARGS -DGPU_TARGETS=\"`rocm-target-arch --sep ,`\""),
            (
                2,
                "a:\n\thipcc --offload-arch=$$(rocm-target-archs --sep=,) a.hip",
            ),
        ],
    );
    assert_quiet(&[
        "a:\n\tHCC_AMDGPU_TARGET=$$(rocm-target-archs --sep ,) hipcc a.hip",
        "ARGS -DGPU_TARGETS=\"$$(rocm-target-archs | tr ' ' ';')\"",
        "ARGS -DGPU_TARGETS=\"$$(rocm-target-archs $(OPTIONS))\"",
    ]);
}

#[test]
fn ignored_variable() {
    let device = "target_link_libraries(foo hip::device)";
    let forwarding = "set(CMAKE_HIP_ARCHITECTURES ${GPU_TARGETS})\nenable_language(HIP)";
    for (upstream, variable, fires) in [
        (device, "CMAKE_HIP_ARCHITECTURES", true),
        ("enable_language(HIP)", "GPU_TARGETS", true),
        (
            "project(foo LANGUAGES CXX HIP) # not GPU_TARGETS",
            "GPU_TARGETS",
            true,
        ),
        (device, "GPU_TARGETS", false),
        ("project(foo HIP)", "CMAKE_HIP_ARCHITECTURES", false),
        (forwarding, "GPU_TARGETS", false),
        ("project(foo CXX)", "GPU_TARGETS", false),
        ("enable_language(HIP)", "TOY_GPUS", true),
        ("enable_language(HIP)", "CMAKE_HIP_ARCHITECTURE", true),
        (
            "enable_language(HIP)\nset(A ${TOY_GPUS})",
            "TOY_GPUS",
            false,
        ),
    ] {
        let rules = format!("{INCLUDE}{CONFIGURE} -D{variable}=\"$(ROCM_TARGET_ARCHS_CMAKE)\"");
        let tree = tree("dh-sequence-rocm", FIELD, &rules);
        let findings = &["debian/rules:3 ignored-variable"][..fires.into()];
        tree.write("src/CMakeLists.txt", upstream)
            .run("lint")
            .finds(findings);
    }
}

#[test]
fn deprecated_amdgpu_targets() {
    let old = "INCLUDE\nARGS -DAMDGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\"";
    assert_fires("deprecated-amdgpu-targets", &[(3, old)]);
    assert_quiet(&[&format!(
        "{old} -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\""
    )]);
}

#[test]
fn unchecked_shell_call() {
    assert_fires(
        "unchecked-shell-call",
        &[
            (
                2,
                "ARGS -DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\"",
            ),
            (
                1,
                "L := $(shell rocm-target-archs --exclude gfx803 --format cmake)\nARGS -DGPU_TARGETS=\"$(L)\"",
            ),
        ],
    );
    assert_quiet(&[
        "L := $(shell rocm-target-archs)\nifneq ($(.SHELLSTATUS),0)\n$(error no list)\nendif",
        "L = $(or $(shell rocm-target-archs),$(error no list))",
        "L = $(shell dpkg-architecture -qDEB_HOST_ARCH)",
    ]);
}

#[test]
fn missing_build_dependency() {
    for (rules, wrong, right) in [
        (INCLUDE, "pkg-rocm-tools", "rocm-target-archs (>= 0.1)"),
        (
            "a: ; rocm-target-archs",
            "pkg-rocm-tools",
            "dh-sequence-rocm",
        ),
        (
            "a: ; rocm-target-arch",
            "rocm-target-archs",
            "pkg-rocm-tools [amd64]",
        ),
        (
            "%: ; dh $@ --with python3,rocm",
            "debhelper",
            "rocm-target-archs",
        ),
    ] {
        let lint = |depends| {
            tree(depends, FIELD, rules)
                .run("lint --allow missing-substvar --allow unused-target-list")
        };
        lint(wrong).finds(&["debian/rules:1 missing-build-dependency"]);
        lint(right).is_silent();
    }
}

#[test]
fn misspelled_architecture_field() {
    let lint = |name| {
        tree(
            "dh-sequence-rocm",
            &format!("{name}: ${{rocm:GPU-Architecture}}"),
            "",
        )
        .run("lint")
    };
    for name in [
        "X-ROCm-GPU-Architecture",
        "XB-ROCm-GPU-Architecture",
        "XS-X-ROCm-GPU-Architecture",
        "XB-X-ROCm-GPU-Architectures",
    ] {
        lint(name)
            .finds(&["debian/control:5 misspelled-architecture-field"])
            .shows(&["remove the line"]);
    }
    lint("xb-x-rocm-gpu-architecture").is_silent();
    lint("XBS-X-Rocm-Gpu-Architecture").is_silent();
}

#[test]
fn missing_substvar() {
    let set = "a:\n\tdh_gencontrol -- -Vrocm:GPU-Architecture=\"$$(rocm-target-archs)\"";
    for rules in [
        "",
        &set.replace("rocm:GPU", "rocm:Gpu"),
        &set.replace("dh_", "# dh_"),
    ] {
        tree("rocm-target-archs", FIELD, rules)
            .run("lint")
            .finds(&["debian/control:5 missing-substvar"]);
    }
    let append = "a:\n\techo \"rocm:GPU-Architecture=$$(rocm-target-archs)\" >>debian/substvars";
    for rules in [
        set,
        append,
        &format!("{INCLUDE}export F = $(ROCM_TARGET_ARCHS)\n%:\n\tdh $@ --with rocm"),
        "include debian/more.mk",
    ] {
        tree("rocm-target-archs", FIELD, rules)
            .run("lint")
            .is_silent();
    }
    tree("rocm-target-archs", FIELD, "")
        .write("debian/foo.substvars", "rocm:GPU-Architecture=gfx900\n")
        .run("lint")
        .is_silent();
    let misnamed = FIELD.replace("rocm:GPU-Architecture", "rocm:Targets");
    tree("rocm-target-archs", &misnamed, set)
        .run("lint")
        .finds(&["debian/control:5 missing-substvar"]);
}

#[test]
fn missing_architecture_field() {
    let rules = format!("{INCLUDE}{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)");
    tree("rocm-target-archs", "", &rules)
        .run("lint")
        .finds(&["debian/control:4 missing-architecture-field"]);
    tree("hipcc", "", "%:\n\tdh $@").run("lint").is_silent();
}

#[test]
fn lint_carries_on_past_what_it_cannot_parse() {
    for odd in [
        "undefine A",
        "$(info a: b)",
        "vpath %.c src",
        ") stray (",
        "A = $(unclosed",
        "endif",
        "a b c",
        "\tstray recipe",
        "A = caf\u{e9} \\# b",
        "unexport A",
        "A = 'it",
    ] {
        assert_fires(
            "hardcoded-targets",
            &[(3, &format!("{odd}\nARGS -DGPU_TARGETS=gfx900"))],
        );
    }
}

#[test]
fn a_byte_order_mark_crlf_and_latin_1_do_not_change_the_findings() {
    let rules = b"\xef\xbb\xbf# caf\xe9\r\nL = \\\r\n  gfx900\r\na:\r\n\tcmake -DGPU_TARGETS=$(L)";
    let tree = tree("dh-sequence-rocm", FIELD, "");
    tree.write("debian/rules", rules)
        .run("lint")
        .finds(&["debian/rules:3 hardcoded-targets"]);
    // For make, a lone CR ends no line.
    assert_quiet(&["# note\rexport GPU_TARGETS = gfx900"]);
}

#[test]
fn packaging_is_never_run() {
    let rules = "A := $(shell touch ran)\nB != touch ran\n$(file >ran)\na:\n\t+touch ran";
    let tree = tree("dh-sequence-rocm", FIELD, rules);
    tree.run("lint .").is_silent();
    assert!(!tree.path("ran").exists());
}

#[test]
fn a_hardcoded_list_comes_with_the_options_that_would_give_it() {
    let rocsolver = format!(
        "export ROCM_TARGET_ARCH_FIXED = {} gfx906",
        crate::support::ROCSOLVER
    );
    lint(&rocsolver)
        .shows(&["ROCM_TARGET_ARCHS_OPTIONS = --add gfx9-4-generic,gfx12-generic --generic"]);
    let fewer = format!(
        "export L = {}",
        crate::support::SID.trim_start_matches("gfx803")
    );
    lint(&fewer).shows(&[
        "lacks gfx803, compared with sid's list; ",
        "lint --fix --exclude gfx803",
    ]);
}

#[test]
fn hip_code_that_is_given_no_targets_is_unpinned() {
    let tree = tree("hipcc", "", "%:\n\tdh $@");
    for upstream in [
        "target_link_libraries(a hip::device)",
        "enable_language(HIP)",
    ] {
        tree.write("CMakeLists.txt", upstream)
            .run("lint")
            .finds(&["debian/control:2 unpinned-targets"]);
    }
}

#[test]
fn a_build_of_the_independent_packages_needs_the_tool_too() {
    let rules = format!("-{INCLUDE}{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)");
    let lint = |depends: &str| {
        tree(
            &format!("{depends}\nBuild-Depends-Arch: dh-sequence-rocm"),
            "Architecture: all",
            &rules,
        )
        .run("lint")
    };
    lint("cmake").finds(&["debian/rules:1 missing-build-dependency"]);
    lint("rocm-target-archs").is_silent();
}

#[test]
fn a_patch_may_make_upstream_read_a_variable() {
    let rules = format!("{INCLUDE}{CONFIGURE} -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\"");
    tree("dh-sequence-rocm", FIELD, &rules)
        .write("CMakeLists.txt", "enable_language(HIP)")
        .write(
            "debian/patches/a.patch",
            "+set(CMAKE_HIP_ARCHITECTURES ${GPU_TARGETS})",
        )
        .run("lint")
        .is_silent();
}

#[test]
fn invalid_options() {
    assert_fires(
        "invalid-options",
        &[
            (
                2,
                "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --exlude gfx803\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
            ),
            (
                3,
                "INCLUDE\nF := $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nROCM_TARGET_ARCHS_OPTIONS = --reduce\nARGS $(F)",
            ),
            (2, "a:\n\trocm-target-archs --only gxf900"),
            (
                2,
                "INCLUDE\na: ROCM_TARGET_ARCHS_OPTIONS = --onyl cdna\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
            ),
            (
                2,
                "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --only cdna --add gfx1200\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
            ),
        ],
    );
}

#[test]
fn unused_target_list() {
    assert_fires(
        "unused-target-list",
        &[
            (1, "INCLUDE\n%:\n\tdh $@"),
            (1, "%:\n\tdh $@"),
            (
                3,
                "include $(wildcard /usr/share/rocm-target-archs/rocm-target-archs.mk)\nARGS $(ROCM_TARGET_ARCH_CMAKE_FLAGS)",
            ),
            (
                1,
                "F := -DGPU_TARGETS=\"$(ROCM_TARGET_ARCHS_CMAKE)\"\nINCLUDE\nARGS $(F)",
            ),
            (3, "INCLUDE\nARGS $(ROCM_TARGET_ARCH_CMAKE_FLAGS)"),
        ],
    );
    // A wrapper compiles no GPU code.
    tree("dh-sequence-rocm, librocblas-dev", FIELD, "%:\n\tdh $@")
        .run("lint")
        .is_silent();
    tree("dh-sequence-rocm, libsaxpy0", FIELD, "%:\n\tdh $@")
        .write("CMakeLists.txt", "project(a CXX)")
        .run("lint")
        .is_silent();
}

#[test]
fn a_package_is_not_checked_against_options_that_no_single_line_shows() {
    let field = "X-Rocm-Gpu-Architecture: gfx908 gfx90a";
    let package = deb(
        &format!("Source: foo\n{field}"),
        &[("a.so", library(&["gfx908 gfx90a"]))],
    );
    for options in [
        "OPTIONS = --only cdna\nOPTIONS ?= --exclude gfx803",
        "define OPTIONS\n--only\ncdna\nendef",
        "OPTIONS != echo --only cdna",
    ] {
        let options = options.replace("OPTIONS", "ROCM_TARGET_ARCHS_OPTIONS");
        let rules = format!("{INCLUDE}{options}\n{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)");
        let tree = tree("dh-sequence-rocm", "", &rules);
        tree.write("a.deb", &package)
            .run("lint . a.deb")
            .finds(&[])
            .says(&["this may be right"]);
    }
}

#[test]
fn an_include_needs_a_guard_if_some_builds_lack_the_fragment() {
    let rules = format!("{INCLUDE}{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)");
    for depends in [
        "dh-sequence-rocm [amd64]",
        "cmake\nBuild-Depends-Arch: dh-sequence-rocm",
    ] {
        tree(depends, FIELD, &rules)
            .run("lint")
            .finds(&["debian/rules:1 missing-build-dependency"]);
        tree(depends, FIELD, &format!("-{rules}"))
            .run("lint")
            .is_silent();
    }
}

#[test]
fn a_thousand_packages_each_get_their_finding() {
    let stanzas = format!("{FIELD}\n\nPackage: foo\n").repeat(1000);
    let outcome = tree("cmake", &stanzas, "").run("lint");
    assert_eq!(outcome.stdout.matches("missing-substvar").count(), 1000);
}

#[test]
fn a_misspelt_variable_that_would_choose_the_list_is_reported() {
    let rules = |line: &str| format!("INCLUDE\n{line}\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\n");
    for (misspelt, meant) in [
        (
            "ROCM_TARGET_ARCH_OPTIONS = --add gfx942",
            "ROCM_TARGET_ARCHS_OPTIONS",
        ),
        (
            "a: rocm_target_archs_option += --reduce",
            "ROCM_TARGET_ARCHS_OPTIONS",
        ),
        (
            "ROCM_TARGET_ARCHS_OPTS = --reduce",
            "ROCM_TARGET_ARCHS_OPTIONS",
        ),
        ("export ROCM_TARGET_LIST = debian/list", "ROCM_TARGET_LST"),
    ] {
        lint(&rules(misspelt))
            .finds(&["debian/rules:2 invalid-options"])
            .shows(&[&format!("did you mean {meant}?")]);
    }
    lint(&rules("ROCM_TARGET_ARCH_OPTIONS = --reduce\nROCM_TARGET_ARCHS_OPTIONS = $(ROCM_TARGET_ARCH_OPTIONS)")).is_silent();
}

#[test]
fn a_guarded_include_of_a_wrong_path_is_a_finding() {
    let rules =
        |path: &str| format!("include $(wildcard {path})\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\n");
    for path in [
        "/usr/share/rocm-target-arch/rocm-target-archs.mk",
        "/usr/share/rocm-target-archs/rocm-target-arch.mk",
        "/usr/share/dpkg/rocm-target-archs.mk",
    ] {
        lint(&rules(path)).finds(&["debian/rules:1 unpinned-targets"]);
    }
    lint(&rules(
        "/usr/local/share/rocm-target-archs/rocm-target-archs.mk",
    ))
    .is_silent();
}

#[test]
fn an_option_with_the_path_of_sed_does_not_hide_a_finding() {
    lint("ARGS -DSED=/bin/sed -DGPU_TARGETS=\"$(shell rocm-target-archs --sep ,)\"\n")
        .shows(&["wrong-separator"]);
}

#[test]
fn a_source_only_upload_by_itself_is_an_error() {
    let tree = tree("cmake", "", "");
    tree.write(
        "foo_1_source.changes",
        "Source: foo\nFiles:\n 0 1 devel optional foo_1.dsc\n",
    );
    tree.run("lint foo_1_source.changes")
        .fails(2, &["the path of its source tree"]);
    tree.run("lint . foo_1_source.changes").is_silent();
}

#[test]
fn a_call_that_the_shell_checks_is_sound() {
    assert_quiet(&[
        "%:\n\tdh $@\na:\n\tf=$$(rocm-target-archs --format GPU_TARGETS) && dh_auto_configure -- \"$$f\"",
    ]);
}

#[test]
fn targets_that_only_pick_from_the_list_are_not_hardcoded() {
    assert_quiet(&[
        "INCLUDE\nOLD = gfx803\nexport L = $(filter-out $(OLD),$(ROCM_TARGET_ARCHS))",
        "INCLUDE\nOLD = gfx803\nifeq ($(GPU),$(OLD))\nendif\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --exclude=gfx803\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
    ]);
}

#[test]
fn any_mention_of_the_list_counts_as_its_use() {
    assert_quiet(&[
        "INCLUDE\ncmake-flags = $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nARGS $(cmake-flags)",
        "INCLUDE\nFLAGS_hip = $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nARGS $(FLAGS_$(F))",
        "INCLUDE\nexport ROCM_TARGET_ARCHS_CMAKE\na:\n\tdebian/build",
        "INCLUDE\nexport ROCM_TARGET_TRIPLE = amdgcn-amd-amdhsa\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        "INCLUDE\nA = $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nB = $(A)\nARGS $(B)",
        "INCLUDE\ndefine A\n\tcmake $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\nendef\na:\n\t$(call A)",
        "INCLUDE\nbuild: $(addprefix build-,$(ROCM_TARGET_ARCHS))",
        "INCLUDE\nexport\nGPUS = $(ROCM_TARGET_ARCHS)",
        "INCLUDE\nGPUS = $(ROCM_TARGET_ARCHS)\nexport GPUS",
        "INCLUDE\nDEB_CXXFLAGS_MAINT_APPEND = $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)",
    ]);
}

#[test]
fn the_closing_line_lists_the_parts_of_the_rules_that_were_not_checked() {
    for (rules, part) in [
        (
            "include debian/more.mk",
            "the makefile included at debian/rules:1",
        ),
        ("$(eval $(X))", "the $(eval ...) at debian/rules:1"),
        ("a\0:\0\n\0", "debian/rules, which is not UTF-8"),
        ("a:\r\tb\r", "debian/rules, which is not UTF-8 text with LF"),
    ] {
        lint(rules)
            .finds(&[])
            .says(&[&format!("did not check {part}")]);
    }
}

#[test]
fn the_last_line_says_if_nothing_upstream_was_seen_to_read_the_variables() {
    let rules = format!("{INCLUDE}{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)");
    let tree = tree("dh-sequence-rocm", "", &rules);
    // A checkout of the packaging alone has no upstream files to speak of.
    tree.run("lint")
        .finds(&[])
        .never_says("whether upstream reads");
    tree.write(
        "CMakeLists.txt",
        "add_custom_command(COMMAND hipcc ${CYCLES_HIP_BINARIES_ARCH})",
    );
    tree.run("lint")
        .finds(&[])
        .says(&["whether upstream reads"]);
    tree.write("CMakeLists.txt", "enable_language(HIP)");
    tree.run("lint")
        .finds(&[])
        .never_says("whether upstream reads");
}

#[test]
fn a_value_that_may_be_right_is_offered_the_override() {
    lint("ARGS -DCMAKE_HIP_ARCHITECTURES=OFF")
        .shows(&["unpinned-targets in debian/rocm-overrides"]);
}

#[test]
fn a_changelog_or_control_file_that_would_stop_the_build_gives_exit_status_2() {
    let sound = || {
        tree(
            "dh-sequence-rocm",
            "",
            &format!("{INCLUDE}{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)"),
        )
    };
    let misspelt = sound();
    misspelt
        .changelog("experimantal")
        .run("lint")
        .fails(2, &["nearest names are experimental"]);
    misspelt.run("lint --targets gfx900").is_silent();
    let with_mark = sound();
    with_mark
        .write("debian/control", "\u{feff}Source: foo\n")
        .run("lint")
        .fails(2, &["byte order mark"]);
}

#[test]
fn only_the_arguments_of_sed_and_grep_count_as_searched_for() {
    assert_fires(
        "hardcoded-targets",
        &[
            (
                2,
                "ARGS -DCMAKE_CXX_FLAGS=\"-Wno-unused --offload-arch=gfx900\"",
            ),
            (2, "ARGS -DSED=/bin/sed -DA=\"-O2 --offload-arch=gfx900\""),
            (
                2,
                "ARGS -DV=$(shell grep -c a b) -DA=\"-g --offload-arch=gfx900\"",
            ),
            (2, "ARGS -DV=`sed 1q b` -DGPU_TARGETS=gfx900"),
            (2, "ARGS -DSED=\"/bin/sed\" -DGPU_TARGETS=gfx900"),
            (2, "a:\n\tGREP='grep -a' cmake -DGPU_TARGETS=gfx900"),
            (2, "a:\n\t$(MAKE) -C tools/grep GPU_TARGETS=gfx900"),
            (2, "ARGS -DA=$$(grep -c '(' f) -DGPU_TARGETS=gfx900"),
            (2, "a:\n\tsh -c 'sed -i d f; cmake -DGPU_TARGETS=gfx900 .'"),
            (
                2,
                "a:\n\tif grep -q a b; then F='-g --offload-arch=gfx900' make; fi",
            ),
            (2, "a:\n\tsed d a.hip | hipcc --offload-arch=gfx900 -"),
        ],
    );
    assert_quiet(&[
        "a:\n\tgrep -q -- --offload-arch=gfx90a build.log",
        "a:\n\t@! /bin/egrep -e -DGPU_TARGETS=gfx90a build.log",
        "N = $(shell grep -c -- --offload-arch=gfx90a build.log)",
        "a:\n\tfind . | xargs sed -i 's|a|b|;s/ --offload-arch=gfx906 / /'",
        "a:\n\tgrep -q -- --offload-arch=native build.log",
        "a:\n\techo \"$$(grep -c -- --offload-arch=gfx90a build.log)\"",
        "a:\n\tsed -i 's/ -DGPU_TARGETS=all / /' build.sh",
    ]);
}

#[test]
fn a_call_with_variables_in_its_environment_has_an_unknown_list() {
    let package = deb(
        "Source: foo\nX-Rocm-Gpu-Architecture: gfx908",
        &[("a.so", library(&["gfx908"]))],
    );
    let lint = |command: &str| {
        tree("dh-sequence-rocm", "", &format!("a:\n\t{command}\n"))
            .write("a.deb", &package)
            .run("lint --allow hardcoded-targets --allow unchecked-shell-call . a.deb")
    };
    for command in [
        "ROCM_TARGET_LST=debian/list rocm-target-archs >targets",
        "b \"$(shell ROCM_TARGET_LST=$(CURDIR)/list rocm-target-archs)\"",
        "b $$(ROCM_TARGET_ARCH_FIXED='gfx908 gfx90a' rocm-target-archs)",
        "b $$(env ROCM_TARGET_ARCHS_DIR=debian rocm-target-archs)",
        "export ROCM_TARGET_LST=debian/list; rocm-target-archs >targets",
    ] {
        lint(command).finds(&[]).says(&["options in debian/rules"]);
    }
    // Here the variable gets the call's output, and is not in the call's environment.
    lint("GPUS=\"$(shell rocm-target-archs)\" make").finds(&["a.deb stale-targets"]);
}

#[test]
fn the_closing_line_gives_the_result_and_only_the_kinds_of_input_that_were_given() {
    let says = |rules: &str, line: &str| {
        assert_eq!(lint(rules).stderr, format!("rocm-target-archs: {line}\n"));
    };
    says(
        "INCLUDE\nARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        "no findings in 1 source tree, checked against sid's list; no built files were given",
    );
    says(
        "ARGS -DGPU_TARGETS=gfx900",
        "1 finding in 1 source tree, checked against sid's list; no built files were given",
    );
}

#[test]
fn the_closing_line_claims_no_pass_if_no_input_could_be_read() {
    tree("cmake", "", "")
        .run("lint absent")
        .fails(2, &[": nothing was checked; could not read 1 file\n"]);
}

#[test]
fn findings_that_the_addon_clears_give_one_remedy_that_works() {
    let usage = format!("{CONFIGURE} $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)\n");
    for (rules, field) in [
        (format!("{INCLUDE}{usage}"), "Build-Depends"),
        (format!("-{INCLUDE}{usage}"), "Build-Depends-Arch"),
        (format!("-{INCLUDE}{usage}\tdh_rocm\n"), "Build-Depends"),
    ] {
        let findings = tree("cmake", "", &rules).run("lint").stdout;
        let remedy = format!("; add dh-sequence-rocm to {field}\n");
        assert_eq!(findings.matches(&remedy).count(), 2, "{findings}");
        let control = format!("Source: foo\n{field}: dh-sequence-rocm\n\nPackage: foo\n");
        tree("cmake", "", &rules)
            .write("debian/control", control)
            .run("lint")
            .is_silent();
    }
}

#[test]
fn ubuntus_compiler_and_any_rocm_library_count_as_hip_build_dependencies() {
    tree("hipcc-rocm", "", "%:\n\tdh $@")
        .write("CMakeLists.txt", "enable_language(HIP)")
        .run("lint")
        .finds(&["debian/control:2 unpinned-targets"]);
    let lint = |depends: &str| {
        tree(&format!("dh-sequence-rocm, {depends}"), "", "%:\n\tdh $@")
            .write("CMakeLists.txt", "project(a CXX)")
            .run("lint")
    };
    lint("hipcc-rocm").finds(&["debian/rules:1 unused-target-list"]);
    // With a ROCm library, the source package may be a wrapper, which needs no list.
    lint("hipcc-rocm, libmiopen-dev").is_silent();
}

#[test]
fn filters_that_the_fragment_ignores_are_not_invalid() {
    lint(
        "INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = --only gfx942\nROCM_TARGET_ARCHS = gfx942\n\
         ARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
    )
    .finds(&["debian/rules:3 hardcoded-targets"]);
}
