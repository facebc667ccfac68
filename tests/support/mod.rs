//! The helpers that the tests share.

pub mod dh_rocm;
#[cfg(feature = "checks")]
pub mod fixtures;
pub mod machine;
pub mod manual;
pub mod packaging;
pub mod replay;
pub mod sandbox;

/// sid's list in tests/fixtures/lists. The tests read that directory, so that the shipped lists can change.
pub const SID: &str = "gfx803 gfx900 gfx906 gfx908 gfx90a gfx1010 gfx1030 gfx1100 gfx1101 gfx1102";
pub const EXPERIMENTAL: &str = "gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx1010 gfx1030 gfx1100 \
                                gfx1101 gfx1102 gfx1151 gfx1200 gfx1201";
pub const STONKING: &str = "gfx908 gfx90a gfx942 gfx950 gfx1030 gfx10-3-generic gfx1100 gfx1101 \
                            gfx11-generic gfx1151 gfx1200 gfx1201";
pub const RESOLUTE: &str = "gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1101 gfx1151 gfx1200 gfx1201";

/// The targets field of sid's librocsolver0.
pub const ROCSOLVER: &str = "gfx803 gfx9-generic gfx9-4-generic gfx908 gfx90a gfx10-1-generic \
                         gfx10-3-generic gfx11-generic gfx12-generic";
