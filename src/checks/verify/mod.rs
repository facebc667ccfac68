//! What built code serves, what a package may declare, and what its recorded options now give.
//! lint, dh_rocm, gpus and rebuild all ask here. These are facts, with no lint codes.

mod coverage;
mod held;
mod kernels;
mod links;
mod package_set;
mod per_gpu;
mod record;
mod sharing;
mod tensile;
mod wrapper;

pub use coverage::{Coverage, Fault, Gap, Requirement};
pub use held::{Held, held_by};
pub use kernels::has_lazy_catalog;
pub use package_set::{PackageSet, is_toolchains_own};
pub use record::{
    has_filters, list_of_tree, names_list, narrowed_record, recorded, recorded_options, replay,
    title_under,
};
pub use sharing::{connect_loose, connect_packages, install_together};
pub use tensile::{Flaw, is_table as is_tensile_table, read as read_tensile_table};
pub use wrapper::{OwnCode, absent_library, may_be_wrapper};
