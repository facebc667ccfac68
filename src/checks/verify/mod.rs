//! Works out the facts about built code: which targets the code serves, and which targets a
//! package's recorded options give today. lint, dh_rocm, gpus and rebuild share this module, so it
//! knows nothing of lint codes.

mod built_files;
mod code_targets;
mod connect;
mod coverage;
mod kernel_search;
mod links;
mod missing_targets;
mod package_set;
mod per_gpu;
mod record;
mod tensile;
mod tensile_files;
mod wrapper;

pub use built_files::BuiltFiles;
pub use code_targets::{CodeTargets, code_targets, common_targets};
pub use connect::{Scope, connect_loose, connect_packages};
pub use coverage::{Coverage, Fault, Gap, Requirement};
pub use missing_targets::MissingTargets;
pub use package_set::{PackageSet, is_toolchains_own};
pub use record::{
    NO_OPTIONS, has_filters, list_of_tree, narrowed_record, recorded, recorded_options,
    replaces_suites_list, replay, title_under,
};
pub use tensile::Flaw;
pub use tensile_files::{LAZY_CATALOG, is_table as is_tensile_table, read as read_tensile_table};
pub use wrapper::{OwnCode, absent_library, may_be_wrapper};
