//! `every_tool.json` has a call of each built-in tool, with a pattern for its answer. The tests of
//! the packages, the adapters and the OpenClaw plugin all make those calls.

use crate::support::Scratch;
use regex_lite::Regex;
use serde_json::Value;
use std::collections::BTreeSet;

#[tokio::test]
async fn the_list_has_a_working_call_of_every_built_in_tool() {
    let calls: Vec<Value> = serde_json::from_str(include_str!("every_tool.json")).unwrap();
    let scratch = Scratch::new();
    let workspace = scratch.managed(&[]).await;
    let tools = workspace.tools().await.unwrap();
    let mut uncalled = BTreeSet::from_iter(tools.iter().map(|tool| tool.name.as_str()));
    for call in &calls {
        let tool = call["tool"].as_str().unwrap();
        let reply = workspace.call("test", tool, call["args"].clone()).await;
        let content = reply.unwrap().content;
        let answer = Vec::from_iter(content.iter().filter_map(|block| block.as_text())).join("\n");
        let pattern = Regex::new(call["answer"].as_str().unwrap()).unwrap();
        assert!(pattern.is_match(&answer), "{tool}: {answer}");
        uncalled.remove(tool);
    }
    assert!(uncalled.is_empty(), "add {uncalled:?} to every_tool.json");
}
