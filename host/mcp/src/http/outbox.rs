//! `GET /outbox`, `GET /outbox/ID` and `DELETE /outbox/ID`, with which a gateway empties its outbox.

use super::access::Bearer;
use super::{Shared, json_response, status_of};
use crate::session::Session;
use axum::body::Body;
use axum::extract::{FromRequestParts, Path, Query};
use axum::http::StatusCode;
use axum::http::header::{
    CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use filecell_host::failure::ToolError;
use filecell_host::reply::envelope;
use filecell_host::workspace::Reach;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use std::sync::Arc;
use tokio_util::io::ReaderStream;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const CHUNK_BYTES: usize = 256 << 10;

/// The session of a token that may use the outbox.
pub(super) struct Gateway(Session);

impl FromRequestParts<Arc<Shared>> for Gateway {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(
        request: &mut Parts,
        shared: &Arc<Shared>,
    ) -> Result<Self, Self::Rejection> {
        match request.extensions.get::<Arc<Bearer>>() {
            Some(bearer) if bearer.may_use_outbox => Ok(Self(bearer.session.clone())),
            _ => {
                shared.metrics.count_refusal("outbox");
                Err((
                    StatusCode::FORBIDDEN,
                    "this token may not use the outbox; it needs outbox = true\n",
                ))
            }
        }
    }
}

#[derive(serde::Deserialize)]
pub(super) struct Parameters {
    cursor: Option<String>,
}

pub(super) async fn list(
    Gateway(session): Gateway,
    Query(parameters): Query<Parameters>,
) -> Response {
    match session
        .workspace
        .list_outbox(parameters.cursor.as_deref())
        .await
    {
        Ok(page) => json_response(StatusCode::OK, &serde_json::json!(page)),
        Err(error) => refusal(error),
    }
}

pub(super) async fn fetch(Gateway(session): Gateway, Path(id): Path<String>) -> Response {
    let (attachment, file) = match session
        .workspace
        .open_attachment(session.caller(), Reach::All, &id)
        .await
    {
        Ok(opened) => opened,
        Err(error) => return refusal(error),
    };
    let receipt = attachment.receipt;
    // A browser that is given the URL must save a user's file, and never run it.
    let headers = [
        (CONTENT_TYPE, receipt.media_type),
        (CONTENT_LENGTH, receipt.bytes.to_string()),
        (CONTENT_DISPOSITION, disposition(&receipt.name)),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
    ];
    let chunk_bytes = CHUNK_BYTES.min(receipt.bytes as usize + 1);
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), chunk_bytes);
    (headers, Body::from_stream(chunks)).into_response()
}

/// With a plain `filename` too, for programs that do not know `filename*`, such as curl (RFC 6266).
fn disposition(name: &str) -> String {
    let plain = name
        .nfd()
        .filter(|c| !is_combining_mark(*c))
        .map(|c| match c {
            '"' | '\\' | '%' | ';' | '/' => '_',
            ' '..='~' => c,
            _ => '_',
        });
    format!(
        "attachment; filename=\"{}\"; filename*=UTF-8''{}",
        String::from_iter(plain),
        utf8_percent_encode(name, NON_ALPHANUMERIC)
    )
}

pub(super) async fn acknowledge(Gateway(session): Gateway, Path(id): Path<String>) -> Response {
    match session
        .workspace
        .acknowledge_for(session.caller(), &id)
        .await
    {
        Ok(()) => StatusCode::NO_CONTENT.into_response(),
        Err(error) => refusal(error),
    }
}

fn refusal(error: ToolError) -> Response {
    json_response(status_of(&error), &envelope(&Err::<(), _>(error)))
}
