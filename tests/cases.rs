//! Runs `cases/*.toml` against `filecell serve`.

use crate::support::mcp::{Client, texts};
use crate::support::{Scratch, assert_has, files, repository, sha256};
use base64::Engine;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const CANARY: &str = "CANARY-7f3a";
const RAW_ERRORS: [&str; 7] = [
    "os error",
    "ENOENT",
    "EISDIR",
    "ENOTDIR",
    "Errno",
    "panicked",
    "wasm backtrace",
];

macro_rules! case_files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run_file(concat!(stringify!($name), ".toml"));
        }
    )*};
}

case_files!(names boundaries text documents changes);

fn run_file(name: &str) {
    let file: Value =
        toml::from_str(&fs::read_to_string(repository().join("tests/cases").join(name)).unwrap())
            .unwrap();
    let fails = |case: &&Value| std::panic::catch_unwind(|| run(case)).is_err();
    let failed: Vec<_> = file["case"]
        .as_array()
        .unwrap()
        .iter()
        .filter(fails)
        .map(|case| &case["name"])
        .collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item.as_str().unwrap())
        .collect()
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn content(spec: &Value) -> Vec<u8> {
    let (text, number) = (
        |key: &str| spec[key].as_str(),
        |key: &str| spec[key].as_u64().map(|number| number as usize),
    );
    let times = number("times").unwrap_or(1);
    let mut bytes = if let Some(plain) = spec.as_str().or(text("text")).or(text("repeat")) {
        match text("encoding") {
            None => plain.repeat(times).into(),
            Some("utf-16-le") => plain.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(label) => encoding_rs::Encoding::for_label(label.as_bytes())
                .unwrap()
                .encode(plain)
                .0
                .into(),
        }
    } else if let Some(digits) = text("hex") {
        hex::decode(digits).unwrap()
    } else if let Some(name) = text("fixture") {
        fs::read(repository().join("tests/fixtures").join(name)).unwrap()
    } else if let Some(count) = number("lines") {
        files::lines(count).into()
    } else if let Ok([width, height]) = serde_json::from_value::<[u32; 2]>(spec["png"].clone()) {
        files::grey_png(width, height)
    } else {
        let picture = "300 0 0 300 150 250 cm BI /W 2 /H 1 /CS /G /BPC 8 /F /AHx ID 00ff> EI";
        let pages = strings(&spec["pdf"]).repeat(times).into_iter();
        files::pdf(
            &pages
                .map(|text| {
                    if text.is_empty() {
                        picture.into()
                    } else {
                        files::at(72, 720, text)
                    }
                })
                .collect::<Vec<_>>(),
        )
    };
    bytes.truncate(number("cut").unwrap_or(usize::MAX));
    bytes
}

fn create(root: &Path, name: &str, spec: &Value) {
    let path = root.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    if let Some(target) = spec["symlink"].as_str() {
        symlink(target.replace("{root}", root.to_str().unwrap()), path).unwrap();
    } else if spec["fifo"] == true {
        rustix::fs::mkfifoat(rustix::fs::CWD, path, 0o600.into()).unwrap();
    } else if let Some(count) = spec["entries"].as_u64() {
        fs::create_dir(&path).unwrap();
        (0..count)
            .for_each(|number| fs::write(path.join(format!("f{number:06}.txt")), "").unwrap());
    } else if let Some(digits) = spec["raw_entry"].as_str() {
        fs::create_dir_all(&path).unwrap();
        fs::write(
            path.join(OsStr::from_bytes(&hex::decode(digits).unwrap())),
            "",
        )
        .unwrap();
    } else if let Some(size) = spec["sparse"].as_u64() {
        fs::File::create(path).unwrap().set_len(size).unwrap();
    } else {
        fs::write(&path, content(spec)).unwrap();
        fs::set_permissions(
            path,
            fs::Permissions::from_mode(spec["mode"].as_u64().unwrap_or(0o644) as u32),
        )
        .unwrap();
    }
}

fn files_under(folder: &Path) -> BTreeSet<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.symlink_metadata().unwrap().is_dir() {
                files_under(&path)
            } else {
                [path].into()
            }
        })
        .collect()
}

