//! Reaching an API server: credentials, the connection, requests and discovery.

mod access;
mod dial;
mod discovery;
mod fault;
mod link;
mod plugin;
mod profile;
mod request;
mod session;

pub use access::Access;
pub use discovery::Resource;
pub use fault::{Answer, Fault};
pub use profile::Profile;
pub use request::{Call, overlapped};
pub use session::Cluster;
