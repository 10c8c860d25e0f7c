//! The host's layers, as docs/architecture.md describes them.

use crate::support::repository;
use std::fs;
use std::path::{Path, PathBuf};

/// Each source file under `path`, without its comments and its unit tests.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect();
    }
    if path.ends_with("tests.rs") {
        return Vec::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: Vec<_> = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    vec![(path.into(), code.join("\n"))]
}

/// The top-level modules, in the order in which `lib.rs` declares them, with their sources.
fn modules() -> Vec<(String, Vec<(PathBuf, String)>)> {
    let folder = repository().join("host/src");
    let lib = fs::read_to_string(folder.join("lib.rs")).unwrap();
    let names = lib.lines().filter_map(|line| {
        line.trim_start_matches("pub ")
            .strip_prefix("mod ")?
            .strip_suffix(';')
    });
    let module = |name: &str| {
        let path = folder.join(name);
        (
            name.to_owned(),
            sources(&if path.is_dir() {
                path
            } else {
                path.with_extension("rs")
            }),
        )
    };
    names.map(module).collect()
}

#[test]
fn a_module_uses_only_the_layers_below_it() {
    let modules = modules();
    assert!(modules.len() > 20);
    for (index, (_, files)) in modules.iter().enumerate() {
        for (path, code) in files {
            for after in code.split("crate::").skip(1) {
                let used = after
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap();
                let is_below = modules[..=index].iter().any(|(name, _)| name == used);
                assert!(is_below, "{path:?} uses crate::{after:.30}");
            }
        }
    }
}

#[test]
fn each_system_library_stays_in_its_layer() {
    let owners = [
        ("wasmtime", "/sandbox/"),
        ("rmcp::", "/mcp/"),
        // Standard input and output are not files of a workspace or of the state.
        ("rustix::fs", "/fs/ /mcp/stdio/pipes.rs"),
    ];
    for (path, code) in modules().into_iter().flat_map(|(_, files)| files) {
        let place = path.strip_prefix(repository()).unwrap().to_str().unwrap();
        for (library, places) in owners {
            let is_allowed = places.split(' ').any(|allowed| place.contains(allowed));
            assert!(
                is_allowed || !code.contains(library),
                "{place} uses {library}"
            );
        }
    }
}
