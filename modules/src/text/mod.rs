//! Modules that edit a text file.

mod blockinfile;
mod document;
mod lineinfile;
mod replace;

pub(crate) use document::Document;

use crate::{Definition, choices};

pub const MODULES: &[Definition] = &[
    Definition::of::<blockinfile::Blockinfile>(),
    Definition::of::<lineinfile::Lineinfile>(),
    Definition::of::<replace::Replace>(),
];

choices! {
    pub enum State { Present = "present", Absent = "absent" }
}
