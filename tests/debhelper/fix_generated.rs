//! Runs `lint --fix` on generated packaging, and compares what real make does before and after.

use fastrand::Rng;

use crate::support::SID;
use crate::support::sandbox::{Sandbox, repository};

const NEW_TARGET: &str = "gfx1201";

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Returns a value for the variable L, arguments for cmake, and a flag. The flag is true for a
/// usual pair, which --fix must convert. `spelt_out` later replaces the words in capitals with the
/// list.
fn list_and_use(rng: &mut Rng) -> ((String, String), bool) {
    let usual = [
        ("", "-DGPU_TARGETS=\"SEMICOLONS\""),
        ("SEMICOLONS", "-DGPU_TARGETS=\"$(L)\""),
        ("CONTINUED", "$(addprefix --offload-arch=,$(L))"),
        ("", "-DGPU_TARGETS=\"$(shell rocm-target-arch --sep ';')\""),
        (
            "$(shell rocm-target-arch)",
            "$(foreach a,$(L),--offload-arch=$(a))",
        ),
        (
            "$(shell rocm-target-archs --exclude gfx803 --format cmake)",
            "-DCMAKE_HIP_ARCHITECTURES=\"${L}\"",
        ),
        (
            "",
            "$(if $(NO),,--with-arch=$(shell rocm-target-arch --sep ,))",
        ),
    ];
    if rng.u8(..4) == 0 {
        let (list, arguments) = rng.choice(usual).unwrap();
        return ((list.to_owned(), arguments.to_owned()), true);
    }
    let list = pick(
        rng,
        &[
            "SPACES",
            "CONTINUED",
            "SEMICOLONS",
            "COMMAS",
            "OFFLOAD_FLAGS",
            "$(shell rocm-target-arch)",
            "$(shell rocm-target-arch --sep ';')",
            "$(shell rocm-target-arch --sep ,)",
            "$$(rocm-target-arch)",
            "`rocm-target-arch --sep ';'`",
            "$(shell rocm-target-archs --only rdna)",
        ],
    );
    // X stands for the list itself, or for the variable that contains the list.
    let value = pick(
        rng,
        &[
            // Wrapped.
            "$(sort X)",
            "$(subst $(space),$(comma),X)",
            "$(addprefix --offload-arch=,X)",
            "$(foreach a,X,-m$(a))",
            // Cut.
            "$(wordlist 1,3,X)",
            "$(filter-out gfx9%,X)",
            "$(subst ;gfx803,,X)",
            "$(shell echo 'X' | cut -c 1-20)",
            // Extended.
            "X;gfx1031",
            "X,$(D)",
            "X gfx1031",
            // Guarded.
            "$(if $(NO),gfx1030,X)",
            "$(if $(filter gfx90a,X),yes)",
            "$(or X,$(error no list))",
        ],
    );
    let value = if rng.u8(..3) == 0 { value } else { "X" };
    let word = pick(
        rng,
        &[
            "-DGPU_TARGETS=\"V\"",
            "-DGPU_TARGETS='V'",
            "\"-DGPU_TARGETS=V\"",
            "-DGPU_TARGETS=V",
            "--with-arch=V",
            "-DA=\"-DGPU_TARGETS='V' -O2\"",
            "$(if $(NO),-DGPU_TARGETS=V,-DB)",
            "$(if $(NO),--offload-arch=gfx1030,V)",
            "V",
            "; T=\"V\"; set -- $$T; cmake $$2",
            "; for a in V; do cmake $$a; done",
            "$$(echo A=\"V\" | cut -c 1-20)",
            "; case \"V\" in gfx803*) cmake old ;; esac",
        ],
    );
    let (variable, inner) = if rng.bool() {
        (list, "$(L)")
    } else {
        ("", list)
    };
    let arguments = word.replace('V', &value.replace('X', inner));
    ((variable.to_owned(), arguments), false)
}

/// Returns `rules` with these targets in place of each word in capitals.
fn spelt_out(rules: &str, targets: &[&str]) -> String {
    let flags = format!("--offload-arch={}", targets.join(" --offload-arch="));
    rules
        .replace("SPACES", &targets.join(" "))
        .replace(
            "CONTINUED",
            &targets.join(" ").replacen(' ', " \\\n    ", 2),
        )
        .replace("SEMICOLONS", &targets.join(";"))
        .replace("COMMAS", &targets.join(","))
        .replace("OFFLOAD_FLAGS", &flags)
}

