//! The modules and hosts, against real programs.
#![allow(clippy::unwrap_used, clippy::panic)]

mod connections;
mod harness;
mod hosts;
mod shell;
mod sshd;
