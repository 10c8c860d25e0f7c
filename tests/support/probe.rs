//! Scripts for the probe guest, which stages whatever it is told to.

use filecell::{Component, Effect, HostBuilder};
use serde_json::{Value, json};

pub fn with_probe(host: HostBuilder) -> HostBuilder {
    let host = host.component(Component::file(super::guest("probe")));
    let effects = [
        Effect::Attach,
        Effect::Write,
        Effect::Move,
        Effect::Delete,
        Effect::Undo,
    ];
    effects
        .into_iter()
        .fold(host, |host, effect| host.grant("probe", effect))
}

/// Each step is an action and its paths, such as `Move a b`. One that needs an open file opens its first path.
pub fn script(steps: &[impl AsRef<str>]) -> Value {
    let mut operations = Vec::new();
    for step in steps {
        let words = Vec::from_iter(step.as_ref().split(' '));
        let mut push = |action: &str, on: usize| {
            operations.push(json!({
                "action": action, "on": on, "other": 0, "path": words[1], "other_path": words.get(2).unwrap_or(&""),
                "offset": 0, "length": 0, "follow": false, "open_flags": 0, "descriptor_flags": 1,
            }));
        };
        if matches!(words[0], "Replace" | "Append" | "Copy" | "Attach") {
            push("Open", 0);
            push(words[0], 1);
            push("Close", 1);
        } else {
            push(words[0], 0);
        }
    }
    json!({ "operations": operations, "ending": "AsStaged" })
}
