//! Files on their way out, and the whole trip.

use crate::support::web::Receiver;
use crate::support::{
    NOBODY, Ran, Scratch, assert_has, eventually, host_builder, is_root, limits, notes, repository,
    sha256,
};
use filecell::{Delivery, ErrorCode, Webhook};
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::time::Duration;

#[tokio::test]
async fn the_outbox_holds_the_bytes_beside_a_receipt_and_when_full_refuses() {
    let scratch = Scratch::new();
    scratch.write("a\u{308}.csv", "x".repeat(3000));
    let workspace = scratch.with_limits(&[("outbox", "8KiB")]).await;
    let attach = async |target: &str| {
        let arguments = json!({ "path": "\u{e4}.csv", "target": target });
        workspace.call("test", "attach_file", arguments).await
    };
    let reply = attach("bill 7").await.unwrap();
    assert_has(
        notes(&reply),
        &["\"\u{e4}.csv\"", "text/csv", "3000 bytes", "queued"],
    );
    let first = scratch.in_state("outbox");
    let record: Value = fs::read_to_string(&first[1]).unwrap().parse().unwrap();
    assert_eq!(
        (&record["id"], &record["target"]),
        (&json!(reply.attachments[0].id), &json!("bill 7"))
    );
    assert_eq!(record["sha256"], sha256(fs::read(&first[0]).unwrap()));
    attach("bill 8").await.unwrap();
    let error = attach("bill 9").await.unwrap_err();
    assert_has(
        &error.message,
        &[
            "delivery_failed",
            "outbox is full",
            "8 KiB",
            "Nothing was attached",
        ],
    );
    assert_eq!(
        (error.retryable, scratch.in_state("outbox").len()),
        (false, 4)
    );
    first.iter().for_each(|file| fs::remove_file(file).unwrap());
    attach("bill 7").await.unwrap();
}

#[tokio::test]
async fn a_workspace_that_fills_a_shared_outbox_does_not_shut_out_another() {
    let (busy, quiet) = (Scratch::new(), Scratch::new());
    let host = host_builder()
        .state(&busy.state)
        .limits(limits(&[("outbox", "8KiB")]))
        .build()
        .await
        .unwrap();
    let attach = async |scratch: &Scratch, letter: &str| {
        scratch.write("a", letter.repeat(5000));
        let workspace = host.workspace(&scratch.root).open().unwrap();
        workspace
            .call("test", "attach_file", json!({ "path": "a" }))
            .await
            .is_ok()
    };
    let attached = [
        attach(&busy, "x").await,
        attach(&busy, "y").await,
        attach(&quiet, "x").await,
        attach(&quiet, "y").await,
    ];
    assert_eq!(attached, [true, false, true, false]);
}

