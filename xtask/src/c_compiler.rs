//! Zig as the C compiler for the components. It comes with WASI's headers, and one version of it
//! gives the same bytes on any machine.

use crate::sources::{self, SQLITE_FLAGS, TARGET};
use anyhow::ensure;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

/// The `cc` crate names the target as Rust does, which Zig does not take.
const CC: &str = r#"#!/bin/sh
for word; do
    shift
    case $word in --target=* | --sysroot=*) ;; *) set -- "$@" "$word" ;; esac
done
exec python3 -m ziglang cc -target wasm32-wasi -g0 -fno-sanitize=all -DNDEBUG "$@"
"#;
const AR: &str = "#!/bin/sh\nexec python3 -m ziglang ar \"$@\"\n";

/// The variables that make build scripts use it.
pub fn environment(root: &Path, target_dir: &Path) -> anyhow::Result<Vec<(String, String)>> {
    let pinned = sources::zig(root)?;
    let found = crate::output(Command::new("python3").args(["-m", "ziglang", "version"]));
    ensure!(
        found.is_ok_and(|version| version.trim() == pinned),
        "the components' C is compiled with Zig {pinned}; get it with `pip install ziglang=={pinned}`"
    );
    let mut variables = vec![("LIBSQLITE3_FLAGS".into(), SQLITE_FLAGS.into())];
    for (name, script) in [("CC", CC), ("AR", AR)] {
        let path = target_dir.join(format!("zig-{pinned}-{}", name.to_lowercase()));
        fs::write(&path, script)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
        variables.push((
            format!("{name}_{}", TARGET.replace('-', "_")),
            path.display().to_string(),
        ));
    }
    Ok(variables)
}
