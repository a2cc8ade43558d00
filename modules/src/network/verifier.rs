//! Checks a server's certificate.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

/// rustls's own checks, except that a trusted authority's certificate may be the server's own, as OpenSSL allows.
/// That is what `openssl req -x509` makes.
#[derive(Debug)]
pub struct Verifier {
    /// `None` accepts any server.
    checks: Option<Arc<WebPkiServerVerifier>>,
    roots: Vec<CertificateDer<'static>>,
    schemes: Vec<SignatureScheme>,
}

impl Verifier {
    pub fn new(roots: Option<Vec<CertificateDer<'static>>>, provider: &Arc<CryptoProvider>) -> crate::Result<Self> {
        let checks = roots.as_ref().map(|roots| {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(roots.iter().cloned());
            WebPkiServerVerifier::builder_with_provider(store.into(), Arc::clone(provider)).build()
        });
        let checks = checks
            .transpose()
            .map_err(|cause| crate::Error::failed(format!("cannot use the trusted certificates: {cause}")))?;
        Ok(Self {
            checks,
            roots: roots.unwrap_or_default(),
            schemes: provider.signature_verification_algorithms.supported_schemes(),
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(checks) = &self.checks else { return Ok(ServerCertVerified::assertion()) };
        match checks.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The dates are checked before this is found, and the name after.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if format!("{cause:?}").contains("CaUsedAsEndEntity") =>
            {
                if !self.roots.iter().any(|root| root == certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
                    .map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(checks) = &self.checks else { return Ok(HandshakeSignatureValid::assertion()) };
        checks.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(checks) = &self.checks else { return Ok(HandshakeSignatureValid::assertion()) };
        checks.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.schemes.clone()
    }
}
