//! TLS, trusting what the system trusts, or what `SSL_CERT_FILE` and `SSL_CERT_DIR` name.

use std::{
    io,
    sync::{Arc, LazyLock},
};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};

use crate::Error;

static CONNECTOR: LazyLock<Result<TlsConnector, String>> = LazyLock::new(connector);

pub(crate) async fn secure(socket: TcpStream, host: &str, address: &str) -> Result<TlsStream<TcpStream>, Error> {
    let failure = |cause| Error::Tls { address: address.into(), cause };
    let name = ServerName::try_from(host.to_owned()).map_err(|error| failure(error.to_string()))?;
    let connector = CONNECTOR.as_ref().map_err(|cause| failure(cause.clone()))?;
    connector.connect(name, socket).await.map_err(|error| explain(&error).map_or(Error::Lost(error), failure))
}

fn explain(error: &io::Error) -> Option<String> {
    Some(match error.get_ref()?.downcast_ref()? {
        fault if *fault == CertificateError::UnknownIssuer.into() || is_authority(fault) => {
            "its certificate is from no trusted issuer; if it is your own, name the issuer's file in SSL_CERT_FILE"
                .into()
        }
        fault @ rustls::Error::InvalidMessage(_) => format!("{fault}; if the server has no TLS, use http://"),
        fault => fault.to_string(),
    })
}

fn connector() -> Result<TlsConnector, String> {
    let found = rustls_native_certs::load_native_certs();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs.iter().cloned());
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is small and quick to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let usual =
        WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build().map_err(|_| {
            let cause = found.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
            format!(
                "no trusted certificate was found{cause}; install the system's, or name a PEM file in SSL_CERT_FILE"
            )
        })?;
    let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let verifier = Arc::new(Verifier { usual, trusted: found.certs });
    let config = config.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(verifier);
    Ok(Arc::new(config.with_no_client_auth()).into())
}

/// The usual checks, but a server may also show one of the trusted certificates itself. `openssl req -x509` marks a
/// self-signed certificate as an authority, which curl accepts from a server and webpki does not.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

/// webpki reports this only of a certificate whose dates it has found good.
fn is_authority(fault: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = fault else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.usual.verify_server_cert(shown, chain, name, ocsp, now) {
            Err(fault) if is_authority(&fault) && self.trusted.iter().any(|trusted| **trusted == **shown) => {
                verify_server_name(&ParsedCertificate::try_from(shown)?, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
