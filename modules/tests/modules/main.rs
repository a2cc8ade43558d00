//! The modules and hosts, against real programs.
#![allow(clippy::unwrap_used, clippy::panic)]

mod harness;
mod shell;
