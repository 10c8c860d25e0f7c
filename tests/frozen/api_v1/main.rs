//! A program that uses every public item of the first release's `filecell` crate. It must build and
//! pass, unedited, against every later release.
//!
//! usage: frozen_api_v1 SCRATCH_FOLDER CACHE_FOLDER PROBE.wasm

use filecell::{
    Attachment, AttachmentSink, AuditSink, Component, Content, Delivery, DeliveryError, Effect,
    Error, ErrorCode, Host, HostBuilder, IngestStatus, Ingested, Limits, Receipt, Record, Reply,
    ToolError, ToolInfo, Webhook, Workspace, WorkspaceBuilder,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Requires each type to have these traits, and to be sent and shared between threads.
macro_rules! implements {
    ($($types:ty),+ => $first:path $(, $more:path)*) => {{
        fn check<T: Send + Sync + 'static + $first $(+ $more)*>() {}
        $(check::<$types>();)+
    }};
}

fn traits() {
    implements!(Host, Workspace, Limits, Component, Attachment => Clone, Debug);
    implements!(Reply, Content, ToolError, ToolInfo, Ingested, Receipt, Record => Clone, Debug, Serialize);
    implements!(Effect, ErrorCode, Delivery, IngestStatus => Copy, Debug, Eq, Serialize);
    implements!(Effect, Delivery, Receipt => DeserializeOwned);
    implements!(Effect => Hash, Ord);
    implements!(ErrorCode => Hash, Display);
    implements!(Content => PartialEq);
    implements!(Error, ToolError, DeliveryError => std::error::Error);
    implements!(DeliveryError => Clone);
    implements!(Webhook => Clone, AttachmentSink);
    implements!(HostBuilder, Limits => Default);
    implements!(WorkspaceBuilder => Sized);
}

fn error_codes() {
    use ErrorCode::*;
    let codes = [
        NotFound,
        Ambiguous,
        IsDirectory,
        NotDirectory,
        NotRegularFile,
        AlreadyExists,
        OutsideWorkspace,
        Denied,
        TooLarge,
        UnsupportedFormat,
        PasswordRequired,
        Corrupt,
        InvalidArguments,
        Unreadable,
        NoMatch,
        MultipleMatches,
        Unavailable,
        Other,
        UnknownTool,
        Timeout,
        ResourceLimit,
        ToolCrashed,
        Cancelled,
        Overloaded,
        Conflict,
        DeliveryFailed,
        AuditFailed,
    ];
    let names = "not_found ambiguous is_directory not_directory not_regular_file already_exists \
        outside_workspace denied too_large unsupported_format password_required corrupt invalid_arguments \
        unreadable no_match multiple_matches unavailable other unknown_tool timeout resource_limit \
        tool_crashed cancelled overloaded conflict delivery_failed audit_failed";
    assert_eq!(codes.map(ErrorCode::as_str).join(" "), names);
    assert_eq!(codes.map(|code| code.to_string()).join(" "), names);
    assert_eq!(json!(codes), json!(names.split(' ').collect::<Vec<_>>()));
}

fn every_limit() -> Result<Limits, Error> {
    let sizes = [
        "text",
        "image",
        "reply",
        "attach",
        "ingest",
        "write",
        "decode",
        "arguments",
        "memory",
    ];
    let mut limits = Limits::new().set("time", "1m")?;
    for name in sizes
        .into_iter()
        .chain(["decoder-memory", "outbox", "component", "audit-file"])
    {
        limits = limits.set(name, "64MiB")?;
    }
    for name in [
        "image-side",
        "handles",
        "workspace-concurrency",
        "queue",
        "concurrency",
    ] {
        limits = limits.set(name, "16")?;
    }
    Ok(limits)
}

#[derive(Clone, Default)]
struct Records(Arc<Mutex<Vec<Record>>>);

impl AuditSink for Records {
    fn append(&self, record: &Record) -> io::Result<()> {
        self.0.lock().unwrap().push(record.clone());
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}

struct Chat;

impl AttachmentSink for Chat {
    fn deliver(
        &self,
        file: Attachment,
    ) -> Pin<Box<dyn Future<Output = Result<Delivery, DeliveryError>> + Send + '_>> {
        Box::pin(async move {
            let Attachment {
                id,
                name,
                media_type,
                data,
                sha256,
                target,
                workspace,
                caller,
                idempotency_key,
                ..
            } = file;
            assert_eq!(
                [name, media_type, workspace, caller],
                ["a.txt", "text/plain", "acme", "ann"]
            );
            assert_eq!(
                (id.len(), sha256.len(), idempotency_key.len(), data),
                (36, 64, 64, b"hello".to_vec())
            );
            match target.as_deref() {
                Some("later") => Ok(Delivery::Queued),
                Some("busy") => Err(DeliveryError::passing("busy")),
                Some(_) => Ok(Delivery::Delivered),
                None => Err(DeliveryError::permanent(String::from("no chat"))),
            }
        })
    }
}

async fn set_up_errors(folder: &Path, builder: impl Fn() -> HostBuilder, probe: &Path) {
    let Err(Error::Setting { name, reason, .. }) = Limits::new().set("time", "soon") else {
        panic!()
    };
    assert!(name.contains("time") && reason.contains("soon"));
    let load =
        async |component: Component| builder().component(component).build().await.unwrap_err();
    let Error::Component {
        component, reason, ..
    } = load(Component::bytes("junk", *b"junk")).await
    else {
        panic!()
    };
    assert!(component.contains("junk") && reason.contains("component"));
    let Error::Digest {
        component,
        pinned,
        actual,
        ..
    } = load(Component::file(probe).sha256("00")).await
    else {
        panic!()
    };
    assert!(component.contains("probe") && pinned == "00" && actual.len() == 64);
    let Error::NotGranted {
        component,
        tool,
        needed,
        ..
    } = load(Component::file(probe)).await
    else {
        panic!()
    };
    assert!(
        component.contains("probe") && tool == "probe" && needed == [Effect::Attach, Effect::Write]
    );

    let host = builder().state(probe).build().await.unwrap();
    let Err(Error::Workspace { path, cause, .. }) = host.workspace(folder.join("absent")).open()
    else {
        panic!()
    };
    assert_eq!(
        (path, cause.kind()),
        (folder.join("absent"), io::ErrorKind::NotFound)
    );
    let Err(Error::State { path, cause, .. }) = host.workspace(folder).open() else {
        panic!()
    };
    let _: (PathBuf, io::Error) = (path, cause);
}

async fn trip(workspace: Workspace) {
    let Ingested {
        path,
        hint,
        bytes,
        sha256,
        status,
        ..
    } = workspace
        .ingest("ann", "a.txt", &b"hello"[..])
        .await
        .unwrap();
    assert_eq!(
        (hint, bytes, status),
        (
            format!("[media attached: {path}]"),
            5u64,
            IngestStatus::Created
        )
    );
    assert_eq!(
        workspace
            .ingest("ann", "a.txt", &b"hello"[..])
            .await
            .unwrap()
            .status,
        IngestStatus::Existing
    );

    let Reply {
        content,
        next,
        attachments,
        ..
    } = workspace
        .call("ann", "read", json!({ "path": path }))
        .await
        .unwrap();
    let _: (Option<Map<String, Value>>, Vec<Receipt>) = (next, attachments);
    match &content[0] {
        Content::Text { text, .. } => assert_eq!(Some(text.as_str()), content[0].as_text()),
        Content::Image {
            data, media_type, ..
        } => panic!("{:?}", (data as &Vec<u8>, *media_type as &'static str)),
        _ => panic!(),
    }
    assert_eq!(
        json!(content[0]),
        json!({ "type": "text", "text": "hello" })
    );

    let attach = async |target: Value| {
        workspace
            .call(
                "ann",
                "attach_file",
                json!({ "path": path, "target": target }),
            )
            .await
    };
    assert_eq!(
        attach(json!("later")).await.unwrap().attachments[0].status,
        Delivery::Queued
    );
    let receipt = attach(json!("chat")).await.unwrap().attachments.remove(0);
    let Receipt {
        id,
        name,
        media_type,
        bytes,
        sha256: digest,
        target,
        status,
        ..
    } = receipt;
    assert_eq!(
        (id.len(), &*name, &*media_type, bytes, digest),
        (36, "a.txt", "text/plain", 5u64, sha256)
    );
    assert_eq!(
        (target.as_deref(), status),
        (Some("chat"), Delivery::Delivered)
    );
    for (target, is_passing) in [(json!("busy"), true), (Value::Null, false)] {
        let ToolError {
            code,
            retryable,
            tool,
            message,
            ..
        } = attach(target).await.unwrap_err();
        assert_eq!(
            (code, retryable, &*tool),
            (ErrorCode::DeliveryFailed, is_passing, "attach_file")
        );
        assert!(message.starts_with("error[delivery_failed]"));
    }
    assert!(DeliveryError::passing("busy").is_passing());

    for denied in ["a.pem", "vendor/a", "private"] {
        let error = workspace
            .call(
                "ann",
                "write_file",
                json!({ "path": denied, "content": "" }),
            )
            .await
            .unwrap_err();
        assert_eq!(error.code, ErrorCode::Denied);
    }
}

fn check_record(record: Record) {
    let Record {
        v,
        id,
        time,
        event,
        call,
        workspace,
        caller,
        tool,
        component,
        decoders,
        arguments,
        opened,
        opened_omitted,
        effects,
        outcome,
        retryable,
        duration_us,
        bytes_in,
        bytes_out,
        bytes_read,
        ..
    } = record;
    let _: (String, String, Option<String>, Vec<String>, Vec<Value>) =
        (id, time, component, decoders, effects);
    let _: ([&'static str; 2], [u64; 4]) = (
        [event, outcome],
        [opened_omitted, duration_us, bytes_in, bytes_out],
    );
    assert_eq!(
        (v, call, retryable, bytes_read),
        (1u32, None::<String>, false, 5u64)
    );
    assert_eq!(
        [&workspace, &caller, &tool, event, outcome],
        ["acme", "ann", "read", "tool.call", "ok"]
    );
    assert_eq!(
        (arguments, opened),
        (
            json!({ "path": "uploads/a.txt" }),
            vec!["uploads/a.txt".to_owned()]
        )
    );
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, cache, probe] = &paths[..] else {
        return Err("three paths are needed".into());
    };
    traits();
    error_codes();
    // It is only made, and never used to send.
    let webhook = Webhook::new("http://127.0.0.1:9/", b"secret")?.timeout(Duration::from_secs(1));
    let builder = || {
        Host::builder()
            .cache(cache)
            .attachment_sink(webhook.clone())
    };
    set_up_errors(folder, builder, probe).await;

    let records = Records::default();
    let host: Host = builder()
        .state(folder.join("state"))
        .limits(every_limit()?)
        .allow_write(true)
        .component(Component::file(probe).limits(Limits::default()))
        .grant("probe", Effect::Attach)
        .grant(String::from("probe"), Effect::Write)
        .deny("*.pem")
        .deny_writing("vendor/")
        .protect(folder.join("private"))
        .audit_key(*b"key")
        .audit_sink(records.clone())
        .attachment_sink(Chat)
        .build()
        .await?;
    let offered = ["read", "attach_file", "write_file", "probe"];
    let workspace = host
        .workspace(folder)
        .name("acme")
        .limits(Limits::new())
        .tools(offered)
        .open()?;
    assert_eq!(workspace.name(), "acme");
    let ToolInfo {
        name,
        description,
        schema,
        effects,
        sha256,
        ..
    } = workspace.tools().await?.remove(1);
    assert_eq!(
        (&*name, &schema["type"], effects, sha256.len()),
        ("attach_file", &json!("object"), vec![Effect::Attach], 64)
    );
    assert!(!description.is_empty());

    // In a task, since its futures must be `Send`.
    tokio::spawn(trip(workspace)).await?;
    let read = records
        .0
        .lock()
        .unwrap()
        .iter()
        .find(|record| record.tool == "read")
        .cloned();
    check_record(read.ok_or("the read has no record")?);
    let _: fn() -> std::process::ExitCode = filecell::cli::main;
    println!("every item works");
    Ok(())
}
