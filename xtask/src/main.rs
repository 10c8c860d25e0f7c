//! The project's own cargo commands. `.cargo/config.toml` has an alias for each.

mod c_compiler;
mod components;
mod guards;
mod notices;
mod npm;
mod packages;
mod sources;

use anyhow::{Context, bail, ensure};
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn main() -> anyhow::Result<()> {
    // Asked at run time: checkouts that share a target directory also share this binary.
    let own_folder = env::var_os("CARGO_MANIFEST_DIR").context("run this through cargo")?;
    let root = Path::new(&own_folder).parent().context("no workspace")?;
    let target_dir =
        env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), PathBuf::from);
    let target_dir = std::path::absolute(target_dir)?;
    let arguments: Vec<String> = env::args().skip(1).collect();
    match *Vec::from_iter(arguments.iter().map(String::as_str)) {
        ["components"] => components::run(root, &target_dir, false),
        ["components", "--check"] => components::run(root, &target_dir, true),
        ["guards", ref chosen @ ..] => guards::run(root, &target_dir, chosen),
        ["notices"] => notices::run(root, false),
        ["notices", "--check"] => notices::run(root, true),
        ["packages"] => packages::run(root, &target_dir, packages::DIST),
        ["packages", "--dev"] => packages::run(root, &target_dir, packages::DEV),
        _ => bail!(
            "usage: cargo components [--check], cargo guards [NAME...], cargo notices [--check], \
             or cargo packages [--dev]"
        ),
    }
}

fn run(command: &mut Command) -> anyhow::Result<()> {
    let program = command.get_program().to_owned();
    let status = command
        .status()
        .with_context(|| format!("cannot start {program:?}; is it installed?"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Runs a command, and gives what it prints.
fn output(command: &mut Command) -> anyhow::Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
