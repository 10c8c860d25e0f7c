//! Who may come in: the Host and Origin checks, and the bearer token.

use crate::config::HttpSection;
use crate::mcp::metrics::Metrics;
use crate::mcp::session::Session;
use crate::util::sha256;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use tokio::sync::Semaphore;

/// By the token's SHA-256 in hex. Looking up a digest says nothing about a token by its timing.
pub(crate) type Tokens = HashMap<String, Arc<Bearer>>;

/// What a token gives.
pub(crate) struct Bearer {
    pub(super) session: Arc<Session>,
    /// Bounds the uploads under way. `None` if the token may not ingest.
    pub(super) uploads: Option<Semaphore>,
}

impl Bearer {
    pub(super) const MAX_UPLOADS: usize = 128;

    pub fn new(session: Session, may_ingest: bool) -> Self {
        Self {
            session: session.into(),
            uploads: may_ingest.then(|| Semaphore::new(Self::MAX_UPLOADS)),
        }
    }
}

pub(super) struct Guard {
    tokens: Tokens,
    allowed: HttpSection,
    is_on_loopback: bool,
    metrics: Arc<Metrics>,
}

impl Guard {
    pub fn new(
        tokens: Tokens,
        mut allowed: HttpSection,
        bound: IpAddr,
        metrics: Arc<Metrics>,
    ) -> Self {
        let is_on_loopback = bound.is_loopback();
        let bound = if bound.is_ipv6() {
            format!("[{bound}]")
        } else {
            bound.to_string()
        };
        allowed
            .allowed_hosts
            .extend(["localhost", "127.0.0.1", "[::1]", &bound].map(String::from));
        Self {
            tokens,
            allowed,
            is_on_loopback,
            metrics,
        }
    }

    fn check(&self, headers: &HeaderMap) -> Result<&Arc<Bearer>, Refusal> {
        let header = |name| {
            headers
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        // These two keep a web page from reaching the server through its visitor's browser.
        if !header(HOST).is_some_and(|host| self.allows_host(host)) {
            return Err(Refusal::Host);
        }
        if header(ORIGIN).is_some_and(|origin| !self.allows_origin(origin)) {
            return Err(Refusal::Origin);
        }
        match header(AUTHORIZATION).and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => self
                .tokens
                .get(&sha256(token.trim().as_bytes()))
                .ok_or(Refusal::Token),
            _ => Err(Refusal::Token),
        }
    }

    /// An allowed host may be given with its port or without.
    fn allows_host(&self, header: &str) -> bool {
        let Ok(host) = header.parse::<Authority>() else {
            return false;
        };
        let is_same = |known: &String| {
            known.eq_ignore_ascii_case(host.host()) || known.eq_ignore_ascii_case(host.as_str())
        };
        self.allowed.allowed_hosts.iter().any(is_same)
    }

    fn allows_origin(&self, origin: &str) -> bool {
        let is_listed = self
            .allowed
            .allowed_origins
            .iter()
            .any(|known| known.eq_ignore_ascii_case(origin));
        is_listed || (self.is_on_loopback && is_loopback_origin(origin))
    }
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
    Token,
}

impl Refusal {
    fn label(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Origin => "origin",
            Self::Token => "token",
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
            Self::Token => {
                let message = "a known bearer token is needed in the Authorization header\n";
                (
                    StatusCode::UNAUTHORIZED,
                    [(WWW_AUTHENTICATE, "Bearer")],
                    message,
                )
                    .into_response()
            }
        }
    }
}

/// Lets a request through with its token's session attached, or refuses it.
pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    mut request: Request,
    next: Next,
) -> Response {
    match guard.check(request.headers()) {
        Ok(bearer) => {
            request.extensions_mut().insert(bearer.session.clone());
            request.extensions_mut().insert(bearer.clone());
            next.run(request).await
        }
        Err(refusal) => {
            guard.metrics.count_refusal(refusal.label());
            refusal.into_response()
        }
    }
}
