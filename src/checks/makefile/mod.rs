//! debian/rules into facts, each with its place in the untouched file. Nothing is run, and
//! nothing is judged here. docs/architecture.md says how it works.

mod branches;
mod collect;
mod expand;
mod facts;
mod flag;
mod fragment;
mod functions;
mod places;
mod programs;
mod run;
mod setting;
mod shell;
mod syntax;
mod text;
mod tool_call;
mod transcript;

pub use facts::{Rules, Unjudged};
pub use fragment::{CMAKE, CMAKE_FLAGS, FRAGMENT, INPUTS, OFFLOAD_FLAGS, OUTPUTS};
pub use places::{OFFLOAD_FLAG, is_bare_override};
pub use setting::{Setting, Sink, Unpinned};
pub use tool_call::{ListSettings, Parsed, Tool, ToolCall};
pub use transcript::{Step, StepKind};
