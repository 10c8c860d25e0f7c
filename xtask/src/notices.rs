//! `cargo notices` writes the notices of all third parties' work that a package holds, from the
//! crates' own licence files. `cargo notices --check` fails if the committed file is out of date.

use crate::sources;
use anyhow::{Context, ensure};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const FILE: &str = "THIRD-PARTY-NOTICES.txt";

const NATIVE_PACKAGES: [&str; 2] = ["filecell-node", "filecell-python"];
const NATIVE_TARGETS: [&str; 4] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
];
/// What the Rust toolchain links in, which no lock file lists.
const TOOLCHAIN_PARTS: [(&str, &str); 2] = [
    (
        "The Rust standard library, by The Rust Project Contributors",
        "MIT OR Apache-2.0",
    ),
    (
        "wasi-libc, by its contributors and those of musl and cloudlibc",
        "Apache-2.0 WITH LLVM-exception AND MIT AND BSD-2-Clause",
    ),
];
const LICENCE_FILE_WORDS: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];
/// Nothing in these is compiled into a package.
const UNUSED_FOLDERS: [&str; 4] = ["tests", "benches", "examples", "resources"];

const INTRODUCTION: &str = "\
Third-party notices for filecell. `cargo notices` writes this file.

filecell's packages contain the work that is listed below, each under its own licence.

The PDF decoder contains the Foxit fonts from PDFium, Adobe's CMaps and some ICC colour profiles.
Their notices are below, with the hayro crates that bring them.

write_file, edit_file and copy_file contain the DejaVu fonts, which they embed in PDF files. Their
licence is below, with the dejavu crate.

This software is based in part on the work of the Independent JPEG Group.

The crates that are listed with MPL-2.0 are under the Mozilla Public License 2.0, and are used
unchanged. Their source code is in the repository that is given for each, and is published as the
Rust crate of that name and version.
";

pub fn run(root: &Path, check: bool) -> anyhow::Result<()> {
    let (notices, path) = (generate(root)?, root.join(FILE));
    if check {
        let is_current = fs::read_to_string(path).is_ok_and(|committed| committed == notices);
        ensure!(is_current, "{FILE} is out of date; run `cargo notices`");
        return Ok(());
    }
    Ok(fs::write(path, notices)?)
}

/// Each different text once, with the names of all that it covers.
#[derive(Default)]
struct Texts(BTreeMap<String, (String, BTreeSet<String>)>);

impl Texts {
    fn add(&mut self, text: &str, covered: String) {
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        let lines = Vec::from_iter(text.trim_end().lines().map(str::trim_end)).join("\n");
        let (_, names) = self.0.entry(words).or_insert((lines, BTreeSet::new()));
        names.insert(covered);
    }

    /// For work that comes with a licence's name but not its text.
    fn add_standard(&mut self, expression: &str, covered: &str) -> anyhow::Result<()> {
        let parsed = spdx::Expression::parse_mode(expression, spdx::ParseMode::LAX)?;
        for part in parsed.requirements() {
            let licence = part.req.license.id().context("an unknown licence")?;
            self.add(licence.text(), covered.into());
            if let Some(exception) = part.req.exception {
                self.add(exception.text(), covered.into());
            }
        }
        Ok(())
    }
}

fn generate(root: &Path) -> anyhow::Result<String> {
    let shipped = shipped_crates(root)?;
    let metadata: Value = cargo(root, &["metadata", "--format-version=1"])?.parse()?;
    let (mut notices, mut texts) = (format!("{INTRODUCTION}\n"), Texts::default());
    for (part, licence) in TOOLCHAIN_PARTS {
        writeln!(notices, "{part}: {licence}")?;
        texts.add_standard(licence, part)?;
    }
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !shipped.contains(&name) {
            continue;
        }
        let line = format!("{name}: {} {}", field("license"), field("repository"));
        writeln!(notices, "{}", line.trim_end())?;
        let folder = Path::new(field("manifest_path")).with_file_name("");
        let files = licence_files(&folder)?;
        for file in &files {
            let covered = format!("{name} ({})", file.strip_prefix(&folder)?.display());
            texts.add(&String::from_utf8_lossy(&fs::read(file)?), covered);
        }
        if files.is_empty() {
            let authors: Vec<String> = serde_json::from_value(package["authors"].clone())?;
            let covered = match authors.join(", ") {
                nobody if nobody.is_empty() => format!("{name}, by its contributors"),
                authors => format!("{name}, by {authors}"),
            };
            texts.add_standard(field("license"), &covered)?;
        }
    }
    for (text, names) in texts.0.into_values() {
        let (rule, names) = ("=".repeat(100), Vec::from_iter(names).join("\n"));
        write!(notices, "\n{rule}\n{names}\n{rule}\n\n{text}\n")?;
    }
    Ok(notices)
}

/// As `name v1.2.3`, for every platform that has packages and for the built-in components.
fn shipped_crates(root: &Path) -> anyhow::Result<BTreeSet<String>> {
    let mut components = Vec::new();
    for sources::Component { folder, built, .. } in &sources::components(root)? {
        if built.starts_with("host/") {
            components.push(sources::package_name(root, folder)?);
        }
    }
    let builds = [
        (
            NATIVE_PACKAGES.map(String::from).into(),
            &NATIVE_TARGETS[..],
        ),
        (components, &[sources::TARGET]),
    ];
    let mut crates = BTreeSet::new();
    for (packages, targets) in builds {
        let mut arguments = vec!["tree", "--prefix=none", "--edges=normal,no-proc-macro"];
        arguments.extend(packages.iter().flat_map(|name| ["--package", name]));
        arguments.extend(targets.iter().flat_map(|target| ["--target", target]));
        for line in cargo(root, &arguments)?.lines() {
            crates.insert(line.split(" (").next().unwrap_or(line).to_owned());
        }
    }
    Ok(crates)
}

fn licence_files(folder: &Path) -> anyhow::Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            if !UNUSED_FOLDERS.contains(&name.as_str()) {
                files.extend(licence_files(&entry.path())?);
            }
        } else if folder.ends_with("LICENSES") || is_licence_name(&name.to_uppercase()) {
            files.insert(entry.path());
        }
    }
    Ok(files)
}

fn is_licence_name(name: &str) -> bool {
    LICENCE_FILE_WORDS.iter().any(|word| name.contains(word)) && !name.ends_with(".RS")
}

fn cargo(root: &Path, arguments: &[&str]) -> anyhow::Result<String> {
    let mut command = Command::new("cargo");
    crate::output(command.current_dir(root).args(arguments).arg("--locked"))
}
