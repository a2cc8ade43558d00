//! Modules that make requests from the host, or wait for it.

mod address;
mod body;
mod client;
mod credentials;
mod encryption;
mod get_url;
mod sockets;
mod tls;
mod transport;
mod uri;
mod verifier;
mod wait_for;
mod wait_for_connection;

pub(crate) use get_url::download_to;
pub(crate) use wait_for_connection::until_reachable;

use crate::Definition;

pub const MODULES: &[Definition] = &[
    Definition::of::<get_url::GetUrl>(),
    Definition::of::<uri::Uri>(),
    Definition::of::<wait_for::WaitFor>(),
    Definition::of::<wait_for_connection::WaitForConnection>(),
];

/// What `uri` and `get_url` both lack.
const UNSUPPORTED: &[&str] =
    &["attributes", "attr", "selevel", "serole", "setype", "seuser", "ciphers", "use_gssapi", "unix_socket"];
