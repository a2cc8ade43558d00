//! Tests of the real binary, one file a feature. `tests/run` installs the programs that they need.

#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod cluster;
mod differential;
mod failure;
mod installer;
mod journal;
mod refusals;
mod resume;
mod resume_property;
mod secrets;
mod support;