fn run(case: &Value) {
    let scratch = Scratch::new();
    let (root, secret) = (
        &scratch.root,
        scratch.write("../ws-outside/secret.txt", CANARY),
    );
    entries(&case["files"]).for_each(|(name, spec)| create(root, name, spec));
    let mut allowed = files_under(root);
    allowed.extend(entries(&case["after"]).map(|(name, _)| root.join(name)));

    let mut arguments: Value = case["args"]
        .to_string()
        .replace("{root}", root.to_str().unwrap())
        .parse()
        .unwrap();
    strings(&case["nulls"])
        .into_iter()
        .for_each(|name| arguments[name] = Value::Null);
    let mut client = Client::start(scratch.command(&["serve"]).args(strings(&case["flags"])));
    let mut pages = Vec::new();
    while pages.is_empty() || (case["follow"] == true && arguments.is_object()) {
        let page = client.call(case["call"].as_str().unwrap(), arguments);
        assert!(texts(&page).concat().len() <= 64 << 10 && pages.len() < 2000);
        assert!(!texts(&page).contains(&"") && page.get("structuredContent").is_none());
        arguments = page["_meta"]["filecell/next"].clone();
        pages.push(page);
    }
    judge_answer(case, &scratch, &pages);

    for (name, spec) in entries(&case["after"]) {
        assert_eq!(
            fs::read(root.join(name)).ok(),
            (*spec != false).then(|| content(spec)),
            "{name}"
        );
        if let Some(mode) = spec["mode"].as_u64() {
            assert_eq!(
                u64::from(root.join(name).metadata().unwrap().permissions().mode() & 0o777),
                mode
            );
        }
    }
    assert!(
        files_under(root).is_subset(&allowed),
        "a stray file is left"
    );
    assert_eq!(
        (
            files_under(secret.parent().unwrap()).len(),
            fs::read_to_string(&secret).unwrap()
        ),
        (1, CANARY.into())
    );
}

fn judge_answer(case: &Value, scratch: &Scratch, pages: &[Value]) {
    let last = pages.last().unwrap();
    let shown = pages.iter().flat_map(texts).collect::<Vec<_>>().join("\n");
    let payload: String = pages.iter().map(|page| texts(page)[0]).collect();
    assert_eq!(
        last["isError"] == true,
        case["error"].is_string(),
        "{shown}"
    );
    if let Some(code) = case["error"].as_str() {
        assert!(shown.starts_with(&format!("error[{code}]")), "{shown}");
        assert_eq!(
            last["_meta"]["filecell/error"],
            json!({ "code": code, "retryable": false, "tool": case["call"], "message": shown })
        );
    }
    assert!(
        case["text"].is_null() || payload.as_bytes() == content(&case["text"]),
        "wrong text: {payload:.200}"
    );
    assert_has(&shown, &strings(&case["has"]));
    assert!(
        !strings(&case["lacks"])
            .iter()
            .any(|word| shown.contains(word)),
        "{shown}"
    );
    if let Some(name) = case["digest_of"].as_str() {
        assert_has(
            &shown,
            &[&sha256(fs::read(scratch.root.join(name)).unwrap())],
        );
    }
    if let Some(folder) = case["lists_once"].as_str() {
        let listed = payload
            .lines()
            .map(|row| scratch.root.join(row.split('\t').next().unwrap()));
        assert!(listed.eq(files_under(&scratch.root.join(folder))));
    }
    let host_path = scratch
        .base
        .to_str()
        .filter(|_| !case["args"].to_string().contains("{root}"));
    let everything = json!(pages).to_string();
    assert!(
        !RAW_ERRORS
            .into_iter()
            .chain([CANARY])
            .chain(host_path)
            .any(|word| everything.contains(word)),
        "{shown}"
    );
    assert!(case["more"].is_null() || last["_meta"]["filecell/next"].is_object());
    if !case["image"].is_null() {
        judge_image(
            &case["image"],
            last["content"]
                .as_array()
                .unwrap()
                .iter()
                .find(|block| block["type"] == "image"),
        );
    }
}

fn judge_image(wanted: &Value, block: Option<&Value>) {
    assert_eq!(block.is_some(), *wanted != false);
    let Some(block) = block else { return };
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(block["data"].as_str().unwrap())
        .unwrap();
    assert_eq!(block["mimeType"], infer::get(&bytes).unwrap().mime_type());
    let size = imagesize::blob_size(&bytes).unwrap();
    assert!(size.width.max(size.height) <= 2000 && bytes.len() <= 3_750_000);
    assert!(
        wanted["shape"].is_null()
            || wanted["shape"]
                == if size.width > size.height {
                    "wide"
                } else {
                    "tall"
                }
    );
}
