//! Tests of the real binary, one file a feature. `tests/run` installs the programs that they need.

#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod check;
mod cluster;
mod compatibility;
mod differential;
mod docs;
mod failure;
mod fix;
mod hosts;
mod input;
mod installer;
mod journal;
mod python;
mod reference;
mod refusals;
mod reports;
mod resume;
mod resume_property;
mod secrets;
mod support;