/// Returns a debian/rules whose make target `all` passes the targets to `cmake`, and a flag that is
/// true if --fix must convert it.
fn rules(rng: &mut Rng) -> (String, bool) {
    let ((variable, flag), is_usual) = list_and_use(rng);
    let mut late = || {
        if is_usual {
            ""
        } else {
            pick(
                rng,
                &[
                    "",
                    "comma := ,\nspace := $(null) $(null)\n",
                    "D := $(lastword $(MAKEFILE_LIST))\n",
                    "export L\n",
                    "ROCM_TARGET_ARCH_FIXED = gfx90a gfx906\n",
                    "export ROCM_TARGET_LST = /dev/null\n",
                    "all: L += gfx942\n",
                    "",
                    "",
                    "",
                    "ifeq ($(L),)\n$(error no list)\nendif\n",
                    "clean: tidy\ntidy:\n\t@cmake $(F) $(L)\n",
                ],
            )
        }
    };
    let (first, last) = (late(), late());
    let noise = |rng: &mut Rng| {
        pick(
            rng,
            &[
                "",
                "\n",
                "# keep -DGPU_TARGETS=gfx900\n",
                "# keep \\\n this too\n",
                "export A = caf\u{e9}  \n",
                "ifdef B\nC := 1\nelse\nC := 2\nendif\n",
                "define D\nx\nendef\n",
            ],
        )
    };
    let mut text = format!(
        "{}{}",
        pick(rng, &["#!/usr/bin/make -f\n", "#!/usr/bin/make -f\n\n", ""]),
        noise(rng)
    );
    text += first;
    if !variable.is_empty() {
        text += &format!(
            "L{}{variable}\n",
            pick(rng, &[" = ", ":=", " ?= ", "\t:= "])
        );
    }
    text += noise(rng);
    let gap = pick(rng, &[" ", " \\\n\t\t", "  \\\n\t  "]);
    let (before, arguments) = match rng.u8(..4) {
        0 => (String::new(), flag),
        2 if !is_usual => (
            format!("F = {flag}\n"),
            pick(rng, &["-DC=\"$(F)\"", "$(firstword $(F))", "$(F:-D%=%)"]).into(),
        ),
        1 => (format!("F = -DA=1\nF +={gap}{flag}\n"), "$(F)".into()),
        _ => (
            format!(
                "ifndef {}\nF = {flag}\nendif\n",
                pick(rng, &["NO_HIP", "OTHER"])
            ),
            "$(F)".into(),
        ),
    };
    text += &format!(
        "{before}{last}{}all:\n\t@cmake{gap}{arguments}{}\n\nclean:\n\t@cmake cleaned\n\n%.x:\n\tdh $@{}",
        noise(rng),
        pick(rng, &["", " -DZ=1", " \\\n\t\t-DZ=1"]),
        pick(rng, &["\n", ""])
    );
    (text, is_usual)
}

