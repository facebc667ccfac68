//! `--add`, `--only`, `--exclude`, `--toolchain`, `--generic` and `--strict`.

use crate::support::sandbox::{Outcome, Sandbox, run};
use crate::support::{EXPERIMENTAL, SID};

fn filter(targets: &str, flags: &str) -> Outcome {
    run(&format!("--targets '{targets}' {flags}"))
}

#[test]
fn only_and_exclude_split_a_list_between_them() {
    let list = "gfx803 gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1151 gfx12-generic amdgcnspirv \
                sm_75 sm_90a sm_100";
    for (selector, picked) in [
        ("gfx90a,FIJI", "gfx803 gfx90a"),
        ("nvidia", "sm_75 sm_90a sm_100"),
        ("gcn", "gfx803"),
        ("cdna", "gfx908 gfx90a gfx942"),
        ("CDNA3", "gfx942"),
        ("rdna", "gfx1030 gfx1100 gfx1151 gfx12-generic"),
        ("rdna3", "gfx1100 gfx1151"),
        ("rdna3.5,hopper", "gfx1151 sm_90a"),
        ("gfx1030..", "gfx1030 gfx1100 gfx1151 gfx12-generic"),
        ("..gfx90a", "gfx803 gfx908 gfx90a"),
        ("sm_70..sm_90", "sm_75 sm_90a"),
        ("gfx1200,gfx1201", "gfx12-generic"),
        ("generic", "gfx12-generic"),
    ] {
        filter(list, &format!("--only {selector}")).prints(picked);
        let rest = list
            .split(' ')
            .filter(|target| !picked.split(' ').any(|p| p == *target));
        filter(list, &format!("--exclude {selector}")).prints(&rest.collect::<Vec<_>>().join(" "));
    }
}

#[test]
fn repeated_only_intersects() {
    filter("sm_70 sm_75 sm_80 sm_90", "--only sm_80.. --only sm_70..").prints("sm_80 sm_90");
}

#[test]
fn only_narrows_a_target_to_what_it_names() {
    filter("gfx11-generic", "--only gfx1100").gives(0, "gfx1100");
    filter("gfx908 gfx1100 gfx1151", "--only gfx11-generic").prints("gfx1100 gfx1151");
    filter("gfx90a", "--only gfx90a:xnack-").prints("gfx90a:xnack-");
    filter("gfx900:xnack- gfx9-generic", "--only gfx900").gives(0, "gfx900");
}

#[test]
fn the_members_that_are_kept_replace_their_generic_target() {
    for (flags, members) in [
        ("--exclude gfx1100,gfx1150..", "gfx1101 gfx1102 gfx1103"),
        ("--only rdna3.5", "gfx1150 gfx1151 gfx1152 gfx1153"),
        ("--only ..gfx1101", "gfx1100 gfx1101"),
    ] {
        filter("gfx11-generic", flags)
            .gives(0, members)
            .says(&[&format!("{flags} replaces gfx11-generic with {members}")]);
    }
    filter("gfx9-generic", "--exclude gfx906:xnack+")
        .gives(0, "gfx900 gfx902 gfx904 gfx906:xnack- gfx909 gfx90c");
    filter("gfx11-generic", "--exclude gfx1151 --strict").fails(1, &["--strict"]);
}

#[test]
fn excluding_a_gpu_loses_only_that_gpu_on_debians_list_and_on_ubuntus() {
    run("--dist stonking --exclude gfx1151").gives(
        0,
        "gfx908 gfx90a gfx942 gfx950 gfx1030 gfx10-3-generic gfx1100 gfx1101 gfx1102 gfx1103 \
         gfx1150 gfx1152 gfx1153 gfx1200 gfx1201",
    );
    for selector in ["gfx1151", "gfx1151,gfx11-generic", "gfx1151,generic"] {
        run(&format!("--dist experimental --exclude {selector}"))
            .prints(&EXPERIMENTAL.replace(" gfx1151", ""));
    }
    run("--dist stonking --exclude generic")
        .prints("gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1151 gfx1200 gfx1201");
    run("--dist sid --exclude generic --generic").prints(SID);
    run("--dist sid --exclude genric").fails(2, &["did you mean generic"]);
}

/// tests/chroots/ubuntu-list checks that sid's real hipcc accepts the resulting list.
#[test]
fn a_member_that_sids_compiler_refuses_is_built_only_on_request() {
    let old = "gfx1152 gfx1153";
    filter("gfx11-generic", "--only gfx1152..")
        .gives(0, old)
        .says(&["gfx1154 is not among the replacements", "--add gfx1154"]);
    for request in [
        "--add gfx1154",
        "--toolchain llvm-23",
        "--only gfx1152..,gfx1154",
    ] {
        filter("gfx11-generic", &format!("--only gfx1152.. {request}"))
            .gives(0, &format!("{old} gfx1154"));
    }
    filter("gfx12-5-generic", "--exclude gfx1250").gives(0, "gfx1251");
}

