//! What the last release answered, and what users stored with it, as tests/fixtures/compatibility/record has
//! written it down.

use std::collections::HashMap;

use serde_json::Value;

use super::sandbox::{Sandbox, repository};

/// These keys hold prose, which may change.
const PROSE: [&str; 3] = ["message", "reason", "origin"];

/// JSON objects may gain keys.
fn still_says(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then.iter().all(|(key, then)| {
            now.get(key)
                .is_some_and(|now| PROSE.contains(&key.as_str()) || still_says(now, then))
        }),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len()
                && now
                    .iter()
                    .zip(then)
                    .all(|(now, then)| still_says(now, then))
        }
        _ => now == then,
    }
}

/// Each question of a file in the record's format, with its answer. Comments give reasons.
fn exchanges(name: &str) -> Vec<(String, String)> {
    let text =
        std::fs::read_to_string(repository("tests/fixtures/compatibility").join(name)).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with("# "));
    let text = String::from_iter(lines.map(|line| format!("\n{line}")));
    let split = |exchange: &str| {
        let (question, answer) = exchange.split_once('\n').unwrap();
        (question.to_owned(), answer.to_owned())
    };
    text.split("\n$ ").skip(1).map(split).collect()
}

/// Asks again those questions of the last release that are `wanted`, and returns their number.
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

    let changed: HashMap<String, String> = exchanges("changed").into_iter().collect();
    let mut exchanges = exchanges("0.6.0/answers");
    exchanges.retain(|(question, _)| wanted(question));
    for (question, recorded) in &exchanges {
        let answer = changed.get(question).unwrap_or(recorded);
        let (text, status) = answer.rsplit_once("status ").unwrap();
        let exports = "export DEB_BUILD_ARCH=amd64 DPKG_ADMINDIR=\"$PWD\"";
        let outcome = tree.sh(&format!("{exports}; {question}"));
        assert_eq!(outcome.status, status.trim().parse().ok(), "{outcome:#?}");
        match serde_json::from_str(text) {
            Ok(then) => assert!(still_says(&outcome.json(), &then), "{text}{outcome:#?}"),
            Err(_) => assert_eq!(outcome.stdout, text, "{question}"),
        }
    }
    exchanges.len()
}

/// Whether a question runs dh_rocm, and so needs debhelper.
pub fn needs_debhelper(question: &str) -> bool {
    question.contains(" dh_rocm ")
}
