//! Runs the commands that tests/fixtures/compatibility/record ran with the last release, and compares the
//! answers. A *question* is a shell command, and an *answer* is its standard output and exit status.

use std::collections::HashMap;

use serde_json::Value;

use super::sandbox::{Sandbox, repository};

/// The values of these JSON keys are prose, which may change.
const PROSE: [&str; 3] = ["message", "reason", "origin"];

/// True if `now` has everything that `then` had. An object may gain keys, and prose may differ.
fn is_compatible(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then.iter().all(|(key, then)| {
            now.get(key)
                .is_some_and(|now| PROSE.contains(&key.as_str()) || is_compatible(now, then))
        }),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len()
                && now
                    .iter()
                    .zip(then)
                    .all(|(now, then)| is_compatible(now, then))
        }
        _ => now == then,
    }
}

/// Returns each question in a file of recorded answers, with its answer. Comment lines are skipped.
fn read_answers(name: &str) -> Vec<(String, String)> {
    let text =
        std::fs::read_to_string(repository("tests/fixtures/compatibility").join(name)).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with("# "));
    let text = String::from_iter(lines.map(|line| format!("\n{line}")));
    let split = |entry: &str| {
        let (question, answer) = entry.split_once('\n').unwrap();
        (question.to_owned(), answer.to_owned())
    };
    text.split("\n$ ").skip(1).map(split).collect()
}

/// Asserts that the `wanted` questions get their recorded answers, and returns the number of those
/// questions. An answer in the file `changed` replaces the recorded answer.
pub fn replay(wanted: impl Fn(&str) -> bool) -> usize {
    let (record, tree) = (
        repository("tests/fixtures/compatibility/0.6.0"),
        Sandbox::new(),
    );
    let files = [
        record.join("stored/."),
        repository("tests/fixtures/samples"),
        repository("data/rocm-target-archs.mk"),
    ];
    let files = files.map(|path| format!("'{}'", path.display()));
    tree.sh(&format!("touch status && cp -R {} .", files.join(" ")))
        .is_silent();
    let dh_rocm = repository("data/dh_rocm");
    tree.sh(&format!("install '{}' bin", dh_rocm.display()))
        .is_silent();

    let changed: HashMap<String, String> = read_answers("changed").into_iter().collect();
    let mut answers = read_answers("0.6.0/answers");
    answers.retain(|(question, _)| wanted(question));
    for (question, recorded) in &answers {
        let answer = changed.get(question).unwrap_or(recorded);
        let (text, status) = answer.rsplit_once("status ").unwrap();
        let exports = "export DEB_BUILD_ARCH=amd64 DPKG_ADMINDIR=\"$PWD\"";
        let outcome = tree.sh(&format!("{exports}; {question}"));
        assert_eq!(outcome.status, status.trim().parse().ok(), "{outcome:#?}");
        match serde_json::from_str(text) {
            Ok(then) => assert!(is_compatible(&outcome.json(), &then), "{text}{outcome:#?}"),
            Err(_) => assert_eq!(outcome.stdout, text, "{question}"),
        }
    }
    answers.len()
}

/// True if a question runs dh_rocm, and so needs debhelper.
pub fn needs_debhelper(question: &str) -> bool {
    question.contains(" dh_rocm ")
}
