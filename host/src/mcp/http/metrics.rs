//! Prometheus metrics. No label comes from a request or names a tenant.

use crate::{ErrorCode, lock};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const BUCKETS: [f64; 7] = [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, f64::INFINITY];

#[derive(Default)]
pub(crate) struct Metrics {
    tools: Mutex<BTreeMap<String, ToolMetrics>>,
    refusals: Mutex<BTreeMap<&'static str, u64>>,
    under_way: AtomicU64,
}

#[derive(Default)]
struct ToolMetrics {
    outcomes: BTreeMap<&'static str, u64>,
    buckets: [u64; BUCKETS.len()],
    seconds: f64,
}

pub(crate) struct UnderWay(Arc<Metrics>);

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.0.under_way.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Metrics {
    pub fn under_way(self: &Arc<Self>) -> UnderWay {
        self.under_way.fetch_add(1, Ordering::Relaxed);
        UnderWay(self.clone())
    }

    pub fn count_call(&self, tool: &str, failure: Option<ErrorCode>, took: Duration) {
        let mut tools = lock(&self.tools);
        let tool =
            tools.entry(if failure == Some(ErrorCode::UnknownTool) { "" } else { tool }.into()).or_default();
        *tool.outcomes.entry(failure.map_or("ok", ErrorCode::as_str)).or_default() += 1;
        tool.seconds += took.as_secs_f64();
        for (count, bound) in tool.buckets.iter_mut().zip(BUCKETS) {
            *count += u64::from(took.as_secs_f64() <= bound);
        }
    }

    pub(super) fn count_refusal(&self, reason: &'static str) {
        *lock(&self.refusals).entry(reason).or_default() += 1;
    }

    pub(super) fn render(&self) -> String {
        let mut text = String::new();
        let mut family = |name: &str, kind: &str, help: &str, samples: Vec<String>| {
            let _ = writeln!(text, "# HELP filecell_{name} {help}\n# TYPE filecell_{name} {kind}");
            text.extend(samples.iter().map(|sample| format!("filecell_{name}{sample}\n")));
        };
        let (mut calls, mut durations) = (Vec::new(), Vec::new());
        for (name, tool) in lock(&self.tools).iter() {
            calls.extend(
                tool.outcomes
                    .iter()
                    .map(|(outcome, count)| format!("{{tool=\"{name}\",outcome=\"{outcome}\"}} {count}")),
            );
            let bounds =
                BUCKETS.map(|bound| if bound.is_finite() { bound.to_string() } else { "+Inf".into() });
            durations.extend(
                bounds
                    .iter()
                    .zip(tool.buckets)
                    .map(|(bound, count)| format!("_bucket{{tool=\"{name}\",le=\"{bound}\"}} {count}")),
            );
            durations.push(format!("_sum{{tool=\"{name}\"}} {}", tool.seconds));
            durations.push(format!("_count{{tool=\"{name}\"}} {}", tool.buckets[BUCKETS.len() - 1]));
        }
        let refusals = lock(&self.refusals)
            .iter()
            .map(|(reason, count)| format!("{{reason=\"{reason}\"}} {count}"))
            .collect();
        family("calls_total", "counter", "Tool calls and uploads that have ended.", calls);
        family("call_duration_seconds", "histogram", "How long they took, waiting included.", durations);
        family(
            "calls_under_way",
            "gauge",
            "Tool calls running or waiting.",
            vec![format!(" {}", self.under_way.load(Ordering::Relaxed))],
        );
        family("requests_refused_total", "counter", "Requests turned away at the door.", refusals);
        text
    }
}
