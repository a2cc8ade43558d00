//! Whom an HTTPS request trusts, and who it says it is. The files are the host's.

use std::sync::Arc;

use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};

use super::verifier::Verifier;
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
    pub fn config(&self, context: &Context<'_>) -> Result<Arc<ClientConfig>> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is what the Kubernetes client links")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = self.validate_certs.then(|| self.roots(context)).transpose()?;
        let verifier = Arc::new(Verifier::new(roots, &provider)?);
        let identity = self.identity(&provider, context)?;
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder
            .map_err(|cause| Error::failed(cause.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(verifier);
        Ok(Arc::new(match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        }))
    }

    fn roots(&self, context: &Context<'_>) -> Result<Vec<CertificateDer<'static>>> {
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

    fn identity(&self, provider: &CryptoProvider, context: &Context<'_>) -> Result<Option<CertifiedKey>> {
        let Some(path) = self.client_cert.as_deref().filter(|path| !path.is_empty()) else { return Ok(None) };
        let key_path = self.client_key.as_deref().filter(|path| !path.is_empty()).unwrap_or(path);
        let key = PrivateKeyDer::from_pem_slice(&context.read(&context.expand(key_path)?)?).ok();
        let key = key.and_then(|key| provider.key_provider.load_private_key(key).ok());
        let key = key.ok_or_else(|| Error::failed(format!("{key_path} holds no usable, unencrypted PEM key")))?;
        Ok(Some(CertifiedKey::new(certificates(path, context)?, key)))
    }
}

fn certificates(path: &str, context: &Context<'_>) -> Result<Vec<CertificateDer<'static>>> {
    let pem = context.read(&context.expand(path)?)?;
    let found: Vec<_> = CertificateDer::pem_slice_iter(&pem).map_while(Result::ok).collect();
    if found.is_empty() { Err(Error::failed(format!("{path} holds no PEM certificate"))) } else { Ok(found) }
}
