//! Prometheus metrics. No label comes from a request or names a tenant.

use crate::effects::Backlog;
use crate::failure::{ErrorCode, ToolError};
use crate::util::lock;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

const BUCKETS: [f64; 7] = [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, f64::INFINITY];

#[derive(Default)]
pub(crate) struct Metrics {
    tools: Mutex<BTreeMap<String, ToolMetrics>>,
    refusals: Mutex<BTreeMap<&'static str, u64>>,
    reloads: Mutex<BTreeMap<&'static str, u64>>,
    under_way: AtomicU64,
}

#[derive(Default)]
struct ToolMetrics {
    outcomes: BTreeMap<&'static str, u64>,
    buckets: [u64; BUCKETS.len()],
    seconds: f64,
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
        self.metrics.under_way.fetch_sub(1, Ordering::Relaxed);
        let (mut tools, seconds) = (
            lock(&self.metrics.tools),
            self.started.elapsed().as_secs_f64(),
        );
        let tool = tools.entry(self.tool.into()).or_default();
        *tool.outcomes.entry(self.outcome).or_default() += 1;
        tool.seconds += seconds;
        for (count, bound) in tool.buckets.iter_mut().zip(BUCKETS) {
            *count += u64::from(seconds <= bound);
        }
    }
}

impl Metrics {
    /// `tool` becomes a label, so it must be a name that the host knows, or empty.
    pub fn start_call<'a>(&'a self, tool: &'a str) -> CallTimer<'a> {
        self.under_way.fetch_add(1, Ordering::Relaxed);
        CallTimer {
            metrics: self,
            tool,
            started: Instant::now(),
            outcome: ErrorCode::Cancelled.as_str(),
        }
    }

    pub(super) fn count_refusal(&self, reason: &'static str) {
        *lock(&self.refusals).entry(reason).or_default() += 1;
    }

    /// `outcome` is `ok` or `failed`.
    pub fn count_reload(&self, outcome: &'static str) {
        *lock(&self.reloads).entry(outcome).or_default() += 1;
    }

    /// `outbox` is `None` if it cannot be read.
    pub(super) fn render(&self, waiting_calls: u64, outbox: Option<Backlog>) -> String {
        let (mut calls, mut durations, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        for (name, tool) in lock(&self.tools).iter() {
            for (outcome, count) in &tool.outcomes {
                calls.push(format!(r#"{{tool="{name}",outcome="{outcome}"}} {count}"#));
            }
            for (bound, count) in BUCKETS.iter().zip(tool.buckets) {
                let bound = if bound.is_finite() {
                    bound.to_string()
                } else {
                    "+Inf".into()
                };
                durations.push(format!(r#"_bucket{{tool="{name}",le="{bound}"}} {count}"#));
            }
            let total: u64 = tool.outcomes.values().sum();
            durations.push(format!(r#"_sum{{tool="{name}"}} {}"#, tool.seconds));
            durations.push(format!(r#"_count{{tool="{name}"}} {total}"#));
        }
        for (reason, count) in lock(&self.refusals).iter() {
            refusals.push(format!(r#"{{reason="{reason}"}} {count}"#));
        }
        let reloads = Vec::from_iter(
            lock(&self.reloads)
                .iter()
                .map(|(outcome, count)| format!(r#"{{outcome="{outcome}"}} {count}"#)),
        );
        let gauge = |name: &str, help: &str, value: Option<u64>| {
            family(
                name,
                "gauge",
                help,
                &Vec::from_iter(value.map(|value| format!(" {value}"))),
            )
        };
        [
            family(
                "calls_total",
                "counter",
                "Tool calls and uploads that have ended.",
                &calls,
            ),
            family(
                "call_duration_seconds",
                "histogram",
                "How long they took, waiting included.",
                &durations,
            ),
            gauge(
                "calls_under_way",
                "Tool calls and uploads running or waiting.",
                Some(self.under_way.load(Ordering::Relaxed)),
            ),
            gauge(
                "calls_queued",
                "Tool calls waiting for their turn.",
                Some(waiting_calls),
            ),
            gauge(
                "outbox_entries",
                "Attachments in the outbox.",
                outbox.map(|outbox| outbox.entries),
            ),
            gauge(
                "outbox_bytes",
                "The room that they take.",
                outbox.map(|outbox| outbox.bytes),
            ),
            gauge(
                "outbox_oldest_seconds",
                "How long the oldest has waited.",
                outbox.map(|outbox| outbox.oldest_seconds),
            ),
            family(
                "reloads_total",
                "counter",
                "Attempts to reload the configuration.",
                &reloads,
            ),
            family(
                "requests_refused_total",
                "counter",
                "Requests refused for their token, Host or Origin.",
                &refusals,
            ),
        ]
        .concat()
    }
}

/// One metric in the text format. Each sample is what follows the metric's name on its line.
fn family(name: &str, kind: &str, help: &str, samples: &[String]) -> String {
    let mut text = format!("# HELP filecell_{name} {help}\n# TYPE filecell_{name} {kind}\n");
    for sample in samples {
        let _ = writeln!(text, "filecell_{name}{sample}");
    }
    text
}
