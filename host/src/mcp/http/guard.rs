//! Who may come in: the Host and Origin checks, and the bearer token.

use super::Metrics;
use crate::config::Http;
use crate::mcp::Session;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use tokio::sync::Semaphore;

/// By the token's SHA-256 in hex. Looking up a digest says nothing about a token by its timing.
pub(crate) type Tokens = HashMap<String, Arc<Bearer>>;

pub(crate) struct Bearer {
    pub(super) session: Arc<Session>,
    /// Places for uploads under way. `None` if the token may not ingest.
    pub(super) uploads: Option<Semaphore>,
}

impl Bearer {
    pub(super) const UPLOADS: usize = 128;

    pub fn new(session: Session, may_ingest: bool) -> Self {
        Self {
            session: session.into(),
            uploads: may_ingest.then(|| Semaphore::new(Self::UPLOADS)),
        }
    }
}

pub(super) struct Guard {
    tokens: Tokens,
    allowed: Http,
    metrics: Arc<Metrics>,
}

impl Guard {
    pub fn new(tokens: Tokens, mut allowed: Http, bound: IpAddr, metrics: Arc<Metrics>) -> Self {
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
            metrics,
        }
    }

    fn check(
        &self,
        request: &Request,
    ) -> Result<&Arc<Bearer>, (&'static str, StatusCode, &'static str)> {
        let header = |name| {
            request
                .headers()
                .get(name)
                .map(|value: &HeaderValue| value.to_str().unwrap_or_default())
        };
        let host = header(HOST).and_then(|host| host.parse::<Authority>().ok());
        let is_known = |host: Authority| {
            self.allowed.allowed_hosts.iter().any(|known| {
                [host.host(), host.as_str()]
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(known))
            })
        };
        if !host.is_some_and(is_known) {
            return Err((
                "host",
                StatusCode::FORBIDDEN,
                "this Host is not allowed; add it to allowed_hosts under [http]\n",
            ));
        }
        if header(ORIGIN).is_some_and(|origin| {
            !self
                .allowed
                .allowed_origins
                .iter()
                .any(|known| known.eq_ignore_ascii_case(origin))
        }) {
            return Err((
                "origin",
                StatusCode::FORBIDDEN,
                "this Origin is not allowed; add it to allowed_origins under [http]\n",
            ));
        }
        let token = header(AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let bearer =
            token.and_then(|(_, token)| self.tokens.get(&crate::sha256(token.trim().as_bytes())));
        bearer.ok_or((
            "token",
            StatusCode::UNAUTHORIZED,
            "a known bearer token is needed in the Authorization header\n",
        ))
    }
}

pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    mut request: Request,
    next: Next,
) -> Response {
    match guard.check(&request) {
        Ok(bearer) => {
            request.extensions_mut().insert(bearer.session.clone());
            request.extensions_mut().insert(bearer.clone());
            next.run(request).await
        }
        Err((reason, status, message)) => {
            guard.metrics.count_refusal(reason);
            let challenge =
                (status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
            (status, challenge, message).into_response()
        }
    }
}
