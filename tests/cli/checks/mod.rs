//! Tests of lint, inspect, gpus and rebuild, and of the subcommand that dh_rocm calls.

mod containers;
mod damage;
mod declared;
mod dh_rocm_lists;
mod fix;
mod fix_reasons;
mod flavours;
mod gpus;
mod gpus_verdicts;
mod hip_runtime;
mod inspect;
mod kernel_directory;
mod lint_built;
mod lint_index;
mod lint_lists;
mod lint_per_gpu;
mod lint_source;
mod manual;
mod own_field;
mod random_archives;
mod rebuild;
mod tensile;
mod wrappers;
