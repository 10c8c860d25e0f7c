//! `POST /ingest?name=NAME`, with the file as the body.

use super::Bearer;
use crate::ErrorCode;
use crate::outcome::{Failure, Fault, envelope};
use axum::Extension;
use axum::body::Body;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use std::io;
use std::sync::Arc;

#[derive(serde::Deserialize)]
pub(super) struct Parameters {
    name: Option<String>,
}

pub(super) async fn receive(
    Extension(bearer): Extension<Arc<Bearer>>,
    Query(parameters): Query<Parameters>,
    body: Body,
) -> Response {
    let session = &bearer.session;
    let counted = session
        .metrics
        .as_ref()
        .map(|metrics| metrics.begin("ingest"));
    let patience = session.workspace.0.limits.time();
    let chunks =
        futures_util::stream::unfold(body.into_data_stream(), move |mut chunks| async move {
            let chunk = match tokio::time::timeout(patience, chunks.next()).await {
                Ok(chunk) => chunk?.map_err(io::Error::other),
                Err(elapsed) => Err(elapsed.into()),
            };
            Some((chunk, chunks))
        });
    let name = parameters.name.unwrap_or_default();
    let place = bearer.uploads.as_ref().map(|uploads| uploads.try_acquire());
    let source = match &place {
        None => Err(Fault::Denied("ingest with this token".into()).into()),
        Some(Err(_)) => Err(Failure::Overloaded {
            queue: Bearer::UPLOADS as u64,
        }),
        Some(Ok(_)) if name.is_empty() => {
            Err(Fault::argument("name", "it is required, as in /ingest?name=photo.jpg").into())
        }
        Some(Ok(_)) => Ok(tokio_util::io::StreamReader::new(Box::pin(chunks))),
    };
    let outcome = session
        .workspace
        .ingest_from(&session.caller, &name, source)
        .await;
    let failure = outcome.as_ref().err().map(|error| error.code);
    if let Some(counted) = counted {
        counted.end(&outcome);
    }
    let status = match failure {
        None => StatusCode::OK,
        Some(ErrorCode::TooLarge) => StatusCode::PAYLOAD_TOO_LARGE,
        Some(ErrorCode::InvalidArguments) => StatusCode::BAD_REQUEST,
        Some(ErrorCode::Denied) => StatusCode::FORBIDDEN,
        Some(ErrorCode::Overloaded | ErrorCode::Unavailable) => StatusCode::SERVICE_UNAVAILABLE,
        Some(_) => StatusCode::INTERNAL_SERVER_ERROR,
    };
    (
        status,
        [(CONTENT_TYPE, "application/json")],
        envelope(&outcome).to_string(),
    )
        .into_response()
}
