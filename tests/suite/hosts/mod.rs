//! Runs against real SSH servers, each in namespaces of its own.

mod background;
mod bootstrap;
mod foreign;
mod login;
mod modules;
mod nodes;
mod scheduling;
mod stopping;
