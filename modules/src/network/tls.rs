//! Whom an HTTPS request trusts, and who it says it is. The files are the host's.

use std::sync::Arc;

use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

use crate::access::unless_failed;
use crate::{Context, Error, Result, parameters};

/// Where systems keep their trusted certificates.
const BUNDLES: &[&str] = &[
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

parameters! {
    /// How an HTTPS connection is secured.
    pub struct Tls {
        /// Whether to check the server's certificate.
        validate_certs: bool = true,
        /// A PEM file of the authorities to trust, in place of the host's own.
        ca_path: Option<String>,
        /// A PEM file with the client's certificate, and perhaps its key.
        client_cert: Option<String>,
        /// A PEM file with the client's key.
        client_key: Option<String>,
    }
}

impl Tls {
    pub fn config(&self, context: &Context<'_>) -> Result<TlsConfig> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is what the Kubernetes client links")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = if self.validate_certs { self.roots(context)? } else { Vec::new() };
        let builder = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider)
            .disable_verification(!self.validate_certs);
        Ok(builder.root_certs(RootCerts::new_with_certs(&roots)).client_cert(self.identity(context)?).build())
    }

    fn roots(&self, context: &Context<'_>) -> Result<Vec<Certificate<'static>>> {
        if let Some(path) = self.ca_path.clone().filter(|path| !path.is_empty()).or(context.variable("SSL_CERT_FILE")?)
        {
            return certificates(&path, context);
        }
        for path in BUNDLES {
            let found = unless_failed(certificates(path, context))?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Err(Error::failed(
            "the host has no trusted certificates; install its ca-certificates package or give `ca_path`",
        ))
    }

    fn identity(&self, context: &Context<'_>) -> Result<Option<ClientCert>> {
        let Some(path) = self.client_cert.as_deref().filter(|path| !path.is_empty()) else { return Ok(None) };
        let key_path = self.client_key.as_deref().filter(|path| !path.is_empty()).unwrap_or(path);
        let key = PrivateKey::from_pem(&context.read(&context.expand(key_path)?)?)
            .map_err(|_| Error::failed(format!("{key_path} holds no unencrypted PEM key")))?;
        Ok(Some(ClientCert::new_with_certs(&certificates(path, context)?, key)))
    }
}

fn certificates(path: &str, context: &Context<'_>) -> Result<Vec<Certificate<'static>>> {
    let pem = context.read(&context.expand(path)?)?;
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let found: Vec<_> = parse_pem(&pem).take_while(Result::is_ok).filter_map(certificate).collect();
    if found.is_empty() { Err(Error::failed(format!("{path} holds no PEM certificate"))) } else { Ok(found) }
}