fn control(rng: &mut Rng) -> String {
    let mut names = vec![
        "cmake (>= 3)",
        "hipcc",
        "libc-dev [!amd64] | b",
        "pkg-rocm-tools (>= 0.9)",
    ];
    if rng.bool() {
        rng.shuffle(&mut names);
    }
    let mut depends = pick(rng, &[" ", "\n ", ""]).to_owned();
    for (index, name) in names.iter().enumerate() {
        if index > 0 {
            depends += pick(
                rng,
                &[
                    ", ",
                    ",",
                    ",\n ",
                    "\n , ",
                    ",\n# keep this\n\t",
                    " ,\n        ",
                ],
            );
        }
        depends += name;
    }
    let text = format!(
        "{}Source: foo\nBuild-Depends:{depends}{}\n{}\nPackage: foo\n{}Description: a\n .\n b{}",
        pick(rng, &["", "# keep\n"]),
        pick(rng, &["", ",", " "]),
        pick(rng, &["", "Homepage: x\n", "\n"]),
        pick(
            rng,
            &["", "XB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}\n"]
        ),
        pick(rng, &["\n", ""]),
    );
    if rng.u8(..4) == 0 {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

/// The arguments of each call of cmake, and the exit status of make.
type Commands = (Vec<Vec<String>>, Option<i32>);

/// Returns what `command` does with these rules, when the make fragment is in `directory`. The
/// result hides only what --fix may change: the three CMake variables count as one, and the order
/// within a whole list does not count.
fn commands(tree: &Sandbox, rules: &str, directory: &str, command: &str) -> Commands {
    let rules = rules.replace("/usr/share/rocm-target-archs", directory);
    let outcome = tree.write("Makefile", rules.replace('\r', "")).sh(command);
    let commands = outcome.stdout.lines().map(|line| {
        let line = line
            .replace("AMDGPU_TARGETS", "GPU_TARGETS")
            .replace("CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS");
        let mut words = Vec::from_iter(line.split('|').map(in_one_order));
        words.dedup_by(|a, b| a == b && a.starts_with("-DGPU_TARGETS"));
        for flags in words.chunk_by_mut(|a, b| [a, b].iter().all(|it| it.starts_with("--offload")))
        {
            flags.sort();
        }
        words
    });
    (commands.collect(), outcome.status)
}

/// Sorts the targets in `word` if it has the whole list, and keeps the text between the targets.
fn in_one_order(word: &str) -> String {
    let is_between = |c: char| !c.is_ascii_alphanumeric();
    let mut targets = Vec::from_iter(word.split(is_between).filter(|it| it.starts_with("gfx")));
    if !SID.split(' ').all(|target| targets.contains(&target)) {
        return word.to_owned();
    }
    targets.sort_unstable();
    let rest = targets
        .iter()
        .fold(word.to_owned(), |rest, target| rest.replacen(target, "", 1));
    format!(
        "{} {targets:?}",
        Vec::from_iter(rest.split_whitespace()).join(" ")
    )
}

#[test]
fn a_tree_is_either_unchanged_or_builds_and_cleans_as_before() {
    let tree = Sandbox::new();
    tree.changelog("sid")
        .program("cmake", "printf '%s|' \"$@\"; echo")
        .program(
            "rocm-target-arch",
            "ROCM_TARGET_LST= rocm-target-archs \"$@\"",
        );
    tree.write("longer/sid", format!("{SID} {NEW_TARGET}"));
    let data = repository("data").display().to_string();
    let mut unusual_conversions = 0;
    for seed in 0..800 {
        let rng = &mut Rng::with_seed(seed);
        let ((template, is_usual), control) = (rules(rng), control(rng));
        let mut targets = Vec::from_iter(SID.split(' '));
        rng.shuffle(&mut targets);
        let line_end = pick(rng, &["\n", "\n", "\n", "\r\n"]);
        let rules = spelt_out(&template, &targets).replace('\n', line_end);
        tree.write("debian/rules", &rules)
            .write("debian/control", &control);

        let outcome = tree.run("lint --fix");
        let (new_rules, new_control) = (tree.read("debian/rules"), tree.read("debian/control"));
        let context =
            format!("seed {seed}\n{rules}\n{new_rules}\n{control}\n{new_control}\n{outcome:#?}");
        if is_usual {
            assert_eq!(
                (outcome.status, &*outcome.stdout),
                (Some(0), ""),
                "{context}"
            );
            assert!(new_control.contains("dh-sequence-rocm"), "{context}");
        } else if new_rules == rules {
            assert_eq!(new_control, control, "{context}");
            continue;
        } else {
            unusual_conversions += 1;
        }
        // Without the conversion, a maintainer would have added the new GPU to each hardcoded list.
        targets.push(NEW_TARGET);
        let by_hand = spelt_out(&template, &targets);
        for (old, directory, command) in [
            (&rules, &*data, "make all"),
            (&rules, "/absent", "make clean"),
            (&by_hand, &data, "ROCM_TARGET_ARCHS_DIR=longer make all"),
        ] {
            let before = commands(&tree, old, directory, command);
            assert_eq!(
                commands(&tree, &new_rules, directory, command),
                before,
                "{command}: {context}"
            );
        }
        assert_eq!(tree.run("lint --diff").stdout, "", "{context}");
        for (old, new) in [(&rules, &new_rules), (&control, &new_control)] {
            for kept in ["# keep", "libc-dev [!amd64] | b"] {
                assert_eq!(
                    old.matches(kept).count(),
                    new.matches(kept).count(),
                    "{context}"
                );
            }
            let is_crlf = |text: &str| text.matches("\r\n").count() == text.matches('\n').count();
            assert_eq!(is_crlf(old), is_crlf(new), "{context}");
        }
    }
    assert!(unusual_conversions > 15, "{unusual_conversions}");
}
