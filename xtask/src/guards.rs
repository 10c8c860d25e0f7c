//! `cargo guards [NAME...]` takes each guard of `tests/guards.toml` out of a scratch copy of the
//! checkout, and expects its test to notice. A test that cannot fail shows nothing.

use crate::sources::read_toml;
use anyhow::{Context, ensure};
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use toml::Value;

pub fn run(root: &Path, target_dir: &Path, chosen: &[&str]) -> anyhow::Result<()> {
    let mut guards = read_toml(&root.join("tests/guards.toml"))?;
    for name in chosen {
        ensure!(guards.contains_key(*name), "there is no guard {name:?}");
    }
    guards.retain(|name, _| chosen.is_empty() || chosen.contains(&name));
    // It is always in the same place, so that its builds are incremental.
    let copy = target_dir.join("guards");
    copy_checkout(root, &copy)?;
    let test = |package: Option<&str>, filters: &[&str]| -> anyhow::Result<Output> {
        let mut cargo = Command::new("cargo");
        cargo.args(["test", "--locked"]);
        match package {
            Some(package) => cargo.args(["--package", package, "--lib", "--"]),
            None => cargo.args(["--test", "end_to_end", "--"]),
        };
        Ok(cargo
            .arg("--include-ignored")
            .args(filters)
            .current_dir(&copy)
            .env("CARGO_TARGET_DIR", target_dir)
            // Cargo keeps a wrapper's builds apart. Without one it would take the copy's crates for
            // the checkout's, and a later build there would miss changes. `env` just runs rustc.
            .env("RUSTC_WORKSPACE_WRAPPER", "env")
            .output()?)
    };
    let filters = guards.values().map(|guard| field(guard, "test"));
    let untouched = test(None, &filters.collect::<Result<Vec<_>, _>>()?)?;
    ensure!(
        untouched.status.success(),
        "the tests fail with every guard in place:\n{}",
        printed(&untouched)
    );

    let mut unnoticed = Vec::new();
    for (name, guard) in &guards {
        let mut originals = Vec::new();
        for edit in guard
            .get("edit")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            let (path, code) = (copy.join(field(edit, "file")?), field(edit, "code")?);
            let whole = fs::read_to_string(&path)?;
            ensure!(
                whole.matches(code).count() == 1,
                "{name}: its code is not in {path:?} exactly once"
            );
            fs::write(&path, whole.replace(code, field(edit, "without")?))?;
            originals.push((path, whole));
        }
        let ran = test(field(guard, "package").ok(), &[field(guard, "test")?]);
        for (path, whole) in originals.into_iter().rev() {
            fs::write(path, whole)?;
        }

        let said = printed(&ran?);
        ensure!(
            said.contains("test result:"),
            "{name}: the tests did not run to their end:\n{said}"
        );
        let objection = said
            .lines()
            .skip_while(|line| !line.contains("panicked at"))
            .nth(1);
        match objection.filter(|_| said.contains("test result: FAILED")) {
            Some(objection) => println!("{name:14} noticed: {objection:.110}"),
            None => {
                println!("{name:14} NOT NOTICED");
                unnoticed.push(name.as_str());
            }
        }
    }
    ensure!(
        unnoticed.is_empty(),
        "the oracles pass without: {}",
        unnoticed.join(", ")
    );
    Ok(())
}

fn field<'a>(table: &'a Value, key: &str) -> anyhow::Result<&'a str> {
    table
        .get(key)
        .and_then(Value::as_str)
        .with_context(|| format!("a guard has no {key}"))
}

/// With what is not yet committed, and without what is ignored.
fn copy_checkout(root: &Path, copy: &Path) -> anyhow::Result<()> {
    if copy.exists() {
        fs::remove_dir_all(copy)?;
    }
    let mut git = Command::new("git");
    git.args([
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]);
    let listed = git.current_dir(root).output()?;
    ensure!(listed.status.success(), "git cannot list the checkout");
    for name in String::from_utf8(listed.stdout)?.split_terminator('\0') {
        let (from, to) = (root.join(name), copy.join(name));
        fs::create_dir_all(to.parent().context("a file has no folder")?)?;
        if let Ok(target) = from.read_link() {
            std::os::unix::fs::symlink(target, to)?;
        } else if from.exists() {
            fs::copy(from, to)?;
        }
    }
    Ok(())
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into()
}
