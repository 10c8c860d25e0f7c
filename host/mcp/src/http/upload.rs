//! `POST /ingest?name=NAME`, with the file as the body.

use super::access::Bearer;
use super::{json_response, status_of};
use axum::Extension;
use axum::body::Body;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::Response;
use filecell_host::failure::Failure;
use filecell_host::reply::envelope;
use futures_util::StreamExt;
use std::io;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncRead;
use tokio_util::io::StreamReader;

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
    let timer = session
        .metrics
        .as_ref()
        .map(|metrics| metrics.start_call("ingest"));
    let name = parameters.name.unwrap_or_default();
    let permit = bearer.may_ingest.then(|| session.workspace.admit_upload());
    // A refusal goes through the ingest too, so that it is on the record.
    let source = match &permit {
        None => Err(Failure::Denied("ingest with this token".into())),
        Some(Err(overloaded)) => Err(overloaded.clone()),
        Some(Ok(_)) if name.is_empty() => Err(Failure::argument(
            "name",
            "it is required, as in /ingest?name=photo.jpg",
        )),
        Some(Ok(_)) => Ok(reader(body, session.workspace.limits().time())),
    };
    let outcome = session
        .workspace
        .try_ingest(session.caller(), &name, source)
        .await;
    if let Some(timer) = timer {
        timer.end(&outcome);
    }
    let status = outcome.as_ref().map_or_else(status_of, |_| StatusCode::OK);
    json_response(status, &envelope(&outcome))
}

/// The body as a stream that fails if the client sends nothing for `idle_timeout`.
fn reader(body: Body, idle_timeout: Duration) -> impl AsyncRead + Unpin {
    let chunks =
        futures_util::stream::unfold(body.into_data_stream(), move |mut chunks| async move {
            let chunk = match tokio::time::timeout(idle_timeout, chunks.next()).await {
                Ok(chunk) => chunk?.map_err(io::Error::other),
                Err(elapsed) => Err(elapsed.into()),
            };
            Some((chunk, chunks))
        });
    StreamReader::new(Box::pin(chunks))
}
