//! Who may come in: the Host and Origin checks, and the bearer token.

use super::Shared;
use super::access::{Access, Bearer};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use filecell_host::config::HttpSection;
use std::net::IpAddr;
use std::sync::Arc;

fn check(access: &Access, bound: IpAddr, headers: &HeaderMap) -> Result<Bearer, Refusal> {
    let header = |name: &str| {
        headers
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    let allowed = &access.config.file.http;
    // These two keep a web page from reaching the server through its visitor's browser.
    if !header(HOST.as_str()).is_some_and(|host| allows_host(allowed, bound, host)) {
        return Err(Refusal::Host);
    }
    if header(ORIGIN.as_str()).is_some_and(|origin| !allows_origin(allowed, bound, origin)) {
        return Err(Refusal::Origin);
    }
    // Only the operator learns the cause, which would help someone who is guessing.
    let refuse = |refusal, cause: &str| {
        tracing::warn!("a token was refused: {cause}");
        refusal
    };
    let mut bearer = match header(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => access
            .bearer(token.trim())
            .map_err(|cause| refuse(Refusal::BadToken, &cause)),
        _ => Err(refuse(Refusal::NoToken, "the request has no bearer token")),
    }?;
    bearer.session.traceparent = header("traceparent").map(String::from);
    Ok(bearer)
}

/// An allowed host may be given with its port or without.
fn allows_host(allowed: &HttpSection, bound: IpAddr, header: &str) -> bool {
    let Ok(host) = header.parse::<Authority>() else {
        return false;
    };
    let is_same = |known: &str| {
        known.eq_ignore_ascii_case(host.host()) || known.eq_ignore_ascii_case(host.as_str())
    };
    ["localhost", "127.0.0.1", "[::1]"].into_iter().any(is_same)
        || host.host().trim_matches(['[', ']']).parse() == Ok(bound)
        || allowed.allowed_hosts.iter().any(|known| is_same(known))
}

fn allows_origin(allowed: &HttpSection, bound: IpAddr, origin: &str) -> bool {
    let is_listed = allowed
        .allowed_origins
        .iter()
        .any(|known| known.eq_ignore_ascii_case(origin));
    is_listed || (bound.is_loopback() && is_loopback_origin(origin))
}

/// A page that was served from this machine, as an MCP inspector's is.
fn is_loopback_origin(origin: &str) -> bool {
    let Ok(origin) = origin.parse::<Uri>() else {
        return false;
    };
    let host = origin.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    matches!(origin.scheme_str(), Some("http" | "https"))
        && (host.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback()))
}

/// The header that a request was refused for.
#[derive(Clone, Copy)]
enum Refusal {
    Host,
    Origin,
    NoToken,
    BadToken,
}

impl Refusal {
    fn label(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Origin => "origin",
            Self::NoToken | Self::BadToken => "token",
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Host => {
                let message = "this Host is not allowed; add it to allowed_hosts under [http]\n";
                (StatusCode::FORBIDDEN, message).into_response()
            }
            Self::Origin => {
                let message =
                    "this Origin is not allowed; add it to allowed_origins under [http]\n";
                (StatusCode::FORBIDDEN, message).into_response()
            }
            Self::NoToken | Self::BadToken => {
                // RFC 6750 gives no error code to a request that did not try.
                let challenge = match self {
                    Self::BadToken => r#"Bearer error="invalid_token""#,
                    _ => "Bearer",
                };
                let message = "a valid bearer token is needed in the Authorization header\n";
                (
                    StatusCode::UNAUTHORIZED,
                    [(WWW_AUTHENTICATE, challenge)],
                    message,
                )
                    .into_response()
            }
        }
    }
}

/// Lets a request through with its token's session attached, or refuses it.
pub(super) async fn admit(
    State(shared): State<Arc<Shared>>,
    mut request: Request,
    next: Next,
) -> Response {
    let checked = check(&shared.access(), shared.bound, request.headers());
    match checked {
        Ok(bearer) => {
            request
                .extensions_mut()
                .insert(Arc::new(bearer.session.clone()));
            request.extensions_mut().insert(Arc::new(bearer));
            // A tracker that is closed counts on, so later requests are kept out of it by hand.
            let _under_way = (!shared.before_stop.is_closed()).then(|| shared.before_stop.token());
            next.run(request).await
        }
        Err(refusal) => {
            shared.metrics.count_refusal(refusal.label());
            refusal.into_response()
        }
    }
}
