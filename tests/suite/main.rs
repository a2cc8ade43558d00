//! Tests of the real binary, one file a feature. `tests/run` installs the programs that they need.

#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod cluster;
mod support;
