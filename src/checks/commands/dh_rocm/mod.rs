//! dh_rocm's decisions about the binary packages that a build has staged. Start at `reply`.

mod build_list;
mod exchange;
mod findings;
mod packaging;
mod reply;
mod role;
mod settings;
mod staging;
mod targets;

pub use exchange::Request;
pub use reply::reply;
