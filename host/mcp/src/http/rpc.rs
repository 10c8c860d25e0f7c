//! `/mcp`: reads a body as stdio reads a line, and hands each message in it to rmcp.

use crate::message::{self, Decoded, Incoming, Rejection};
use crate::server::{InBatch, Server};
use crate::session::Session;
use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use futures_util::future::join_all;
use rmcp::model::{ErrorCode, ProtocolVersion};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use std::sync::Arc;

const JSON: &str = "application/json";

pub(super) type Service = StreamableHttpService<Server, NeverSessionManager>;

/// Long calls move to `workers`.
pub(super) fn service(workers: tokio::runtime::Handle) -> Service {
    // The guard checks Host and Origin, for uploads too, and `handle` checks the size.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX)
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let server = Server {
        workers: Some(workers),
        ..Server::default()
    };
    Service::new(move || Ok(server.clone()), Arc::default(), config)
}

pub(super) async fn handle(
    State(service): State<Service>,
    Extension(session): Extension<Arc<Session>>,
    request: Request,
) -> Response {
    if request.method() != Method::POST {
        return service.handle(request).await.into_response();
    }
    let (mut head, body) = request.into_parts();
    let body = match read_body(body, session.workspace.max_request_bytes()).await {
        Ok(body) => body,
        Err(response) => return *response,
    };
    head.headers.remove(CONTENT_LENGTH);
    // The protocol says which revision to assume of a client that does not send the header.
    let assumed = ProtocolVersion::V_2025_03_26;
    let revision = head
        .headers
        .get("mcp-protocol-version")
        .and_then(|value| value.to_str().ok());
    let incoming = message::decode(&body, revision.unwrap_or(assumed.as_str()));
    drop(body);
    match incoming {
        Incoming::One(decoded) => forward(&service, head, *decoded).await,
        Incoming::Batch(batch) => {
            head.extensions.insert(InBatch);
            let responses = batch
                .into_iter()
                .map(|decoded| forward(&service, head.clone(), decoded));
            merge(join_all(responses).await).await
        }
    }
}

async fn read_body(body: Body, max_bytes: usize) -> Result<Vec<u8>, Box<Response>> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk
            .map_err(|_| (StatusCode::BAD_REQUEST, "the request broke off\n").into_response())?;
        bytes.extend_from_slice(&chunk);
        if bytes.len() > max_bytes {
            return Err(reject(
                StatusCode::PAYLOAD_TOO_LARGE,
                Rejection::too_large(&bytes, max_bytes),
            )
            .into());
        }
    }
    Ok(bytes)
}

async fn forward(service: &Service, mut head: Parts, decoded: Decoded) -> Response {
    match decoded {
        Decoded::Ignored => StatusCode::ACCEPTED.into_response(),
        // The request itself was sound, so its error is an ordinary answer.
        Decoded::Rejected(rejection) if rejection.code == ErrorCode::INVALID_PARAMS => {
            reject(StatusCode::OK, rejection)
        }
        Decoded::Rejected(rejection) => reject(StatusCode::BAD_REQUEST, rejection),
        Decoded::Message(message, arguments) => {
            if let Some(arguments) = arguments {
                head.extensions.insert(arguments);
            }
            let body = Body::from(serde_json::json!(message).to_string());
            service
                .handle(Request::from_parts(head, body))
                .await
                .into_response()
        }
    }
}

fn reject(status: StatusCode, rejection: Rejection) -> Response {
    (
        status,
        [(CONTENT_TYPE, JSON)],
        rejection.into_json().to_string(),
    )
        .into_response()
}

/// Makes one response of those to a batch's messages.
async fn merge(responses: Vec<Response>) -> Response {
    let mut answers = Vec::new();
    for response in responses {
        let is_json = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|value| value.as_bytes().starts_with(JSON.as_bytes()));
        if is_json {
            answers.extend(to_bytes(response.into_body(), usize::MAX).await);
        } else if response.status() != StatusCode::ACCEPTED {
            // Something is wrong with the headers, which all the messages share.
            return response;
        }
    }
    if answers.is_empty() {
        return StatusCode::ACCEPTED.into_response();
    }
    (
        [(CONTENT_TYPE, JSON)],
        [b"[", &answers.join(&b',')[..], b"]"].concat(),
    )
        .into_response()
}