#[test]
fn the_order_of_selectors_does_not_matter() {
    for (first, second, result) in [
        ("--only gfx1101..", "--only gfx1102", "gfx1102"),
        ("--exclude gfx1100", "--only gfx1100,gfx1101", "gfx1101"),
        ("--only generic", "--only gfx1100", "gfx1100"),
    ] {
        filter("gfx11-generic", &format!("{first} {second}")).gives(0, result);
        filter("gfx11-generic", &format!("{second} {first}")).gives(0, result);
    }
    filter(
        "gfx12-generic gfx900",
        "--exclude gfx1200 --exclude gfx1201",
    )
    .prints("gfx900");
}

#[test]
fn a_misspelt_selector_is_refused() {
    filter("gfx900", "--exclude rnda3").fails(2, &["did you mean rdna3"]);
    for selector in "'' rdn gfx11 gfx12 .. gfx1100..gfx900 gfx900..sm_90 gfx11-generic.. \
                     amdgcnspirv.. gfx90a:xnack-.. native"
        .split(' ')
    {
        filter("gfx900", &format!("--exclude {selector}")).fails(2, &["--exclude"]);
    }
}

#[test]
fn when_nothing_is_left_each_target_has_its_reason() {
    filter("gfx1151", "--exclude gfx1151").fails(1, &["--exclude gfx1151 drops gfx1151"]);
    run("--dist sid --only rdna4").fails(1, &[&format!("--only rdna4 drops {SID}")]);
    run("--dist sid --only gfx942").fails(1, &["gfx942 is not in sid's list", "--add gfx942"]);
    filter("gfx900 gfx1100", "--only rdna --toolchain llvm-14")
        .fails(1, &["--only rdna drops gfx900", "gfx1100 (needs LLVM 15"]);
}

#[test]
fn a_toolchain_drops_what_it_cannot_build_and_says_so() {
    filter("gfx1030 gfx1100", "--toolchain llvm-14")
        .gives(0, "gfx1030")
        .says(&["gfx1100 (needs LLVM 15"]);
    filter("gfx940 gfx942", "--toolchain llvm-21")
        .gives(0, "gfx942")
        .says(&["LLVM 20 or earlier"]);
    filter("gfx1250:xnack+ gfx900", "--toolchain llvm-22")
        .gives(0, "gfx900")
        .says(&["LLVM 24"]);
    filter("sm_70 sm_75 gfx1201", "--toolchain cuda-13.0")
        .gives(0, "sm_75 gfx1201")
        .says(&["sm_70 (needs CUDA 12.9 or earlier"]);
    filter(
        "sm_90 sm_100 gfx1100 gfx900",
        "--toolchain cuda-12.4 --toolchain llvm-13",
    )
    .gives(0, "sm_90 gfx900");
    filter("sm_100f", "--toolchain cuda-12.10").prints("sm_100f");
    filter("gfx11-generic", "--toolchain llvm-19").says(&["-mcode-object-version=6"]);
    for name in ["llvm", "gcc-12", "llvm-17.0", "cuda-12", "llvm-9"] {
        filter("gfx900", &format!("--toolchain {name}")).fails(2, &["--toolchain"]);
    }
}

#[test]
fn strict_forbids_any_drop_or_narrowing() {
    filter("gfx900 gfx906", "--strict --only gcn").prints("gfx900 gfx906");
    filter("gfx900 gfx906", "--strict --exclude gfx906").fails(1, &["--strict", "gfx906"]);
    filter("gfx90a", "--strict --only gfx90a:xnack-")
        .fails(1, &["replaces gfx90a with gfx90a:xnack-"]);
}

#[test]
fn explain_gives_every_drop() {
    filter(
        "gfx803 gfx900 gfx11-generic",
        "--explain --only gcn,gfx1100 --exclude gfx803",
    )
    .gives(0, "gfx900 gfx1100")
    .says(&[
        "--exclude gfx803 drops gfx803",
        "replaces gfx11-generic with gfx1100",
    ]);
}

#[test]
fn cuda_12_dropped_fermi_and_kepler() {
    filter("sm_35,sm_70", "--toolchain cuda-12.2 --strict").fails(1, &["sm_35 (needs CUDA 11.8"]);
    filter("sm_20,sm_37,sm_70", "--only fermi,kepler").prints("sm_20 sm_37");
}

