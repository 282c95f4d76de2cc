//! Lets a server present a self-signed CA certificate, if the user trusts that exact certificate.
//!
//! `openssl req -x509` marks a self-signed certificate as a CA. curl accepts such a certificate from a server, and the
//! client's manual promises the same, but rustls refuses it by design. No library closes the gap at a fair price:
//! `rustls-platform-verifier` uses rustls's verifier on Linux, and `native-tls` needs either the system's OpenSSL
//! headers or a build of OpenSSL from source. So this module adds that one exception to rustls's verifier, and leaves
//! all parsing, dates, names and signatures to rustls.

use std::sync::Arc;

use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        VerifierBuilderError, WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

/// Accepts what rustls accepts, and also a CA certificate that equals a trusted one byte for byte.
#[derive(Debug)]
pub(super) struct AllowTrustedSelfSigned {
    webpki: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl AllowTrustedSelfSigned {
    /// Fails if `trusted` holds no usable certificate.
    pub fn new(
        trusted: Vec<CertificateDer<'static>>,
        provider: Arc<CryptoProvider>,
    ) -> Result<Self, VerifierBuilderError> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let webpki = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
        Ok(Self { webpki, trusted })
    }
}

/// Whether rustls refused a server's certificate because the certificate is marked as a CA.
pub(super) fn is_ca_used_as_end_entity(error: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

impl ServerCertVerifier for AllowTrustedSelfSigned {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.webpki.verify_server_cert(end_entity, intermediates, name, ocsp, now) {
            // rustls checks the dates before the CA flag, and the name after it. So the name is still to be checked.
            Err(error) if is_ca_used_as_end_entity(&error) && self.trusted.contains(end_entity) => {
                verify_server_name(&ParsedCertificate::try_from(end_entity)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            result => result,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.webpki.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.webpki.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.webpki.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rustls::pki_types::pem::PemObject;

    use super::*;

    /// Made by `openssl req -x509` for the names `own.example` and `other.example`. Both are valid for 30 days.
    const OWN: &[u8] = include_bytes!("testdata/own.pem");
    const OTHER: &[u8] = include_bytes!("testdata/other.pem");
    /// A Unix time on the first of those days.
    const FIRST_DAY: u64 = 1_798_206_000;
    const DAY: u64 = 86_400;

    /// The result for a server that presents `OWN`.
    fn verify(trusted: &[u8], name: &str, time: u64) -> Result<ServerCertVerified, Error> {
        let [trusted, presented] = [trusted, OWN].map(|pem| CertificateDer::from_pem_slice(pem).unwrap());
        let verifier = AllowTrustedSelfSigned::new(vec![trusted], crate::tls::crypto_provider()).unwrap();
        let now = UnixTime::since_unix_epoch(Duration::from_secs(time));
        verifier.verify_server_cert(&presented, &[], &name.try_into().unwrap(), &[], now)
    }

    #[test]
    fn a_self_signed_certificate_is_accepted_only_if_trusted() {
        verify(OWN, "own.example", FIRST_DAY).unwrap();
        assert!(is_ca_used_as_end_entity(&verify(OTHER, "own.example", FIRST_DAY).unwrap_err()));
    }

    #[test]
    fn a_trusted_self_signed_certificate_must_have_the_right_name_and_dates() {
        for (name, time, reason) in [
            ("other.example", FIRST_DAY, "not valid for name"),
            ("own.example", FIRST_DAY - DAY, "not valid yet"),
            ("own.example", FIRST_DAY + 31 * DAY, "expired"),
        ] {
            let error = verify(OWN, name, time).unwrap_err();
            assert!(error.to_string().contains(reason), "{error}");
        }
    }
}
