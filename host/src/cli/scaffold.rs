//! `filecell tool new`: a project that builds with plain cargo, with no filecell crate to download.

use super::print;
use crate::registry::{decoy_warning, is_builtin};
use anyhow::{Context, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The SDK and both templates, by path.
const FILES: &str = include_str!("../../components/scaffold.json");
const SDK: &str = "filecell-sdk";
const MANIFEST_END: &str = r#"
# Keeps this project out of any cargo workspace in a folder above.
[workspace]

[profile.release]
lto = true
codegen-units = 1
strip = true
"#;

pub(super) fn write(name: &str, is_decoder: bool) -> anyhow::Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.len() <= 64
            && name.chars().all(is_allowed),
        "{name:?} cannot be a name: start with a letter, and use up to 64 letters, digits, _ and -"
    );
    ensure!(
        is_decoder || !is_builtin(name),
        "{name:?} is the name of a built-in tool"
    );
    if let Some(warning) = decoy_warning(name).filter(|_| !is_decoder) {
        print::diagnostic(&format!("warning: {warning}"));
    }
    let (template, placeholder) = if is_decoder {
        ("decoder_template/", "my_decoder")
    } else {
        ("template/", "my_tool")
    };
    let mut files = BTreeMap::from([(".gitignore".to_owned(), "/target\n".to_owned())]);
    for (path, text) in serde_json::from_str::<BTreeMap<String, String>>(FILES)? {
        match (path.strip_prefix(template), path.strip_prefix("sdk/")) {
            (Some("Cargo.toml"), _) => files.insert(
                "Cargo.toml".into(),
                text.replace(placeholder, name).replace("../sdk", SDK) + MANIFEST_END,
            ),
            (Some(path), _) => files.insert(path.into(), text.replace(placeholder, name)),
            (_, Some(path)) if !is_decoder => files.insert(format!("{SDK}/{path}"), text),
            _ => None,
        };
    }
    fs::create_dir(name).with_context(|| format!("cannot make the folder {name:?}"))?;
    for (path, text) in files {
        let path = Path::new(name).join(path);
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {path:?}"))?;
    }
    let wasm = format!(
        "target/wasm32-wasip2/release/{}.wasm",
        name.replace('-', "_")
    );
    let trial = if is_decoder {
        format!(
            "printf '%%CARDS\\nfirst\\fsecond' > sample.cards\n  filecell call read path=sample.cards --tool {wasm}"
        )
    } else {
        format!("filecell call {name} path=Cargo.toml --tool {wasm}")
    };
    Ok(print::line(format!(
        "Wrote {name}/; the code is in src/lib.rs. Next:\n  cd {name}\n  rustup target add wasm32-wasip2\n  \
         cargo build --release --target wasm32-wasip2\n  filecell tool check {wasm}\n  {trial}"
    ))?)
}
