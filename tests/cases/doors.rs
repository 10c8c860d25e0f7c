//! Making a case's call through each door, and putting what comes back into one form.

use crate::case::Case;
use crate::support::mcp::{Client, Revision};
use crate::support::web::Server;
use crate::support::{Scratch, host_builder};
use filecell::{Host, Limits, Workspace};
use serde_json::{Value, json};
use std::fs;

const CALLER: &str = "test";
const TOKEN: &str = "token";
const MAX_PAGES: usize = 2000;

#[derive(Clone, Copy, Debug)]
pub enum Door {
    Library,
    Stdio(Revision),
    Http,
}

/// What a door said and recorded, without what differs from run to run.
#[derive(PartialEq)]
pub struct Transcript {
    /// Each has `content`, `next`, `attachments` and `error`.
    pub replies: Vec<Value>,
    pub records: Vec<Value>,
}

impl std::fmt::Display for Transcript {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        json!([self.records, self.replies])
            .to_string()
            .fmt(formatter)
    }
}

impl Door {
    pub const ALL: [Self; 4] = [
        Self::Library,
        Self::Stdio(Revision::WithHandshake),
        Self::Stdio(Revision::Stateless),
        Self::Http,
    ];

    pub fn run(self, case: &Case, scratch: &Scratch) -> Transcript {
        let mut serve = scratch.command(&["serve", "--caller", CALLER]);
        serve.args(&case.flags);
        let replies = match self {
            Self::Library => {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()
                    .unwrap();
                let (_host, workspace) = runtime.block_on(open(&case.flags, scratch));
                follow(case, scratch, |arguments| {
                    match runtime.block_on(workspace.call(CALLER, &case.call, arguments)) {
                        Ok(reply) => {
                            let attachments =
                                Some(reply.attachments).filter(|list| !list.is_empty());
                            common_form(
                                json!(reply.content),
                                json!(reply.next),
                                json!(attachments),
                                Value::Null,
                            )
                        }
                        Err(error) => common_form(
                            json!([{ "type": "text", "text": error.message }]),
                            Value::Null,
                            Value::Null,
                            json!(error),
                        ),
                    }
                })
            }
            Self::Stdio(revision) => {
                let mut client = Client::start_on(&mut serve, revision);
                follow(case, scratch, |arguments| {
                    from_mcp(client.call(&case.call, arguments))
                })
            }
            Self::Http => {
                let server = Server::start(serve.env("FILECELL_TOKEN", TOKEN));
                follow(case, scratch, |arguments| {
                    from_mcp(server.call(TOKEN, &case.call, arguments))
                })
            }
        };
        let records = scratch.records().into_iter().map(stable_record).collect();
        fs::remove_dir_all(&scratch.state).unwrap();
        Transcript { replies, records }
    }
}

/// The library's equivalent of `serve` with these flags.
async fn open(flags: &[String], scratch: &Scratch) -> (Host, Workspace) {
    let (mut host, mut offer) = (host_builder().state(&scratch.state), None);
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        match flag.as_str() {
            "--allow-write" => host = host.allow_write(true),
            "--offer" => offer = flags.next(),
            "--limit" => {
                let (name, value) = flags.next().unwrap().split_once('=').unwrap();
                host = host.limits(Limits::new().set(name, value).unwrap());
            }
            other => panic!("the library door does not know {other}"),
        }
    }
    let host = host.build().await.unwrap();
    let mut workspace = host.workspace(&scratch.root);
    if let Some(offer) = offer {
        workspace = workspace.tools(offer.split(','));
    }
    (host, workspace.open().unwrap())
}

fn follow(case: &Case, scratch: &Scratch, mut call: impl FnMut(Value) -> Value) -> Vec<Value> {
    let mut replies = vec![call(case.arguments(&scratch.root))];
    while case.follow
        && let Some(next) = replies.last().unwrap()["next"].as_object()
    {
        assert!(replies.len() < MAX_PAGES, "paging does not end");
        replies.push(call(next.clone().into()));
    }
    replies
}

fn from_mcp(mut result: Value) -> Value {
    let mut meta = result["_meta"].take();
    assert_eq!(
        result["isError"] == true,
        meta["filecell/error"].is_object()
    );
    assert!(result.get("structuredContent").is_none());
    // A link to the outbox is MCP's own, and only on the revisions that have links.
    result["content"]
        .as_array_mut()
        .unwrap()
        .retain(|block| block["type"] != "resource_link");
    common_form(
        result["content"].take(),
        meta["filecell/next"].take(),
        meta["filecell/attachments"].take(),
        meta["filecell/error"].take(),
    )
}

fn common_form(content: Value, next: Value, mut attachments: Value, error: Value) -> Value {
    remove_ids(&mut attachments);
    json!({ "content": content, "next": next, "attachments": attachments, "error": error })
}

fn stable_record(mut record: Value) -> Value {
    // How far a decoder reads ahead depends on how quick it is.
    if record.get("decoders").is_some() {
        record["bytes_read"].take();
    }
    for field in ["id", "call", "time", "duration_us", "prev", "hash"] {
        record[field].take();
    }
    remove_ids(&mut record["effects"]);
    record
}

fn remove_ids(list: &mut Value) {
    for item in list.as_array_mut().into_iter().flatten() {
        item["id"].take();
    }
}
