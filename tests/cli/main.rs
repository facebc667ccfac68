//! The program as users run it. These tests need sh, make, patch, zip, dpkg-dev and the basic Unix
//! tools.

#[cfg(feature = "checks")]
mod checks;
mod compatibility;
mod filters;
mod formats;
mod fragment;
mod layout;
mod lists;
mod manual_tables;
mod native;
mod reduce;
mod suites;
#[path = "../support/mod.rs"]
pub mod support;
