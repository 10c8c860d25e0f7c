//! What must hold after a case's call.

use crate::case::{After, Case, Image, Shape};
use crate::support::mcp::texts;
use crate::support::{Scratch, assert_has, sha256};
use base64::Engine;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub const CANARY: &str = "CANARY-7f3a";
const RAW_ERRORS: [&str; 7] = [
    "os error",
    "ENOENT",
    "EISDIR",
    "ENOTDIR",
    "Errno",
    "panicked",
    "wasm backtrace",
];

pub fn files_under(folder: &Path) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(files_under(&entry.path()));
        } else {
            files.insert(entry.path());
        }
    }
    files
}

pub fn check_disk(case: &Case, scratch: &Scratch, before: &BTreeSet<PathBuf>, secret: &Path) {
    let mut allowed = before.clone();
    for (name, after) in &case.after {
        let path = scratch.root.join(name);
        match after {
            After::Exists(exists) => assert_eq!(path.symlink_metadata().is_ok(), *exists, "{name}"),
            After::Holds(spec) => {
                assert_eq!(fs::read(&path).unwrap(), spec.content(), "{name}");
                let mode = path.metadata().unwrap().permissions().mode() & 0o777;
                assert_eq!(spec.mode().unwrap_or(mode), mode, "{name}");
            }
        }
        allowed.insert(path);
    }
    assert!(
        files_under(&scratch.root).is_subset(&allowed),
        "a stray file is left"
    );
    assert_eq!(files_under(secret.parent().unwrap()).len(), 1);
    assert_eq!(fs::read_to_string(secret).unwrap(), CANARY);
}

pub fn check_replies(case: &Case, scratch: &Scratch, replies: &[Value]) {
    for reply in replies {
        assert!(texts(reply).concat().len() <= 64 << 10 && !texts(reply).contains(&""));
    }
    let last = replies.last().unwrap();
    let shown = replies
        .iter()
        .flat_map(texts)
        .collect::<Vec<_>>()
        .join("\n");
    let payload: String = replies.iter().map(|reply| texts(reply)[0]).collect();
    match &case.error {
        None => assert!(last["error"].is_null(), "{shown}"),
        Some(code) => {
            assert!(shown.starts_with(&format!("error[{code}]")), "{shown}");
            assert_eq!(
                last["error"],
                json!({ "code": code, "retryable": false, "tool": case.call, "message": shown })
            );
        }
    }
    if let Some(text) = &case.text {
        assert!(
            payload.as_bytes() == text.content(),
            "wrong text: {payload:.200}"
        );
    }
    assert_has(
        &shown,
        &case.has.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    for word in &case.lacks {
        assert!(!shown.contains(word), "{word:?} is in {shown}");
    }
    for pattern in &case.matches {
        let regex = regex_lite::Regex::new(pattern).unwrap();
        assert!(regex.is_match(&shown), "{pattern:?} does not match {shown}");
    }
    if let Some(name) = &case.digest_of {
        assert_has(
            &shown,
            &[&sha256(fs::read(scratch.root.join(name)).unwrap())],
        );
    }
    if let Some(folder) = &case.lists_once {
        let listed = payload
            .lines()
            .map(|row| scratch.root.join(row.split('\t').next().unwrap()));
        assert!(listed.eq(files_under(&scratch.root.join(folder))));
    }
    assert!(
        !case.more || last["next"].is_object(),
        "there is no way to continue"
    );
    if let Some(image) = &case.image {
        check_image(image, last);
    }

    let everything = json!(replies).to_string();
    let host_path = scratch
        .base
        .to_str()
        .filter(|_| !case.names_the_host_path());
    for word in RAW_ERRORS.into_iter().chain([CANARY]).chain(host_path) {
        assert!(!everything.contains(word), "{word:?} is in {shown}");
    }
}

fn check_image(wanted: &Image, reply: &Value) {
    let block = reply["content"]
        .as_array()
        .unwrap()
        .iter()
        .find(|block| block["type"] == "image");
    assert_eq!(block.is_some(), !matches!(wanted, Image::IsSent(false)));
    let Some(block) = block else { return };
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(block["data"].as_str().unwrap())
        .unwrap();
    assert_eq!(block["mimeType"], infer::get(&bytes).unwrap().mime_type());
    let size = imagesize::blob_size(&bytes).unwrap();
    assert!(size.width.max(size.height) <= 2000 && bytes.len() <= 3_750_000);
    if let Image::Shaped { shape } = wanted {
        assert_eq!(
            *shape,
            if size.width > size.height {
                Shape::Wide
            } else {
                Shape::Tall
            }
        );
    }
}
