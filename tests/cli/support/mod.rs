//! What the tests share.

pub mod fixtures;
pub mod machine;
pub mod manual;
pub mod packaging;
pub mod sandbox;
