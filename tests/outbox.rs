//! Emptying the outbox through the library, beside gateways and releases that know of no index.

use crate::support::{Ran, Scratch, assert_has, filecell, host_builder, limits, sha256};
use filecell::{ErrorCode, Host, Workspace};
use serde_json::json;
use std::fs;

async fn host(scratch: &Scratch) -> Host {
    scratch.write("a", "x".repeat(3000));
    host_builder()
        .state(&scratch.state)
        .limits(limits(&[("outbox", "8KiB")]))
        .build()
        .await
        .unwrap()
}

/// Each goes to another target, so that none is a repeat.
async fn attach(workspace: &Workspace) -> Option<String> {
    attach_as(workspace, "model", &uuid::Uuid::now_v7().to_string()).await
}

async fn attach_as(workspace: &Workspace, caller: &str, target: &str) -> Option<String> {
    let arguments = json!({ "path": "a", "target": target });
    let reply = workspace
        .call(caller, "attach_file", arguments)
        .await
        .ok()?;
    Some(reply.attachments[0].id.clone())
}

async fn ids(workspace: &Workspace) -> Vec<String> {
    let (mut ids, mut cursor) = (Vec::new(), None);
    loop {
        let page = workspace.list_outbox(cursor.as_deref()).await.unwrap();
        ids.extend(page.entries.into_iter().map(|entry| entry.receipt.id));
        cursor = page.next;
        if cursor.is_none() {
            return ids;
        }
    }
}

/// Queues an attachment as the first release does.
fn plant(scratch: &Scratch, workspace: &str, number: usize) -> String {
    let id = format!("00000000-0000-7000-8000-{number:012}");
    let entry = json!({
        "v": 1, "time": "2020-01-01T00:00:00.000000Z", "workspace": workspace, "caller": "c", "idempotency_key": "k",
        "id": id, "name": "a", "media_type": "text/plain", "bytes": 3, "sha256": sha256("old"), "target": null, "status": "queued",
    });
    scratch.write(
        &format!("../state/outbox-usage/{}", sha256(workspace)),
        "300",
    );
    scratch.write(&format!("../state/outbox/{id}.bin"), "old");
    scratch.write(&format!("../state/outbox/{id}.json"), entry.to_string());
    id
}

async fn open_acme(scratch: &Scratch) -> Workspace {
    let host = host(scratch).await;
    host.workspace(&scratch.root).name("acme").open().unwrap()
}

#[tokio::test]
async fn another_host_drains_it_and_that_frees_the_room() {
    let scratch = Scratch::new();
    let open = async || open_acme(&scratch).await;
    let (first, second) = (open().await, open().await);
    let queued = [attach(&first).await.unwrap(), attach(&first).await.unwrap()];
    assert_eq!(
        (attach(&first).await, ids(&second).await),
        (None, queued.to_vec())
    );
    assert_eq!(
        second
            .fetch_attachment("gateway", &queued[0])
            .await
            .unwrap()
            .len(),
        3000
    );
    second
        .acknowledge_attachment("gateway", &queued[0])
        .await
        .unwrap();
    for id in [&queued[0], "../audit", ""] {
        assert_eq!(
            second
                .fetch_attachment("gateway", id)
                .await
                .unwrap_err()
                .code,
            ErrorCode::NotFound
        );
    }
    assert!(attach(&first).await.is_some());
    assert_has(
        Ran::from(
            filecell()
                .args(["audit", "show", "--caller", "gateway", "--state"])
                .arg(&scratch.state),
        )
        .out,
        &["fetched", "delivered", &queued[0]],
    );
}

#[tokio::test]
async fn a_gateway_may_delete_the_files_or_claim_an_entry_and_give_it_back() {
    let scratch = Scratch::new();
    let workspace = host(&scratch)
        .await
        .workspace(&scratch.root)
        .open()
        .unwrap();
    let [deleted, claimed] = [
        attach(&workspace).await.unwrap(),
        attach(&workspace).await.unwrap(),
    ];
    let file = |id: &str, extension| scratch.state.join(format!("outbox/{id}.{extension}"));
    ["json", "bin"]
        .into_iter()
        .for_each(|extension| fs::remove_file(file(&deleted, extension)).unwrap());
    fs::rename(file(&claimed, "json"), file(&claimed, "sending")).unwrap();
    assert!(ids(&workspace).await.is_empty());
    fs::rename(file(&claimed, "sending"), file(&claimed, "json")).unwrap();
    assert_eq!(ids(&workspace).await, [claimed]);
}

