//! The attachment sink that posts each file to one URL.

mod early_answer;

use super::sink::{Attachment, AttachmentSink, Delivery, DeliveryError};
use crate::error::Error;
use crate::failure::quote;
use early_answer::EarlyAnswers;
use filecell_util::{unblock, unix_time};
use hmac::{Hmac, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::io::Read;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;
use ureq::http::{Response, Uri};
use ureq::tls::{PemItem, RootCerts};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, RustlsConnector, TcpConnector};

const MAX_ANSWER_BYTES: u64 = 4096;
const MAX_REASON_BYTES: usize = 200;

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
    roots: RootCerts,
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
        Ok(Self {
            url,
            mac,
            timeout: Duration::from_secs(20),
            roots: RootCerts::WebPki,
        })
    }

    /// Trusts the certificates in this PEM text, such as a private CA's, in place of the Mozilla roots.
    pub fn ca(self, pem: &[u8]) -> Result<Self, Error> {
        let mut certificates = Vec::new();
        for item in ureq::tls::parse_pem(pem) {
            if let PemItem::Certificate(certificate) =
                item.map_err(|error| Error::setting("webhook ca", error))?
            {
                certificates.push(certificate);
            }
        }
        if certificates.is_empty() {
            return Err(Error::setting(
                "webhook ca",
                "it holds no certificate in PEM form",
            ));
        }
        Ok(Self {
            roots: RootCerts::new_with_certs(&certificates),
            ..self
        })
    }

    /// How long one delivery may take in all. Default: 20 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// An agent serves one delivery, so that `early` tells of that one alone.
    fn agent(&self, early: EarlyAnswers) -> ureq::Agent {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds in seconds with no cmake"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ureq::tls::TlsConfig::builder()
            .root_certs(self.roots.clone())
            .unversioned_rustls_crypto_provider(crypto)
            .build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(self.timeout))
            // A receiver that has stopped reading may have answered, and there must be time left to
            // look. The system takes a little more each time, so it is some waits before a write fails.
            .timeout_per_write(Some(self.timeout / 5))
            .user_agent("filecell")
            .build();
        let connector =
            ().chain(TcpConnector::default())
                .chain(early)
                .chain(RustlsConnector::default());
        ureq::Agent::with_parts(config, connector, DefaultResolver::default())
    }

    fn post(&self, file: &Attachment) -> Result<Delivery, DeliveryError> {
        let encoded = |text: &str| utf8_percent_encode(text, UNRESERVED).to_string();
        // The signature covers these values in this order; the digest stands for the body.
        let headers = [
            ("Filecell-Timestamp", unix_time().as_secs().to_string()),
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
        let early = EarlyAnswers::default();
        let mut request = self.agent(early.clone()).post(&self.url);
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let response = request
            .header("Filecell-Signature", format!("v1={signature}"))
            .send(&file.data[..])
            .map_err(transport_error)?;
        let status = response.status();
        if status.is_success() && !early.was_cut() {
            return Ok(Delivery::Delivered);
        }
        let mut answered = format!("the receiver answered {status}");
        if status.is_success() {
            return Err(DeliveryError::passing(
                answered + " before it had the whole file",
            ));
        }
        if let Some(reason) = reason(response) {
            answered += &format!(", and said: {reason}");
        }
        match status.as_u16() {
            408 | 429 | 500..600 => Err(DeliveryError::passing(answered)),
            _ => Err(DeliveryError::permanent(answered)),
        }
    }
}

/// The start of a refusal's text, in quotes. A page of HTML is a proxy's, and says no more than the status.
fn reason(response: Response<ureq::Body>) -> Option<String> {
    let is_text = response
        .body()
        .mime_type()
        .is_none_or(|kind| kind == "text/plain" || kind.ends_with("json"));
    let mut body = Vec::new();
    // What came before a broken connection is still worth having.
    let _ = response
        .into_body()
        .into_reader()
        .take(MAX_ANSWER_BYTES)
        .read_to_end(&mut body);
    let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    let fields = ["/error/message", "/message", "/detail", "/reason", "/error"];
    let text = String::from_utf8_lossy(&body);
    let text = fields
        .iter()
        .find_map(|field| json.pointer(field)?.as_str())
        .unwrap_or(&text)
        .trim();
    let end = text.floor_char_boundary(MAX_REASON_BYTES);
    let cut = if end < text.len() { "\u{2026}" } else { "" };
    // The text must not be able to end its own quotes.
    (is_text && !text.is_empty()).then(|| quote(&format!("{}{cut}", text[..end].replace('"', "'"))))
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
        _ => DeliveryError::permanent(
            "the receiver's certificate is not trusted, or it does not speak HTTP or TLS as it should",
        ),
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
