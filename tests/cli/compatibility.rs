//! Checks that the program still gives the answers of the last release. A build without the checks
//! replays only the queries.

use crate::support::replay::{needs_debhelper, replay};

fn is_for_this_build(question: &str) -> bool {
    let runs = |command: &&str| question.contains(&format!("rocm-target-archs {command} "));
    let is_query = !["lint", "inspect", "gpus", "rebuild"].iter().any(runs);
    (is_query || cfg!(feature = "checks")) && !needs_debhelper(question)
}

#[test]
fn what_the_last_release_answered_and_stored_still_holds() {
    assert!(replay(is_for_this_build) > 90);
}
