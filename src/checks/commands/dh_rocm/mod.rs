//! What dh_rocm decides about the packages that a build has staged.

mod build_list;
mod exchange;
mod findings;
mod reply;
mod staging;

pub use exchange::Request;
pub use reply::reply;
