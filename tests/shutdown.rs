//! However a host ends, what happened is on the record.

use crate::support::{Scratch, host_builder};
use filecell::{Attachment, AttachmentSink, AuditSink, Delivery, DeliveryError, ErrorCode, Record};
use futures_util::poll;
use serde_json::json;
use std::io;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use tokio::sync::Notify;

/// Keeps each record's event and outcome. It can refuse calls' records, and hold up an intent.
#[derive(Clone, Default)]
struct Records {
    kept: Arc<Mutex<Vec<String>>>,
    refuses_calls: Arc<AtomicBool>,
    /// Met twice when an intent is synced: on arriving, and to be let go.
    gate: Option<Arc<Barrier>>,
}

impl AuditSink for Records {
    fn append(&self, record: &Record) -> io::Result<()> {
        if record.event == "tool.call" && self.refuses_calls.load(SeqCst) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.kept
            .lock()
            .unwrap()
            .push(format!("{} {}", record.event, record.outcome));
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        if let Some(gate) = &self.gate {
            gate.wait();
            gate.wait();
        }
        Ok(())
    }
}

impl Records {
    fn kept(&self) -> Vec<String> {
        self.kept.lock().unwrap().clone()
    }
}

/// Says when it has a file, and answers when it is told to.
#[derive(Clone, Default)]
struct SlowSink {
    has_file: Arc<Notify>,
    may_answer: Arc<Notify>,
}

impl AttachmentSink for SlowSink {
    fn deliver(
        &self,
        _: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
        Box::pin(async {
            self.has_file.notify_one();
            self.may_answer.notified().await;
            Ok(Delivery::Delivered)
        })
    }
}

#[tokio::test]
async fn a_shutdown_refuses_new_work_and_waits_for_an_abandoned_effect() {
    let (scratch, sink) = (Scratch::new(), SlowSink::default());
    scratch.write("a", "bill");
    let host = host_builder()
        .state(&scratch.state)
        .attachment_sink(sink.clone())
        .build()
        .await
        .unwrap();
    let workspace = host.workspace(&scratch.root).open().unwrap();
    tokio::select! {
        outcome = workspace.call("test", "attach_file", json!({ "path": "a" })) => panic!("{outcome:?}"),
        () = sink.has_file.notified() => {}
    }
    let mut shutdown = pin!(host.shutdown());
    assert!(poll!(&mut shutdown).is_pending());
    let refused = workspace
        .call("test", "list_files", json!({}))
        .await
        .unwrap_err();
    assert_eq!(
        (refused.code, refused.retryable),
        (ErrorCode::Unavailable, true)
    );
    assert_eq!(
        workspace
            .ingest("test", "b", &b""[..])
            .await
            .unwrap_err()
            .code,
        ErrorCode::Unavailable
    );
    sink.may_answer.notify_one();
    shutdown.await.unwrap();
    assert_eq!(
        scratch.logged("outcome"),
        ["pending", "unavailable", "unavailable", "ok"]
    );
}

#[tokio::test]
async fn a_write_that_never_had_to_wait_can_still_be_cancelled() {
    let scratch = Scratch::new();
    let host = host_builder().state(&scratch.state).allow_write(true);
    let host = host.build().await.unwrap();
    let workspace = host.workspace(&scratch.root).open().unwrap();
    let write = |path| {
        let arguments = json!({ "path": path, "content": "x" });
        Box::pin(workspace.call("test", "write_file", arguments))
    };
    // With the tool compiled and a slot free, one poll takes a call through the sandbox.
    write("first").await.unwrap();
    let mut cancelled = write("second");
    assert!(poll!(&mut cancelled).is_pending());
    drop(cancelled);
    host.shutdown().await.unwrap();
    assert_eq!(scratch.logged("outcome"), ["pending", "ok", "cancelled"]);
    assert!(!scratch.root.join("second").exists());
}

#[tokio::test]
async fn a_record_that_is_still_pending_is_written_at_shutdown_or_when_the_host_is_dropped() {
    for shuts_down in [true, false] {
        let (scratch, records) = (Scratch::new(), Records::default());
        let host = host_builder()
            .state(&scratch.state)
            .allow_write(true)
            .audit_sink(records.clone())
            .build()
            .await
            .unwrap();
        let workspace = host.workspace(&scratch.root).open().unwrap();
        records.refuses_calls.store(true, SeqCst);
        workspace
            .call("test", "write_file", json!({ "path": "a", "content": "x" }))
            .await
            .unwrap();
        assert!(host.shutdown().await.is_err());
        records.refuses_calls.store(false, SeqCst);
        if shuts_down {
            host.shutdown().await.unwrap();
        } else {
            drop((host, workspace));
        }
        assert_eq!(records.kept(), ["effect.intent pending", "tool.call ok"]);
    }
}

#[test]
fn a_write_that_lands_after_its_runtime_is_gone_is_recorded_as_done() {
    let (scratch, gate) = (Scratch::new(), Arc::new(Barrier::new(2)));
    let records = Records {
        gate: Some(gate.clone()),
        ..Records::default()
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let workspace = runtime
        .block_on(scratch.open(host_builder().allow_write(true).audit_sink(records.clone())));
    let call = runtime.spawn(async move {
        workspace
            .call("test", "write_file", json!({ "path": "a", "content": "x" }))
            .await
    });
    gate.wait();
    std::thread::scope(|scope| {
        // Dropping a runtime drops its tasks, and then waits for the thread that is writing.
        scope.spawn(move || drop(runtime));
        crate::support::eventually("the call has been dropped", || call.is_finished());
        gate.wait();
    });
    assert_eq!(scratch.text("a"), "x");
    assert_eq!(records.kept(), ["effect.intent pending", "tool.call ok"]);
}

#[test]
fn a_delivery_whose_runtime_is_dropped_is_not_recorded_as_cancelled() {
    let (scratch, sink) = (Scratch::new(), SlowSink::default());
    scratch.write("a", "bill");
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let workspace = runtime.block_on(scratch.open(host_builder().attachment_sink(sink.clone())));
    runtime.spawn(async move {
        workspace
            .call("test", "attach_file", json!({ "path": "a" }))
            .await
    });
    runtime.block_on(sink.has_file.notified());
    drop(runtime);
    assert_eq!(scratch.logged("outcome"), ["pending", "delivery_failed"]);
}
