//! YAML 1.1 as playbooks use it, with a position on every node.

mod emit;
mod node;
mod parse;
mod scalar;

pub use emit::{Style, emit, float_text};
pub use node::{Entry, Kind, Node};
pub use parse::{Parsed, parse, parse_one};
pub use scalar::resolve_plain;