#[test]
fn added_targets_are_filtered_like_the_others() {
    filter("gfx900", "--add gfx1200,gfx900 --add gfx942").prints("gfx900 gfx1200 gfx942");
    filter("gfx900", "--exclude gfx942 --add gfx942").prints("gfx900");
    filter("gfx900", "--add gfx942 --explain").says(&["gfx942", "--add"]);
    filter("gfx90a", "--add gfx90a:xnack+").fails(2, &["--add", "cannot be built together"]);
}

#[test]
fn a_generic_target_stands_where_its_first_member_stood() {
    run("--dist sid --add gfx942,gfx1200 --generic").gives(
        0,
        "gfx803 gfx9-generic gfx906 gfx908 gfx90a gfx10-1-generic gfx10-3-generic gfx11-generic \
         gfx9-4-generic gfx12-generic",
    );
}

#[test]
fn a_generic_target_is_used_only_where_it_passes_whole() {
    for (list, flags, result) in [
        ("gfx1100 gfx908 gfx1101", "", "gfx11-generic gfx908"),
        ("gfx1100 gfx1101", "--exclude gfx1151", "gfx1100 gfx1101"),
        ("gfx1100 gfx1101", "--only gfx1100", "gfx1100"),
        ("gfx1100", "--toolchain llvm-17", "gfx1100"),
        ("gfx900:xnack- gfx902", "", "gfx900:xnack- gfx9-generic"),
    ] {
        filter(list, &format!("--generic {flags}")).gives(0, result);
    }
    filter("gfx1100", "--generic --explain").says(&["gfx1100", "gfx11-generic"]);
}

#[test]
fn fixed_targets_turn_add_and_generic_off() {
    Sandbox::new()
        .sh("ROCM_TARGET_ARCH_FIXED=gfx1100 rocm-target-archs --add gfx942 --generic")
        .prints("gfx1100");
}

#[test]
fn sm_100f_and_sm_100_cannot_be_in_one_list() {
    filter("sm_100,sm_100f", "").fails(2, &["nvcc refuses the pair"]);
}

#[test]
fn a_split_by_feature_takes_the_place_of_its_entry() {
    let pair = "gfx90a:xnack+ gfx90a:xnack-";
    run("--dist sid --only cdna --add gfx90a:xnack+,gfx90a:xnack-")
        .prints(&format!("gfx908 {pair}"));
    filter("gfx90a gfx1030", "--add gfx90a:xnack+ --add gfx90a:xnack-")
        .prints(&format!("{pair} gfx1030"));
    filter(pair, "--add gfx90a").prints("gfx90a");
    filter(pair, "--add gfx90a:xnack+").prints(pair);
    filter(
        "gfx9-generic",
        "--add gfx9-generic:xnack-,gfx9-generic:xnack+",
    )
    .prints("gfx9-generic:xnack- gfx9-generic:xnack+");
    for (half, other) in [("xnack+", "xnack-"), ("sramecc-", "sramecc+")] {
        filter("gfx90a", &format!("--add gfx90a:{half}"))
            .fails(2, &[&format!("add gfx90a:{other} too")]);
    }
}

#[test]
fn generic_keeps_a_processor_on_which_a_runtime_refuses_generic_code() {
    filter("gfx900 gfx906", "--generic").prints("gfx9-generic gfx906");
    filter("gfx1152", "--generic").prints("gfx11-generic gfx1152");
    filter("gfx900 gfx1100", "--generic").prints("gfx9-generic gfx11-generic");
}

#[test]
fn generic_may_be_for_some_processors() {
    let list = "gfx900 gfx1010 gfx1030 gfx1100";
    for flags in ["--generic=rdna1,rdna2", "--generic=rdna1 --generic=gfx1030"] {
        filter(list, flags).prints("gfx900 gfx10-1-generic gfx10-3-generic gfx1100");
    }
}

#[test]
fn an_added_target_is_built_or_the_command_stops() {
    for (flags, remedy) in [
        ("--only cdna", "--only cdna,gfx1200"),
        ("--exclude rdna4", "one by one"),
        ("--exclude gfx1100..", "one by one"),
    ] {
        run(&format!("--dist sid {flags} --add gfx1200"))
            .fails(2, &[remedy, "remove gfx1200 from --add"]);
    }
    run("--dist sid --only cdna,gfx1200 --add gfx1200").prints("gfx908 gfx90a gfx1200");
    run("--dist sid --only cdna --add gfx1200 --exclude gfx1200").prints("gfx908 gfx90a");
}