#[tokio::test]
async fn what_the_first_release_queued_is_listed() {
    let scratch = Scratch::new();
    let mut planted = Vec::from_iter((0..600).map(|number| plant(&scratch, "acme", number)));
    plant(&scratch, "globex", 9000);
    let workspace = open_acme(&scratch).await;
    assert_eq!(ids(&workspace).await, planted);
    planted.push(plant(&scratch, "acme", 600));
    assert_eq!(ids(&workspace).await, planted);
    assert_eq!(
        workspace
            .fetch_attachment("gateway", &planted[600])
            .await
            .unwrap(),
        b"old"
    );
}

#[tokio::test]
async fn no_other_workspaces_entry_is_read() {
    let scratch = Scratch::new();
    let other = plant(&scratch, "globex", 1);
    let workspace = open_acme(&scratch).await;
    let own = attach(&workspace).await.unwrap();
    // If the other's entry were read again, it would now pass for this workspace's.
    let path = scratch.state.join(format!("outbox/{other}.json"));
    fs::write(
        &path,
        fs::read_to_string(&path).unwrap().replace("globex", "acme"),
    )
    .unwrap();
    assert_eq!(ids(&workspace).await, [own]);
}

#[test]
fn the_doctor_reports_an_outbox_that_nobody_empties() {
    let scratch = Scratch::new();
    scratch.write("a", "x");
    scratch.run(&["call", "attach_file", "path=a"]).exits(0);
    scratch.run(&["doctor"]).exits(0);
    assert_has(
        scratch
            .run(&["doctor", "--limit", "outbox=400"])
            .exits(1)
            .out,
        &["Nobody seems to empty"],
    );
    plant(&scratch, "globex", 1);
    assert_has(
        scratch.run(&["doctor"]).exits(1).out,
        &["Attachments queued: 2", "years"],
    );
}

#[tokio::test]
async fn a_repeat_is_not_queued_until_the_first_has_been_sent() {
    let scratch = Scratch::new();
    let workspace = open_acme(&scratch).await;
    let first = attach_as(&workspace, "ann", "t").await.unwrap();
    for _ in 0..5 {
        assert_eq!(attach_as(&workspace, "ann", "t").await.unwrap(), first);
    }
    let others = attach_as(&workspace, "bob", "t").await.unwrap();
    assert_eq!(ids(&workspace).await, [first.clone(), others.clone()]);

    workspace
        .acknowledge_attachment("gateway", &first)
        .await
        .unwrap();
    let again = attach_as(&workspace, "ann", "t").await.unwrap();
    assert_eq!(ids(&workspace).await, [others, again]);
}

#[tokio::test]
async fn a_request_for_another_workspaces_attachment_is_logged() {
    let scratch = Scratch::new();
    let (id, workspace) = (plant(&scratch, "globex", 1), open_acme(&scratch).await);
    workspace.fetch_attachment("eve", &id).await.unwrap_err();
    workspace
        .acknowledge_attachment("eve", &id)
        .await
        .unwrap_err();
    assert_eq!(
        scratch.logged("event"),
        ["attachment.fetched", "attachment.delivered"]
    );
    for record in scratch.records() {
        let logged = [
            &record["outcome"],
            &record["caller"],
            &record["arguments"]["id"],
        ];
        assert_eq!(logged, ["not_found", "eve", &id]);
    }
}

#[tokio::test]
async fn paging_a_long_outbox_misses_nothing_while_entries_come_and_go() {
    let scratch = Scratch::new();
    let (outbox, id) = (scratch.state.join("outbox"), |number: usize| {
        format!("00000000-0000-7000-8000-{number:012}")
    });
    std::fs::create_dir_all(&outbox).unwrap();
    for id in (0..2200).map(id) {
        let entry = json!({
            "v": 1, "time": "2026-01-01T00:00:00Z", "workspace": scratch.root, "caller": "c", "idempotency_key": "k",
            "id": id, "name": "a", "media_type": "text/plain", "bytes": 1, "sha256": "", "status": "queued",
        });
        std::fs::write(outbox.join(format!("{id}.bin")), "x").unwrap();
        std::fs::write(outbox.join(format!("{id}.json")), entry.to_string()).unwrap();
    }
    let workspace = scratch.with_limits(&[]).await;
    let mut page = workspace.list_outbox(None).await.unwrap();

    for id in (900..2100).map(id) {
        std::fs::remove_file(outbox.join(format!("{id}.json"))).unwrap();
    }
    scratch.write("new.txt", "x");
    let reply = workspace
        .call("c", "attach_file", json!({ "path": "new.txt" }))
        .await
        .unwrap();
    let mut listed = Vec::new();
    loop {
        listed.extend(page.entries.iter().map(|entry| entry.receipt.id.clone()));
        let Some(cursor) = page.next else { break };
        page = workspace.list_outbox(Some(&cursor)).await.unwrap();
    }
    let expected = (0..900)
        .chain(2100..2200)
        .map(id)
        .chain([reply.attachments[0].id.clone()]);
    assert_eq!(listed, Vec::from_iter(expected));
}
