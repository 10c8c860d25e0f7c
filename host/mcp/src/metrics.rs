//! Prometheus metrics. No label comes from a request or names a tenant.

use filecell_host::effects::Backlog;
use filecell_host::failure::{ErrorCode, ToolError};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use std::time::Instant;

pub(crate) const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const BUCKETS: [f64; 6] = [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0];

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    calls: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    under_way: Gauge,
    reloads: Family<Labels<1>, Counter>,
    refusals: Family<Labels<1>, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            calls: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            under_way: Gauge::default(),
            reloads: Family::default(),
            refusals: Family::default(),
        }
    }
}

/// Counted when it is dropped: as cancelled, unless it was told how it ended.
pub(crate) struct CallTimer<'a> {
    metrics: &'a Metrics,
    tool: &'a str,
    started: Instant,
    outcome: &'static str,
}

impl CallTimer<'_> {
    pub fn end<T>(mut self, outcome: &Result<T, ToolError>) {
        self.outcome = outcome
            .as_ref()
            .map_or_else(|error| error.code.as_str(), |_| "ok");
    }
}

impl Drop for CallTimer<'_> {
    fn drop(&mut self) {
        let Metrics {
            calls,
            durations,
            under_way,
            ..
        } = self.metrics;
        let tool = ("tool", self.tool.to_owned());
        under_way.dec();
        calls
            .get_or_create(&[tool.clone(), ("outcome", self.outcome.into())])
            .inc();
        durations
            .get_or_create(&[tool])
            .observe(self.started.elapsed().as_secs_f64());
    }
}

impl Metrics {
    /// `tool` becomes a label, so it must be a name that the host knows, or empty.
    pub(crate) fn start_call<'a>(&'a self, tool: &'a str) -> CallTimer<'a> {
        self.under_way.inc();
        CallTimer {
            metrics: self,
            tool,
            started: Instant::now(),
            outcome: ErrorCode::Cancelled.as_str(),
        }
    }

    pub(crate) fn count_refusal(&self, reason: &'static str) {
        self.refusals
            .get_or_create(&[("reason", reason.into())])
            .inc();
    }

    /// `outcome` is `ok` or `failed`.
    pub fn count_reload(&self, outcome: &'static str) {
        self.reloads
            .get_or_create(&[("outcome", outcome.into())])
            .inc();
    }

    /// `outbox` is `None` if it cannot be read.
    pub(crate) fn render(&self, waiting_calls: u64, outbox: Option<Backlog>) -> String {
        let mut all = Registry::with_prefix("filecell");
        all.register(
            "calls",
            "Tool calls and uploads that have ended",
            self.calls.clone(),
        );
        all.register(
            "call_duration_seconds",
            "How long they took, waiting included",
            self.durations.clone(),
        );
        all.register(
            "calls_under_way",
            "Tool calls and uploads running or waiting",
            self.under_way.clone(),
        );
        all.register(
            "reloads",
            "Attempts to reload the configuration",
            self.reloads.clone(),
        );
        all.register(
            "requests_refused",
            "Requests refused for their token, Host or Origin",
            self.refusals.clone(),
        );
        let mut gauge = |name, help, value: u64| all.register(name, help, ConstGauge::new(value));
        gauge(
            "calls_queued",
            "Tool calls waiting for their turn",
            waiting_calls,
        );
        if let Some(outbox) = outbox {
            gauge(
                "outbox_entries",
                "Attachments in the outbox",
                outbox.entries,
            );
            gauge("outbox_bytes", "The room that they take", outbox.bytes);
            gauge(
                "outbox_oldest_seconds",
                "How long the oldest has waited",
                outbox.oldest_seconds,
            );
        }
        let mut text = String::new();
        // Writing to a string does not fail.
        let _ = encode(&mut text, &all);
        text
    }
}