#[test]
fn an_unknown_name_is_refused_unless_the_list_comes_from_the_environment() {
    for flag in ["--exclude ", "--only gfx900,", "--generic="] {
        run(&format!("--dist sid {flag}gfx830")).fails(2, &["nearest names are gfx803"]);
    }
    filter("gfx900 gfx1400", "--exclude gfx1400").gives(0, "gfx900");
    Sandbox::new()
        .sh("ROCM_TARGET_ARCH_FIXED=gfx900 rocm-target-archs --exclude gfx1400")
        .gives(0, "gfx900");
}

#[test]
fn a_family_never_drops_a_gpu_whose_family_is_unknown() {
    let list = "gfx90a gfx1400 sm_90";
    filter(list, "--only cdna").fails(2, &["does not know the family of gfx1400"]);
    filter(list, "--only cdna,gfx1400").gives(0, "gfx90a gfx1400");
    filter(list, "--only cdna --exclude gfx1400").gives(0, "gfx90a");
    filter(list, "--only hopper").gives(0, "sm_90");
    filter("gfx90a gfx1250", "--only cdna").prints("gfx90a gfx1250");
}

#[test]
fn excluding_a_generic_target_leaves_its_listed_members() {
    let list = "gfx1100 gfx1151 gfx11-generic";
    filter(list, "--exclude gfx11-generic").prints("gfx1100 gfx1151");
    filter(list, "--exclude gfx11-generic,gfx1151").prints("gfx1100");
    filter(list, "--exclude gfx11-generic --generic").prints("gfx1100 gfx1151");
}

#[test]
fn excluding_one_state_of_a_feature_leaves_the_other() {
    filter("gfx906 gfx908", "--exclude gfx906:xnack+").prints("gfx906:xnack- gfx908");
    filter("gfx9-generic", "--exclude gfx9-generic:xnack-").prints("gfx9-generic:xnack+");
}

#[test]
fn a_new_gpu_has_the_family_of_its_series() {
    run("--targets gfx90a,gfx1202 --only cdna").gives(0, "gfx90a");
    run("--targets gfx90a,gfx1202 --only rdna4").gives(0, "gfx1202");
    run("--targets gfx1030,gfx1104 --exclude rdna3").gives(0, "gfx1030");
    // The known GPUs of gfx90x are of three families, and none of gfx140x is known.
    for gpu in ["gfx90d", "gfx1400"] {
        run(&format!("--targets gfx90a,{gpu} --only cdna")).fails(2, &["does not know the family"]);
    }
}

#[test]
fn added_targets_do_not_stand_in_for_a_users_list() {
    let tree = Sandbox::new();
    let ask = |list: &str, options: &str| {
        tree.write("my.lst", list).sh(&format!(
            "ROCM_TARGET_LST=my.lst rocm-target-archs {options}"
        ))
    };
    ask("gfx1031", "--only cdna --add gfx942").fails(1, &["--only cdna drops gfx1031"]);
    ask("gfx1031 gfx90a", "--only cdna --add gfx942").prints("gfx90a gfx942");
    ask("gfx1031", "--generic --add gfx942").prints("gfx10-3-generic gfx9-4-generic");
    run("--targets gfx1031 --only cdna --add gfx942").prints("gfx942");
}

#[test]
fn generic_is_refused_with_an_older_rocprim() {
    let tree = Sandbox::new();
    for field in [
        "Build-Depends: a, librocprim-dev (>= 6)",
        "Build-Depends-Arch: a | libhipcub-dev",
        "Build-Depends: librocthrust-dev [amd64]",
        "Build-Depends: librocprim-dev (<< 11)",
        "Build-Depends: librocprim-dev (>= 10) | libhipcub-dev",
        "Build-Depends: librocprim-dev (>= 10) [arm64], libhipcub-dev",
    ] {
        tree.changelog("sid")
            .write("debian/control", format!("Source: a\n{field}\n"));
        tree.run("--generic=rdna")
            .fails(2, &["--generic", "rocPRIM", "-dev (>= 10), or remove"]);
        tree.run("--targets gfx11-generic").prints("gfx11-generic");
        tree.sh("ROCM_TARGET_ARCH_FIXED=gfx1100 rocm-target-archs --generic")
            .prints("gfx1100");
    }
    for relations in [
        "librocblas-dev",
        "librocprim-dev (>= 10)",
        "librocprim-dev (>= 10) [amd64] <!nocheck>, libhipcub-dev [amd64] <!nocheck>",
        "libhipcub-dev (>= 10~) [amd64]",
        "librocprim-dev (>> 10.0-1), librocthrust-dev",
    ] {
        tree.write(
            "debian/control",
            format!("Source: a\nBuild-Depends: {relations}\n"),
        )
        .run("--only rdna3 --generic")
        .prints("gfx11-generic");
    }
    // Only --generic and --reduce read debian/control.
    tree.write("debian/control", "junk")
        .run("--only rdna2")
        .prints("gfx1030");
}
