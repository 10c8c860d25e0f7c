//! `filecell tool new`: a project that builds with its language's own tools, with nothing of
//! filecell's to download.

use crate::args::Language;
use crate::print;
use anyhow::{Context, bail, ensure};
use filecell_fs::ambient;
use filecell_host::registry::{decoy_warning, is_builtin};
use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

/// The contract, the SDKs and the templates, by their path in the repository.
const FILES: &str = include_str!("scaffold.json");
/// How the crates name each other in the repository, and in a project.
const DEPENDENCY_PATHS: [(&str, &str); 4] = [
    (r#""../../sdk""#, r#""filecell-sdk""#),
    (r#""../../decoder_sdk""#, r#""filecell-decoder-sdk""#),
    (r#""../../wit""#, r#""contract""#),
    (r#""../document""#, r#""document""#),
];
const MANIFEST_END: &str = r#"
# Keeps this project out of any cargo workspace in a folder above.
[workspace]

[profile.release]
lto = true
codegen-units = 1
# The functions keep their names, for `filecell call --backtrace`.
strip = "debuginfo"
"#;

struct Template {
    /// Among [`FILES`].
    folder: &'static str,
    /// The file that the author edits.
    code: &'static str,
    ignored: &'static str,
    /// Further files, by the start of their path among [`FILES`] and what that becomes.
    copies: &'static [(&'static str, &'static str)],
}

const RUST: Template = Template {
    folder: "guest-tools/templates/rust/",
    code: "src/lib.rs",
    ignored: "/target\n",
    copies: &[
        ("guest-tools/sdk/", "filecell-sdk/"),
        ("wit/", "filecell-sdk/contract/"),
    ],
};
const DECODER: Template = Template {
    folder: "guest-tools/templates/decoder/",
    copies: &[
        ("guest-tools/decoder_sdk/", "filecell-decoder-sdk/"),
        ("guest-tools/document/", "filecell-decoder-sdk/document/"),
        ("wit/", "filecell-decoder-sdk/contract/"),
    ],
    ..RUST
};
const PYTHON: Template = Template {
    folder: "guest-tools/templates/python/",
    code: "tool.py",
    ignored: "/.venv\n/build\n/*.wasm\n__pycache__\n.mypy_cache\n",
    copies: &[("wit/deps/", "wit/deps/"), ("wit/", "wit/deps/filecell/")],
};
const JAVASCRIPT: Template = Template {
    folder: "guest-tools/templates/javascript/",
    code: "tool.js",
    ignored: "/node_modules\n/build\n/*.wasm\n",
    ..PYTHON
};

pub(crate) fn write(name: &str, is_decoder: bool, language: Language) -> anyhow::Result<()> {
    check_name(name, is_decoder)?;
    let template = match (language, is_decoder) {
        (Language::Rust, false) => RUST,
        (Language::Rust, true) => DECODER,
        (Language::Python, false) => PYTHON,
        (Language::Javascript, false) => JAVASCRIPT,
        (_, true) => bail!("--decoder writes Rust only; leave --language out"),
    };
    let files = template.files(name)?;
    fs::create_dir(name).with_context(|| format!("cannot make the folder {name:?}"))?;
    for (path, text) in files {
        let path = Path::new(name).join(path);
        write_file(&path, &text).with_context(|| format!("cannot write {path:?}"))?;
    }
    let steps = next_steps(name, is_decoder, language).join("\n  ");
    Ok(print::line(format!(
        "Wrote {name}/; the code is in {}. Next:\n  {steps}",
        template.code
    ))?)
}

fn check_name(name: &str, is_decoder: bool) -> anyhow::Result<()> {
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
    Ok(())
}

impl Template {
    fn files(&self, name: &str) -> anyhow::Result<BTreeMap<String, String>> {
        let placeholder = if self.folder == DECODER.folder {
            "my_decoder"
        } else {
            "my_tool"
        };
        let mut files = BTreeMap::from([(".gitignore".to_owned(), self.ignored.to_owned())]);
        for (path, mut text) in serde_json::from_str::<BTreeMap<String, String>>(FILES)? {
            if path.ends_with("Cargo.toml") {
                for (from, to) in DEPENDENCY_PATHS {
                    text = text.replace(from, to);
                }
            }
            let copy =
                |(from, to): &(&str, &str)| Some(format!("{to}{}", path.strip_prefix(from)?));
            if let Some(path) = path.strip_prefix(self.folder) {
                let end = if path == "Cargo.toml" {
                    MANIFEST_END
                } else {
                    ""
                };
                files.insert(path.into(), text.replace(placeholder, name) + end);
            } else if let Some(path) = self.copies.iter().find_map(copy)
                // Only a Rust project has any use for the contract's crate.
                && (self.code == RUST.code || path.ends_with(".wit") || path.ends_with(".md"))
            {
                files.insert(path, text);
            }
        }
        Ok(files)
    }
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)?;
    if text.starts_with("#!/") {
        ambient::make_executable(path)?;
    }
    Ok(())
}

fn next_steps(name: &str, is_decoder: bool, language: Language) -> Vec<String> {
    let mut steps = vec![format!("cd {name}")];
    let wasm = if language == Language::Rust {
        steps.push("cargo test".into());
        steps.push("rustup target add wasm32-wasip2".into());
        steps.push("cargo build --release --target wasm32-wasip2".into());
        format!(
            "target/wasm32-wasip2/release/{}.wasm",
            name.replace('-', "_")
        )
    } else {
        steps.push("./build.sh".into());
        format!("{name}.wasm")
    };
    let (tool, sample) = if is_decoder {
        steps.push(r"printf '%%CARDS\nfirst\fsecond' > sample.cards".into());
        ("read", "sample.cards")
    } else {
        (name, ".gitignore")
    };
    steps.push(format!("filecell tool check {wasm} --sample {sample}"));
    steps.push(format!("filecell call {tool} path={sample} --tool {wasm}"));
    steps
}