#[tokio::test]
async fn the_webhook_says_delivered_only_on_2xx_and_follows_no_redirect() {
    let (scratch, receiver) = (Scratch::new(), Receiver::start());
    scratch.write("a", "bill");
    let webhook = Webhook::new(&receiver.url, b"key")
        .unwrap()
        .timeout(Duration::from_secs(2));
    let workspace = scratch.open(host_builder().attachment_sink(webhook)).await;
    let attach = async |target: &str| {
        workspace
            .call(
                "test",
                "attach_file",
                json!({ "path": "a", "target": target }),
            )
            .await
    };
    for (target, retryable) in [
        ("429", true),
        ("503", true),
        ("503", true),
        ("silence", true),
        ("400", false),
        ("302", false),
        ("307", false),
    ] {
        let error = attach(target).await.unwrap_err();
        assert_eq!(
            (error.code, error.retryable),
            (ErrorCode::DeliveryFailed, retryable),
            "{error}"
        );
        assert!(
            error.message.contains("Nothing was attached") && !error.message.contains("127.0.0.1")
        );
    }
    assert_eq!(
        attach("x\r\nEvil: 1").await.unwrap().attachments[0].status,
        Delivery::Delivered
    );
    let requests = receiver.requests();
    assert!(
        requests.len() == 8
            && requests
                .iter()
                .all(|request| request.first_line.starts_with("POST /bills "))
    );
    let key = |index: usize| &requests[index].headers["idempotency-key"];
    assert!(key(1) == key(2) && key(0) != key(1));
    let headers = &requests[7].headers;
    assert_eq!(
        (&*headers["filecell-target"], headers.get("evil")),
        ("x%0D%0AEvil%3A%201", None)
    );
    let signed = [
        "filecell-timestamp",
        "idempotency-key",
        "filecell-workspace",
        "filecell-caller",
        "filecell-target",
        "filecell-name",
        "content-type",
        "filecell-sha256",
    ];
    let mac = Hmac::<sha2::Sha256>::new_from_slice(b"key")
        .unwrap()
        .chain_update(signed.map(|name| &*headers[name]).join("\n"));
    assert_eq!(
        headers["filecell-signature"],
        format!("v1={}", hex::encode(mac.finalize().into_bytes()))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_delivery_outlives_a_caller_who_gives_up_and_is_logged_as_it_ended() {
    let (scratch, receiver) = (Scratch::new(), Receiver::start());
    scratch.write("a", "bill");
    let workspace = scratch
        .open(
            host_builder().attachment_sink(
                Webhook::new(&receiver.url, b"key")
                    .unwrap()
                    .timeout(Duration::from_secs(2)),
            ),
        )
        .await;
    let call = tokio::spawn(async move {
        workspace
            .call(
                "test",
                "attach_file",
                json!({ "path": "a", "target": "silence" }),
            )
            .await
    });
    eventually("the receiver has the request", || {
        !receiver.requests().is_empty()
    });
    call.abort();
    eventually("the call is logged", || scratch.records().len() == 2);
    assert_eq!(scratch.logged("outcome"), ["pending", "delivery_failed"]);
}

#[test]
fn a_photo_goes_from_a_private_store_to_a_bill_and_an_invented_name_goes_nowhere() {
    let (scratch, receiver) = (Scratch::new(), Receiver::start());
    let photo = fs::read(repository().join("tests/fixtures/sideways.jpg")).unwrap();
    let stored = scratch.write("../store/Beleg-Ma\u{308}rz.jpg", &photo);
    fs::set_permissions(&stored, fs::Permissions::from_mode(0o600)).unwrap();
    fs::set_permissions(
        scratch.base.join("store"),
        fs::Permissions::from_mode(0o700),
    )
    .unwrap();
    let config = scratch.beside(
        "c.toml",
        format!(
            "[webhook]\nurl = {:?}\nsecret = {{ env = \"SECRET\" }}\n",
            receiver.url
        ),
    );
    let as_server = |arguments: &[&str]| {
        Ran::from(
            scratch
                .command_as(NOBODY, arguments)
                .args(["--config", &config, "--json"])
                .env("SECRET", "key"),
        )
    };
    fs::create_dir(&scratch.state).unwrap();
    if is_root() {
        [&scratch.root, &scratch.state]
            .into_iter()
            .for_each(|folder| chown(folder, Some(NOBODY), Some(NOBODY)).unwrap());
        assert_eq!(
            as_server(&["ingest", stored.to_str().unwrap()])
                .exits(1)
                .json()["error"]["code"],
            "unreadable"
        );
    }
    let before = scratch.records().len();

    let ingested = scratch
        .run(&["ingest", stored.to_str().unwrap(), "--from", "store"])
        .exits(0)
        .out;
    let path = format!(
        "path={}",
        ingested
            .strip_prefix("[media attached: ")
            .unwrap()
            .strip_suffix("]\n")
            .unwrap()
    );
    assert_eq!(path, "path=uploads/Beleg-M\u{e4}rz.jpg");
    assert_eq!(
        as_server(&["call", "read", &path]).exits(0).json()["content"][0]["mimeType"],
        "image/jpeg"
    );
    assert_eq!(
        as_server(&["call", "attach_file", &path, "target=bill-42"])
            .exits(0)
            .json()["attachments"][0]["status"],
        "delivered"
    );
    let invented = as_server(&[
        "call",
        "attach_file",
        "path=uploads/receipt.jpg",
        "target=bill-42",
    ])
    .exits(1)
    .out;
    assert_has(
        invented,
        &[
            "does not exist. Nothing was attached",
            "do not guess a name",
        ],
    );

    let [request] = &receiver.requests()[..] else {
        panic!("not exactly one delivery")
    };
    assert_eq!(
        (&request.body, &request.headers["filecell-sha256"]),
        (&photo, &sha256(&photo))
    );
    assert_eq!(
        ["filecell-name", "content-type", "filecell-target"].map(|name| &*request.headers[name]),
        ["Beleg-M%C3%A4rz.jpg", "image/jpeg", "bill-42"]
    );
    let trip: Vec<_> = scratch.records()[before..]
        .iter()
        .map(|record| {
            json!([
                record["event"],
                record["outcome"],
                record["effects"][0]["sha256"]
            ])
        })
        .collect();
    let digest = sha256(&photo);
    let expected = json!([
        ["effect.intent", "pending", digest],
        ["media.ingested", "ok", digest],
        ["tool.call", "ok", null],
        ["effect.intent", "pending", digest],
        ["tool.call", "ok", digest],
        ["tool.call", "not_found", null]
    ]);
    assert_eq!(json!(trip), expected);
    as_server(&["audit", "verify"]).exits(0);
}
