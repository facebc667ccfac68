//! What each release answered still holds. The utility alone is held to the queries.

use crate::support::replay::{needs_debhelper, replay};

fn is_for_this_build(question: &str) -> bool {
    let runs = |command: &&str| question.contains(&format!("rocm-target-archs {command} "));
    let is_query = !["lint", "inspect", "gpus", "rebuild"].iter().any(runs);
    (is_query || cfg!(feature = "checks")) && !needs_debhelper(question)
}

#[test]
fn what_0_1_0_answered_and_stored_still_holds() {
    assert!(replay("0.1.0", is_for_this_build) > 90);
}

#[test]
fn what_0_2_0_answered_and_stored_still_holds() {
    assert!(replay("0.2.0", is_for_this_build) > 90);
}

#[test]
fn what_0_3_0_answered_and_stored_still_holds() {
    assert!(replay("0.3.0", is_for_this_build) > 90);
}

#[test]
fn what_0_4_0_answered_and_stored_still_holds() {
    assert!(replay("0.4.0", is_for_this_build) > 90);
}
