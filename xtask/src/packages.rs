//! `cargo packages` builds the wheel, the npm tarballs and an archive of the binary, for this
//! machine's platform. It needs maturin and npm. With `--dev` it shares its build with the tests.

use crate::{notices, npm};
use anyhow::ensure;
use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const PRECOMPILED_VARIABLE: &str = "FILECELL_PRECOMPILED";
/// What PyPI takes.
const MAX_PACKAGE_BYTES: u64 = 100_000_000;

pub struct Profile {
    name: &'static str,
    folder: &'static str,
    /// Whether the packages are for users, and so must keep to the size limit.
    is_for_release: bool,
}

pub const DIST: Profile = Profile {
    name: "dist",
    folder: "dist",
    is_for_release: true,
};
pub const DEV: Profile = Profile {
    name: "dev",
    folder: "debug",
    is_for_release: false,
};

pub fn run(root: &Path, target_dir: &Path, profile: Profile) -> anyhow::Result<()> {
    // maturin would be missed only after the longest build.
    crate::run(Command::new("maturin").arg("--version"))?;
    notices::run(root, true)?;
    let (output, staging) = (target_dir.join("packages"), target_dir.join("staging"));
    for folder in [&output, &staging] {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
    }
    let built = target_dir.join(profile.folder);
    let precompiled = staging.join("precompiled");
    let build = |program: &str, arguments: &[&str]| {
        let mut command = Command::new(program);
        command
            .current_dir(root)
            .args(["build", "--locked", "--profile", profile.name])
            .args(arguments)
            .env(PRECOMPILED_VARIABLE, &precompiled);
        command
    };

    // The host is built once, here. Each later step only links it with the code that this compiles.
    let compiler = ["--package=filecell-bindings", "--bin=precompile"];
    crate::run(build("cargo", &compiler).env_remove(PRECOMPILED_VARIABLE))?;
    crate::run(Command::new(built.join("precompile")).arg(&precompiled))?;

    // Linking takes long and uses one core, so these two are linked side by side.
    let binary = ["--package=filecell-bindings", "--bin=filecell-packaged"];
    crate::run(build("cargo", &binary).args(["--package=filecell-node", "--lib"]))?;
    archive(root, &built.join("filecell-packaged"), &staging, &output)?;

    crate::run(build("maturin", &["--out"]).arg(&output))?;

    let addon = built.join(format!("{DLL_PREFIX}filecell_node{DLL_SUFFIX}"));
    npm::pack_all(root, &addon, &staging, &output)?;

    for entry in fs::read_dir(&output)? {
        let path = entry?.path();
        let bytes = path.metadata()?.len();
        println!("{:5.1} MB  {}", bytes as f64 / 1e6, path.display());
        ensure!(
            !profile.is_for_release || bytes < MAX_PACKAGE_BYTES,
            "{path:?} is 100 MB or more"
        );
    }
    Ok(())
}

fn archive(root: &Path, binary: &Path, staging: &Path, output: &Path) -> anyhow::Result<()> {
    let name = format!("filecell-{VERSION}-{ARCH}-{OS}");
    let folder = staging.join(&name);
    start_package(root, &folder)?;
    copy_stripped(binary, &folder.join("filecell"))?;
    crate::run(
        Command::new("tar")
            .current_dir(staging)
            .arg("-czf")
            .arg(output.join(format!("{name}.tar.gz")))
            .arg(name),
    )
}

/// Makes a folder with what every package has.
pub fn start_package(root: &Path, folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder)?;
    for name in ["README.md", "LICENSE-MIT", "LICENSE-APACHE", notices::FILE] {
        fs::copy(root.join(name), folder.join(name))?;
    }
    Ok(())
}

pub fn copy_stripped(from: &Path, to: &Path) -> anyhow::Result<()> {
    crate::run(Command::new("strip").args(["-x", "-o"]).args([to, from]))
}
