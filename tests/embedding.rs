//! One host, many workspaces.

use crate::hostile::hostile;
use crate::support::{Scratch, assert_has, guest, host_builder, limits, payload};
use filecell::{Component, Config, ErrorCode};
use serde_json::json;
use std::time::Duration;

#[tokio::test]
async fn each_workspace_has_its_own_files_tools_and_limits() {
    let scratch = Scratch::new();
    scratch.write("one/a", "first\n".repeat(1000));
    scratch.write("two/a", "second");
    let host = host_builder().state(&scratch.state).build().await.unwrap();
    let one = host
        .workspace(scratch.root.join("one"))
        .name("one")
        .limits(limits(&[("text", "2KiB")]))
        .tools(["read"])
        .open()
        .unwrap();
    let two = host
        .workspace(scratch.root.join("two"))
        .name("two")
        .open()
        .unwrap();
    assert!(
        one.call("ann", "read", json!({ "path": "a" }))
            .await
            .unwrap()
            .next
            .is_some()
    );
    assert_eq!(
        payload(
            &two.call("bo", "read", json!({ "path": "a" }))
                .await
                .unwrap()
        ),
        "second"
    );
    assert_eq!(
        one.call("ann", "read", json!({ "path": "../two/a" }))
            .await
            .unwrap_err()
            .code,
        ErrorCode::OutsideWorkspace
    );
    assert_eq!(
        one.call("ann", "search", json!({ "pattern": "a" }))
            .await
            .unwrap_err()
            .code,
        ErrorCode::UnknownTool
    );
    assert_eq!(
        (
            one.tools().await.unwrap().len(),
            two.tools().await.unwrap().len()
        ),
        (1, 5)
    );
    assert_eq!(
        (
            scratch.logged("workspace").join(" "),
            scratch.logged("caller").join(" ")
        ),
        ("one two one one".into(), "ann bo ann ann".into())
    );
    let error = host
        .workspace(&scratch.root)
        .limits(limits(&[("concurrency", "1")]))
        .open()
        .err()
        .unwrap();
    assert_has(error.to_string(), &["set it for the host"]);
}

#[tokio::test]
async fn dropping_a_call_cancels_it_frees_its_slot_and_logs_it() {
    let scratch = Scratch::new();
    let workspace = hostile(
        &scratch,
        &[("concurrency", "1"), ("queue", "0"), ("time", "1h")],
    )
    .await;
    let spinning = workspace.call("test", "hostile", json!({ "mode": "spin" }));
    assert!(
        tokio::time::timeout(Duration::from_millis(50), spinning)
            .await
            .is_err()
    );
    workspace.call("test", "hostile", json!({})).await.unwrap();
    assert_eq!(scratch.logged("outcome"), ["cancelled", "ok"]);
}

#[tokio::test]
async fn a_busy_workspace_overloads_itself_and_not_its_neighbour() {
    let scratch = Scratch::new();
    let host = host_builder().state(&scratch.state).limits(limits(&[
        ("concurrency", "4"),
        ("queue", "6"),
        ("time", "1h"),
    ]));
    let host = host
        .component(Component::file(guest("hostile")))
        .build()
        .await
        .unwrap();
    let open = |name: &str| host.workspace(&scratch.root).name(name).open().unwrap();
    let mut calls = Vec::new();
    for _ in 0..8 {
        // Opening it anew gives it no further share.
        let busy = open("busy");
        let mut call = Box::pin(async move {
            busy.call("test", "hostile", json!({ "mode": "spin" }))
                .await
        });
        assert!(futures_util::poll!(&mut call).is_pending());
        calls.push(call);
    }
    let error = open("busy")
        .call("test", "hostile", json!({}))
        .await
        .unwrap_err();
    assert_eq!((error.code, error.retryable), (ErrorCode::Overloaded, true));
    assert_eq!(
        payload(
            &open("quiet")
                .call("test", "hostile", json!({}))
                .await
                .unwrap()
        ),
        "done"
    );
}

#[tokio::test]
async fn each_call_is_a_tracing_span() {
    let scratch = Scratch::new();
    let workspace = scratch.with_limits(&[]).await;
    let file = std::fs::File::create(scratch.base.join("trace")).unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_writer(std::sync::Mutex::new(file))
        .with_span_events(tracing_subscriber::fmt::format::FmtSpan::CLOSE);
    // With one subscriber alone, tracing asks whichever thread gets to a span first whether it is wanted.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let _default = tracing::subscriber::set_default(subscriber.finish());
    workspace
        .call("ann", "read", json!({ "path": "gone" }))
        .await
        .unwrap_err();
    assert_has(
        scratch.text("../trace"),
        &[
            "filecell.call",
            "caller=\"ann\"",
            "tool=\"read\"",
            "outcome=\"not_found\"",
        ],
    );
}

#[tokio::test]
async fn a_configuration_gives_the_host_and_workspaces_that_the_command_gets() {
    let scratch = Scratch::new();
    scratch.write("a.pem", "key");
    let text = "state = 'state'\ndeny = ['*.pem']\noffer = ['read', 'search']\n\
                workspaces.acme = { path = 'ws', offer = ['read', 'list_files'] }";
    let config = Config::load(scratch.beside("c.toml", text)).unwrap();
    let host = config
        .host()
        .unwrap()
        .cache(crate::support::cache_home().join("filecell"))
        .build()
        .await
        .unwrap();
    let named = config
        .workspace(&host, config.default_workspace().unwrap())
        .open()
        .unwrap();
    let by_path = config.workspace(&host, &scratch.base).open().unwrap();
    assert_eq!(
        (
            named.tools().await.unwrap().len(),
            by_path.tools().await.unwrap().len()
        ),
        (1, 2)
    );
    for (workspace, path) in [(named, "a.pem"), (by_path, "c.toml")] {
        let error = workspace
            .call("test", "read", json!({ "path": path }))
            .await
            .unwrap_err();
        assert_eq!(error.code, ErrorCode::Denied);
    }
    assert_eq!(scratch.logged("workspace")[0], "acme");
    let error = Config::load(scratch.beside("bad.toml", "\nofer = []")).unwrap_err();
    assert_has(error.to_string(), &["bad.toml", "line 2", "ofer"]);
}

#[tokio::test]
async fn a_component_from_no_bytes_is_refused_even_if_its_label_names_a_file() {
    let component = Component::bytes(guest("hostile").to_str().unwrap(), []);
    let error = host_builder()
        .component(component)
        .build()
        .await
        .unwrap_err();
    assert_has(error.to_string(), &["not a WebAssembly component"]);
}

#[tokio::test]
async fn an_instance_that_was_made_ahead_is_held_to_its_own_calls_limits() {
    let scratch = Scratch::new();
    scratch.write("a", "line\n".repeat(1000));
    let host = host_builder().state(&scratch.state).build().await.unwrap();
    let search = async |pairs: &[(&str, &str)]| {
        let workspace = host
            .workspace(&scratch.root)
            .limits(limits(pairs))
            .open()
            .unwrap();
        let outcome = workspace
            .call("test", "search", json!({ "pattern": "line" }))
            .await;
        // Lets the next instance be made.
        for _ in 0..10 {
            tokio::task::yield_now().await;
        }
        outcome
    };
    assert!(search(&[]).await.unwrap().next.is_none());
    assert!(search(&[("text", "4KiB")]).await.unwrap().next.is_some());
    assert_has(
        search(&[("memory", "1MiB")]).await.unwrap_err().message,
        &["memory limit of 1 MiB"],
    );
}
