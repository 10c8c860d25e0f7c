//! What a case says. A key that is not here is an error.

use crate::file_spec::FileSpec;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(default)]
    pub needs_exact_names: bool,
    #[serde(default)]
    pub files: BTreeMap<String, FileSpec>,
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub before: Vec<EarlierCall>,
    pub call: String,
    args: Map<String, Value>,
    #[serde(default)]
    nulls: Vec<String>,
    #[serde(default)]
    pub follow: bool,

    pub error: Option<String>,
    pub text: Option<FileSpec>,
    #[serde(default)]
    pub has: Vec<String>,
    #[serde(default)]
    pub lacks: Vec<String>,
    #[serde(default)]
    pub matches: Vec<String>,
    pub digest_of: Option<String>,
    pub lists_once: Option<String>,
    #[serde(default)]
    pub more: bool,
    pub image: Option<Image>,
    #[serde(default)]
    pub after: BTreeMap<String, After>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EarlierCall {
    pub call: String,
    pub args: Value,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Image {
    IsSent(bool),
    Shaped { shape: Shape },
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Wide,
    Tall,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum After {
    Exists(bool),
    Holds(FileSpec),
}

pub fn parse(text: &str) -> Result<Vec<Case>, toml::de::Error> {
    toml::from_str::<CaseFile>(text).map(|file| file.case)
}

impl Case {
    pub fn arguments(&self, root: &Path) -> Value {
        let json = Value::from(self.args.clone()).to_string();
        let mut arguments: Value = json
            .replace("{root}", root.to_str().unwrap())
            .parse()
            .unwrap();
        for name in &self.nulls {
            arguments[name] = Value::Null;
        }
        arguments
    }

    pub fn names_the_host_path(&self) -> bool {
        self.args
            .values()
            .any(|value| value.to_string().contains("{root}"))
    }

    pub fn may_write(&self) -> bool {
        self.flags.iter().any(|flag| flag.starts_with("--allow-"))
    }
}

pub fn check_that_misspelt_keys_are_refused() {
    let with = |line: &str| {
        parse(&format!(
            "[[case]]\nname = 'a'\ncall = 'read'\nargs = {{}}\n{line}"
        ))
    };
    for (right, wrong) in [
        ("has = ['a']", "hass = ['a']"),
        (
            "files = { a = { text = 'a', mode = 1 } }",
            "files = { a = { text = 'a', mod = 1 } }",
        ),
        (
            "after = { a = { hex = '00' } }",
            "after = { a = { hexx = '00' } }",
        ),
        (
            "image = { shape = 'wide' }",
            "image = { shape = 'wide', shap = 'tall' }",
        ),
    ] {
        assert!(with(right).is_ok() && with(wrong).is_err(), "{wrong}");
    }
}
