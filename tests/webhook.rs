//! A webhook's receiver with a private CA, and one that refuses before it has the file.

use crate::support::{Scratch, assert_has, host_builder};
use filecell::{ToolError, Webhook};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

/// More than a socket's buffers hold.
const LARGE: usize = 20 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    ReadsAll,
    /// Answers after the headers, and closes the connection.
    Closes,
    /// Answers after the headers, and then neither reads nor closes.
    Stalls,
}

/// A CA's certificate in PEM, and a server's settings with a certificate from it.
fn private_ca() -> (String, Arc<rustls::ServerConfig>) {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters
        .distinguished_name
        .push(rcgen::DnType::CommonName, "Test CA");
    let ca = CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".into()])
        .unwrap()
        .signed_by(&key, &ca)
        .unwrap();
    #[allow(deprecated, reason = "it is the provider that the webhook uses")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let private = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der());
    let server = rustls::ServerConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], private.into())
        .unwrap();
    (ca.pem(), server.into())
}

fn answer(mut stream: impl Read + Write, manner: Manner, response: &str) -> std::io::Result<()> {
    let (mut reader, mut length) = (BufReader::new(&mut stream), 0);
    for line in reader.by_ref().lines() {
        match line?.to_lowercase().as_str() {
            "" => break,
            header => {
                length += header
                    .strip_prefix("content-length: ")
                    .map_or(0, |bytes| bytes.parse().unwrap())
            }
        }
    }
    if manner == Manner::ReadsAll {
        std::io::copy(&mut reader.take(length), &mut std::io::sink())?;
    }
    stream.write_all(response.as_bytes())?;
    if manner == Manner::Stalls {
        std::thread::sleep(Duration::from_secs(20));
    }
    Ok(())
}

/// Gives its URL.
fn receiver(
    tls: Option<Arc<rustls::ServerConfig>>,
    manner: Manner,
    status: u16,
    kind: &str,
    body: &str,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "http{}://{}/",
        if tls.is_some() { "s" } else { "" },
        listener.local_addr().unwrap()
    );
    let response = format!(
        "HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    std::thread::spawn(move || {
        let (stream, _) = listener.accept()?;
        // Otherwise closing could discard an answer that is still waiting to be sent.
        stream.set_nodelay(true)?;
        match tls {
            Some(tls) => answer(
                rustls::StreamOwned::new(rustls::ServerConnection::new(tls).unwrap(), stream),
                manner,
                &response,
            ),
            None => answer(stream, manner, &response),
        }
    });
    url
}

async fn attach(webhook: Webhook, bytes: usize) -> Result<(), ToolError> {
    let scratch = Scratch::new();
    scratch.write("a", vec![b'x'; bytes]);
    let workspace = scratch.open(host_builder().attachment_sink(webhook)).await;
    workspace
        .call("test", "attach_file", json!({ "path": "a" }))
        .await
        .map(drop)
}

#[test]
fn a_private_ca_is_trusted_once_it_is_configured() {
    let (scratch, (ca, tls)) = (Scratch::new(), private_ca());
    scratch.write("a", "bill");
    scratch.beside("ca.pem", ca);
    scratch.beside("secret", "key");
    for (line, code, said) in [
        ("ca = 'ca.pem'", 0, "delivered"),
        ("", 1, "certificate is not trusted"),
        ("ca = 'secret'", 2, "no certificate"),
    ] {
        let url = receiver(Some(tls.clone()), Manner::ReadsAll, 200, "text/plain", "");
        let config = scratch.beside(
            "c.toml",
            format!("[webhook]\nurl = '{url}'\nsecret = {{ file = 'secret' }}\n{line}"),
        );
        let ran = scratch
            .run(&["call", "attach_file", "path=a", "--config", &config])
            .exits(code);
        assert_has(ran.out + &ran.err, &[said]);
    }
}

#[tokio::test]
async fn a_refusals_reason_reaches_the_model_as_quoted_text() {
    for (status, kind, body, retryable, said) in [
        (
            422,
            "text/plain",
            "No \"bill\"\n42\n",
            false,
            "and said: \"No 'bill'\\n42\". Nothing",
        ),
        (
            403,
            "application/json",
            r#"{"error":{"message":"closed"}}"#,
            false,
            "and said: \"closed\".",
        ),
        (
            400,
            "text/plain",
            &"x".repeat(9000),
            false,
            &format!("\"{}\u{2026}\"", "x".repeat(200)),
        ),
        (
            408,
            "text/html",
            "<h1>Slow</h1>",
            true,
            "408 Request Timeout. Nothing",
        ),
    ] {
        let url = receiver(None, Manner::ReadsAll, status, kind, body);
        let error = attach(Webhook::new(&url, b"key").unwrap(), 4)
            .await
            .unwrap_err();
        assert_has(&error.message, &[said]);
        assert_eq!(error.retryable, retryable);
    }
}

#[tokio::test]
async fn an_answer_before_the_body_is_heard() {
    let (ca, tls) = private_ca();
    for (tls, manner, status, retryable, said) in [
        (None, Manner::Closes, 413, false, "and said: \"no\""),
        (Some(tls), Manner::Closes, 401, false, "and said: \"no\""),
        (None, Manner::Stalls, 413, false, "413"),
        (
            None,
            Manner::Closes,
            200,
            true,
            "before it had the whole file",
        ),
    ] {
        let url = receiver(tls, manner, status, "text/plain", "no");
        let time = Duration::from_secs(if manner == Manner::Stalls { 3 } else { 20 });
        let webhook = Webhook::new(&url, b"key")
            .unwrap()
            .ca(ca.as_bytes())
            .unwrap()
            .timeout(time);
        let error = attach(webhook, LARGE).await.unwrap_err();
        assert_has(&error.message, &[said]);
        assert_eq!(error.retryable, retryable, "{error}");
    }
}
