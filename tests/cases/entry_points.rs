//! Making a case's call through each entry point, and putting what comes back into one form.

use crate::case::Case;
use crate::support::mcp::{Client, Revision};
use crate::support::package::{Gateway, Language, installed};
use crate::support::web::Server;
use crate::support::{Scratch, cache_home, host_builder};
use filecell::{Host, Limits, Workspace};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

const CALLER: &str = "test";
const TOKEN: &str = "token";
const MAX_PAGES: usize = 2000;

#[derive(Clone, Copy, Debug)]
pub enum EntryPoint {
    Library,
    Stdio(Revision),
    Http,
    Package(Language),
}

/// What an entry point said and recorded, without what differs from run to run.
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

impl EntryPoint {
    /// The library, and then any that the environment asks to have compared with it.
    pub fn chosen() -> Vec<Self> {
        if installed().is_some() {
            return vec![
                Self::Library,
                Self::Package(Language::Python),
                Self::Package(Language::Node),
            ];
        }
        if std::env::var_os("FILECELL_ALL_ENTRY_POINTS").is_none() {
            return vec![Self::Library];
        }
        vec![
            Self::Library,
            Self::Stdio(Revision::WithHandshake),
            Self::Stdio(Revision::Stateless),
            Self::Http,
        ]
    }

    pub fn run(self, case: &Case, scratch: &Scratch) -> Transcript {
        let mut serve = scratch.command(&["serve", "--caller", CALLER, "--send", "pictures"]);
        serve.args(&case.flags);
        let replies = match self {
            Self::Library => {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()
                    .unwrap();
                let (_host, workspace) = runtime.block_on(Setup::new(&case.flags, scratch).open());
                follow(case, scratch, |tool, arguments| {
                    from_library(
                        match runtime.block_on(workspace.call(CALLER, tool, arguments)) {
                            Ok(reply) => json!(reply),
                            Err(error) => json!({ "error": error }),
                        },
                    )
                })
            }
            Self::Stdio(revision) => {
                let mut client = Client::start_on(&mut serve, revision);
                follow(case, scratch, |tool, arguments| {
                    from_mcp(client.call(tool, arguments))
                })
            }
            Self::Http => {
                let server = Server::start(serve.env("FILECELL_TOKEN", TOKEN));
                follow(case, scratch, |tool, arguments| {
                    from_mcp(server.call(TOKEN, tool, arguments))
                })
            }
            Self::Package(language) => {
                let setup = json!(Setup::new(&case.flags, scratch));
                let mut gateway = Gateway::start(language, &setup, &cache_home());
                let replies = follow(case, scratch, |tool, arguments| {
                    from_library(gateway.call(tool, arguments))
                });
                gateway.close();
                replies
            }
        };
        let records = scratch.records().into_iter().map(stable_record).collect();
        fs::remove_dir_all(&scratch.state).unwrap();
        Transcript { replies, records }
    }
}

/// A library's equivalent of `serve` with a case's flags.
#[derive(Default, Serialize)]
struct Setup {
    root: PathBuf,
    state: PathBuf,
    allow_write: bool,
    allow_manage: bool,
    offer: Option<Vec<String>>,
    deny: Vec<String>,
    limits: BTreeMap<String, String>,
}

impl Setup {
    fn new(flags: &[String], scratch: &Scratch) -> Self {
        let mut setup = Self {
            root: scratch.root.clone(),
            state: scratch.state.clone(),
            ..Self::default()
        };
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            match flag.as_str() {
                "--allow-write" => setup.allow_write = true,
                "--allow-manage" => setup.allow_manage = true,
                "--offer" => {
                    setup.offer = Some(flags.next().unwrap().split(',').map(Into::into).collect())
                }
                "--deny" => setup.deny.push(flags.next().unwrap().clone()),
                "--limit" => {
                    let (name, value) = flags.next().unwrap().split_once('=').unwrap();
                    setup.limits.insert(name.into(), value.into());
                }
                other => panic!("the library entry points do not know {other}"),
            }
        }
        setup
    }

    async fn open(self) -> (Host, Workspace) {
        let mut host = host_builder()
            .state(self.state)
            .allow_write(self.allow_write)
            .allow_manage(self.allow_manage);
        for pattern in self.deny {
            host = host.deny(pattern);
        }
        for (name, value) in &self.limits {
            host = host.limits(Limits::new().set(name, value).unwrap());
        }
        let host = host.build().await.unwrap();
        let mut workspace = host.workspace(self.root);
        if let Some(offer) = self.offer {
            workspace = workspace.tools(offer);
        }
        (host, workspace.open().unwrap())
    }
}

fn follow(
    case: &Case,
    scratch: &Scratch,
    mut call: impl FnMut(&str, Value) -> Value,
) -> Vec<Value> {
    for earlier in &case.before {
        let reply = call(&earlier.call, earlier.args.clone());
        assert!(reply["error"].is_null(), "{reply}");
    }
    let mut replies = vec![call(&case.call, case.arguments(&scratch.root))];
    while case.follow
        && let Some(next) = replies.last().unwrap()["next"].as_object()
    {
        assert!(replies.len() < MAX_PAGES, "paging does not end");
        replies.push(call(&case.call, next.clone().into()));
    }
    replies
}

fn from_library(mut answer: Value) -> Value {
    let error = answer["error"].take();
    if error.is_object() {
        answer["content"] = json!([{ "type": "text", "text": error["message"] }]);
    }
    let attachments = Some(answer["attachments"].take()).filter(|list| *list != json!([]));
    common_form(
        answer["content"].take(),
        answer["next"].take(),
        attachments.into(),
        error,
    )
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

fn common_form(mut content: Value, next: Value, mut attachments: Value, error: Value) -> Value {
    let clock = regex_lite::Regex::new(r"It is now \d{4}-\d\d-\d\dT[\d:]{8}Z").unwrap();
    for block in content.as_array_mut().unwrap() {
        if let Some(Value::String(text)) = block.get_mut("text") {
            *text = clock.replace(text, "It is now NOW").into();
        }
    }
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
