//! Telling a client that a long call is still under way. Some restart their own timeout at each such message.

use filecell_host::audit::Progress;
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

const PERIOD: Duration = Duration::from_secs(1);

/// Runs for as long as it is polled, and does nothing if the client has not asked.
pub(crate) async fn report(
    peer: &Peer<RoleServer>,
    asked: Option<(ProgressToken, Arc<Progress>)>,
) -> Infallible {
    if let Some((token, progress)) = asked {
        // The figure must rise with each message, and one page can take longer than the period.
        for periods in 1..u32::MAX {
            tokio::time::sleep(PERIOD).await;
            let message = match progress.reached().documents {
                0 => "Still working".into(),
                documents => format!("Reading document {documents}"),
            };
            let notification = ProgressNotificationParam::new(token.clone(), periods.into());
            if peer
                .notify_progress(notification.with_message(message))
                .await
                .is_err()
            {
                break;
            }
        }
    }
    std::future::pending().await
}
