//! The tests that need debhelper. A plain `cargo test` leaves them out: run them with
//! `cargo test --test debhelper`.

mod fix_generated;
#[path = "../support/mod.rs"]
pub mod support;

use support::replay::{needs_debhelper, replay};

#[test]
fn what_dh_rocm_did_in_0_3_0_still_holds() {
    assert_eq!(replay("0.3.0", needs_debhelper), 4);
}
