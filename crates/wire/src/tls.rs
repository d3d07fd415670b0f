//! One TLS set-up for every client and socket: the bundled roots, and the system's or those in `SSL_CERT_FILE`.

use std::sync::{Arc, LazyLock};

use rustls::{ClientConfig, RootCertStore};

static CONFIG: LazyLock<ClientConfig> = LazyLock::new(|| {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    let system = rustls_native_certs::load_native_certs();
    for error in &system.errors {
        tracing::warn!(%error, "some of the system's certificate roots could not be read");
    }
    roots.add_parsable_certificates(system.certs);
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is the one provider in this binary")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(ring)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
});

/// The roots are read once, at the first call.
pub fn config() -> ClientConfig {
    CONFIG.clone()
}
