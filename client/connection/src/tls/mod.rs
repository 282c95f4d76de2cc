//! Opens TLS connections. The trusted certificates are the system's, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.

mod self_signed;

use std::{
    io,
    sync::{Arc, LazyLock},
};

use rustls::{CertificateError, ClientConfig, crypto::CryptoProvider, pki_types::ServerName};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};

use self::self_signed::{AllowTrustedSelfSigned, is_ca_used_as_end_entity};
use crate::error::Error;

/// Shared by all connections, so that the certificates are read from disk once.
static CONNECTOR: LazyLock<Result<TlsConnector, String>> = LazyLock::new(build_connector);

/// Runs the TLS handshake on `socket`. The certificate must be valid for `host`; `address` is for error messages.
pub(crate) async fn handshake(socket: TcpStream, host: &str, address: &str) -> Result<TlsStream<TcpStream>, Error> {
    let tls_error = |cause| Error::Tls { address: address.into(), cause };
    let name = ServerName::try_from(host.to_owned()).map_err(|error| tls_error(error.to_string()))?;
    let connector = CONNECTOR.as_ref().map_err(|cause| tls_error(cause.clone()))?;
    connector.connect(name, socket).await.map_err(|error| match error_message(&error) {
        Some(cause) => tls_error(cause),
        None => Error::Lost(error),
    })
}

/// Says why a handshake failed and what the user can do. Returns `None` if the socket failed, and not TLS.
fn error_message(error: &io::Error) -> Option<String> {
    Some(match error.get_ref()?.downcast_ref()? {
        cause if *cause == CertificateError::UnknownIssuer.into() || is_ca_used_as_end_entity(cause) => {
            "its certificate is from no trusted issuer; if it is your own, name the issuer's file in SSL_CERT_FILE"
                .into()
        }
        cause @ rustls::Error::InvalidMessage(_) => format!("{cause}; if the server has no TLS, use http://"),
        cause => cause.to_string(),
    })
}

fn build_connector() -> Result<TlsConnector, String> {
    let loaded = rustls_native_certs::load_native_certs();
    let provider = crypto_provider();
    let verifier = AllowTrustedSelfSigned::new(loaded.certs, Arc::clone(&provider)).map_err(|_| {
        let cause = loaded.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
        format!("no trusted certificate was found{cause}; install the system's, or name a PEM file in SSL_CERT_FILE")
    })?;
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is small and quick to build")]
fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
