//! The findings on a source tree.

mod fields;
mod literal_list;
mod packaging;
mod settings;
mod tree;
mod upstream;

pub use literal_list::{GENERIC_CAUTION, TreeLists, fix_command, is_whole_list};
pub use packaging::{check, unjudged_export};
pub use tree::{CONTROL, RULES, Tree, tree_of};
