//! The attachment sink that posts each file to one URL.

use super::sink::{Attachment, AttachmentSink, Delivery, DeliveryError};
use crate::error::Error;
use crate::util::unblock;
use hmac::{Hmac, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use ureq::http::Uri;

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Posts each attachment's bytes to a URL, signed. Redirects are not followed, and only a 2xx
/// answer counts as delivered.
#[derive(Clone)]
pub struct Webhook {
    url: Uri,
    mac: Hmac<sha2::Sha256>,
    timeout: Duration,
    agent: ureq::Agent,
}

impl Webhook {
    /// `secret` is the key of the HMAC-SHA256 in the `Filecell-Signature` header.
    pub fn new(url: &str, secret: &[u8]) -> Result<Self, Error> {
        let is_web =
            |url: &Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some();
        let url = url
            .parse()
            .ok()
            .filter(is_web)
            .ok_or_else(|| Error::setting("webhook url", "it is not an http or https URL"))?;
        let mac = Hmac::new_from_slice(secret)
            .ok()
            .filter(|_| !secret.is_empty());
        let mac = mac.ok_or_else(|| Error::setting("webhook secret", "it is empty"))?;
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds in seconds with no cmake"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ureq::tls::TlsConfig::builder()
            .unversioned_rustls_crypto_provider(crypto)
            .build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false);
        Ok(Self {
            url,
            mac,
            timeout: Duration::from_secs(20),
            agent: config.user_agent("filecell").build().into(),
        })
    }

    /// How long one delivery may take in all. Default: 20 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn post(&self, file: &Attachment) -> Result<Delivery, DeliveryError> {
        let encoded = |text: &str| utf8_percent_encode(text, UNRESERVED).to_string();
        let now = SystemTime::now()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        // The signature covers these values in this order; the digest stands for the body.
        let headers = [
            ("Filecell-Timestamp", now.as_secs().to_string()),
            ("Idempotency-Key", file.idempotency_key.clone()),
            ("Filecell-Workspace", encoded(&file.workspace)),
            ("Filecell-Caller", encoded(&file.caller)),
            (
                "Filecell-Target",
                encoded(file.target.as_deref().unwrap_or_default()),
            ),
            ("Filecell-Name", encoded(&file.name)),
            ("Content-Type", file.media_type.clone()),
            ("Filecell-Sha256", file.sha256.clone()),
        ];
        let signed = headers
            .each_ref()
            .map(|(_, value)| value.as_str())
            .join("\n");
        let signature = hex::encode(
            self.mac
                .clone()
                .chain_update(signed)
                .finalize()
                .into_bytes(),
        );
        let mut request = self
            .agent
            .post(&self.url)
            .config()
            .timeout_global(Some(self.timeout))
            .build();
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let status = request
            .header("Filecell-Signature", format!("v1={signature}"))
            .send(&file.data[..])
            .map_err(transport_error)?
            .status();
        let answered = format!("the receiver answered {status}");
        match status.as_u16() {
            200..300 => Ok(Delivery::Delivered),
            429 | 500..600 => Err(DeliveryError::passing(answered)),
            _ => Err(DeliveryError::permanent(answered)),
        }
    }
}

/// The cause may hold the URL, so only the operator gets it.
fn transport_error(error: ureq::Error) -> DeliveryError {
    tracing::warn!("the webhook failed: {error}");
    match error {
        ureq::Error::Timeout(_) => DeliveryError::passing("the receiver did not answer in time"),
        ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::InvalidData => {
            DeliveryError::passing("the receiver could not be reached")
        }
        ureq::Error::ConnectionFailed | ureq::Error::HostNotFound => {
            DeliveryError::passing("the receiver could not be reached")
        }
        _ => DeliveryError::permanent("the receiver does not speak HTTP or TLS as it should"),
    }
}

impl AttachmentSink for Webhook {
    fn deliver(
        &self,
        file: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
        let webhook = self.clone();
        Box::pin(unblock(move || webhook.post(&file)))
    }
}
