//! A quiet workspace is served while others hold every slot. The benchmark has the times.

use crate::support::{Scratch, guest, host_builder, limits, payload};
use filecell::{
    Attachment, AttachmentSink, Component, Delivery, DeliveryError, HostBuilder, Workspace,
};
use serde_json::{Value, json};
use std::pin::Pin;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

async fn workspaces(scratch: &Scratch, host: HostBuilder) -> impl Fn(&str) -> Workspace {
    scratch.write("a", "abc");
    let host = host
        .state(&scratch.state)
        .limits(limits(&[("concurrency", "2"), ("time", "1h")]))
        .build()
        .await
        .unwrap();
    let open = move |name: &str| host.workspace(&scratch.root).name(name).open().unwrap();
    open("warm")
        .call("test", "read", json!({ "path": "a" }))
        .await
        .unwrap();
    open
}

fn start(calls: &mut JoinSet<bool>, workspace: Workspace, tool: &'static str, arguments: Value) {
    calls.spawn(async move { workspace.call("test", tool, arguments).await.is_ok() });
}

async fn is_served(workspace: &Workspace) -> bool {
    // The others wait for an hour, so this is no race. A retry covers a machine that stalls.
    for _ in 0..20 {
        let read = workspace.call("test", "read", json!({ "path": "a" }));
        if let Ok(reply) = tokio::time::timeout(Duration::from_secs(3), read).await {
            return payload(&reply.unwrap()) == "abc";
        }
    }
    false
}

#[tokio::test]
async fn a_short_call_gets_past_any_number_of_busy_workspaces_and_a_long_one_waits_its_turn() {
    let scratch = Scratch::new();
    let open = workspaces(
        &scratch,
        host_builder().component(Component::file(guest("hostile"))),
    )
    .await;
    let (mut busy, mut long) = (JoinSet::new(), JoinSet::new());
    for number in 0..36 {
        start(
            &mut busy,
            open(&format!("busy {}", number / 3)),
            "hostile",
            json!({ "mode": "sleep", "amount": 3_000_000 }),
        );
    }
    tokio::task::yield_now().await;
    start(
        &mut long,
        open("patient"),
        "hostile",
        json!({ "mode": "sleep", "amount": 200 }),
    );
    assert!(is_served(&open("quiet")).await);
    assert!(
        tokio::time::timeout(Duration::from_millis(600), long.join_next())
            .await
            .is_err()
    );
    busy.shutdown().await;
    assert!(long.join_next().await.unwrap().unwrap());
    assert_eq!(
        scratch
            .logged("workspace")
            .iter()
            .filter(|name| *name == "patient")
            .count(),
        1
    );
}

struct Hanging(mpsc::UnboundedSender<()>);

impl AttachmentSink for Hanging {
    fn deliver(
        &self,
        _: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
        let _ = self.0.send(());
        Box::pin(std::future::pending())
    }
}

#[tokio::test]
async fn a_delivery_that_hangs_holds_no_slot() {
    let (scratch, (sender, mut begun)) = (Scratch::new(), mpsc::unbounded_channel());
    let open = workspaces(&scratch, host_builder().attachment_sink(Hanging(sender))).await;
    let mut hanging = JoinSet::new();
    for number in 0..8 {
        start(
            &mut hanging,
            open(&format!("busy {number}")),
            "attach_file",
            json!({ "path": "a" }),
        );
        tokio::time::timeout(Duration::from_secs(120), begun.recv())
            .await
            .unwrap();
    }
    assert!(is_served(&open("quiet")).await);
}
