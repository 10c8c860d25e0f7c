//! How a piece of work ended.

use crate::CancellationToken;
use filecell::ToolError;
use futures_util::FutureExt;
use serde::Serialize;
use std::panic::AssertUnwindSafe;

const PANICKED: &str = "filecell met a bug of its own; standard error has the details";

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome<T> {
    Value(T),
    Error(ToolError),
    Cancelled(()),
}

/// Runs `work` until it ends, panics or is cancelled, and says which in JSON.
pub(crate) async fn of<T: Serialize>(
    work: impl Future<Output = Result<T, ToolError>>,
    cancel: CancellationToken,
) -> String {
    // The work is polled first, so that even a call which is cancelled at once is on the record.
    let outcome = tokio::select! {
        biased;
        finished = AssertUnwindSafe(work).catch_unwind() => match finished {
            Ok(Ok(value)) => Outcome::Value(value),
            Ok(Err(error)) => Outcome::Error(error),
            Err(_) => return fault(&PANICKED),
        },
        () = cancel.cancelled() => Outcome::Cancelled(()),
    };
    serde_json::to_string(&outcome).unwrap_or_else(|error| fault(&error))
}

pub(crate) fn fault(reason: &impl ToString) -> String {
    serde_json::json!({ "fault": reason.to_string() }).to_string()
}

/// Runs `work`, and makes an error of a panic.
pub fn without_panic<T>(work: impl FnOnce() -> crate::Result<T>) -> crate::Result<T> {
    std::panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(PANICKED.into()))
}
