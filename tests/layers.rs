//! The project's layers, as docs/architecture.md describes them.

use crate::support::repository;
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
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
    if path.extension() != Some("rs".as_ref()) || path.file_stem() == Some("tests".as_ref()) {
        return Vec::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    // In a bindings macro, `super` is the file itself.
    let code = code.replace("\": super::", "\": ");
    let code: Vec<_> = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    vec![(path.into(), code.join("\n"))]
}

#[test]
fn a_module_of_the_library_uses_only_the_layers_below_it() {
    let folder = repository().join("host/library/src");
    let lib = fs::read_to_string(folder.join("lib.rs")).unwrap();
    let declared = Regex::new(r"mod (\w+);").unwrap();
    let layers = Vec::from_iter(
        declared
            .captures_iter(&lib)
            .map(|found| found[1].to_owned()),
    );
    assert!(layers.len() > 15);
    let used = Regex::new(r"crate::(\w+)").unwrap();
    for (index, layer) in layers.iter().enumerate() {
        let path = folder.join(layer);
        for (path, code) in sources(&if path.is_dir() {
            path
        } else {
            path.with_extension("rs")
        }) {
            for used in used.captures_iter(&code) {
                assert!(
                    layers[..=index].contains(&used[1].into()),
                    "{path:?} uses {}",
                    &used[0]
                );
            }
        }
    }
}

#[test]
fn each_system_library_stays_in_its_layer() {
    let owners = [
        ("wasmtime::", "host/library/src/sandbox/"),
        ("rmcp::", "host/mcp/"),
        ("rustix", "host/fs/"),
        ("libc::", "host/fs/"),
        ("::unix", "host/fs/"),
        ("os::fd", "host/fs/"),
    ];
    for (path, code) in sources(&repository().join("host")) {
        let place = path.strip_prefix(repository()).unwrap();
        for (library, owner) in owners {
            let is_used = code.replace("::unix_time", "").contains(library);
            assert!(
                place.starts_with(owner) || !is_used,
                "{place:?} uses {library}"
            );
        }
    }
}

/// A module, as the path of its crate's `src` and the names below that.
type Module = PathBuf;

/// What `use a::{b, c::d}` names after `a`, as whole paths.
fn paths_in(tree: &str) -> Vec<Vec<String>> {
    let (mut paths, mut path, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for token in Regex::new(r"\w+( as \w+)?|[{},]").unwrap().find_iter(tree) {
        match token.as_str() {
            "{" => starts.push(path.len()),
            end @ ("," | "}") => {
                paths.push(path.clone());
                path.truncate(*starts.last().unwrap());
                if end == "}" {
                    starts.pop();
                }
            }
            name => path.push(name.split(' ').next().unwrap().into()),
        }
    }
    paths.push(path);
    paths
}

/// The modules that each module names. A name that a parent exports counts for the module that it is from.
fn imports(files: Vec<(PathBuf, String)>) -> BTreeMap<Module, BTreeSet<Module>> {
    let module_of = |file: &Path| match file.file_stem().unwrap().to_str().unwrap() {
        "lib" | "mod" | "main" => file.parent().unwrap().into(),
        _ => file.with_extension(""),
    };
    let modules = BTreeMap::from_iter(files.iter().map(|(file, code)| (module_of(file), code)));
    let mention =
        Regex::new(r"(?m)^ *(?:pub\S* )?use ([^;]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
    let mut named: BTreeMap<&Module, Vec<PathBuf>> = BTreeMap::new();
    for (module, code) in &modules {
        let trees = mention
            .captures_iter(code)
            .map(|found| found.get(1).or(found.get(2)).unwrap());
        let whole = |names: Vec<String>| {
            let mut path = module.clone();
            for name in names {
                match &*name {
                    "crate" => while !path.ends_with("src") && path.pop() {},
                    "super" => drop(path.pop()),
                    "self" => {}
                    _ => path.push(name),
                }
            }
            path
        };
        named.insert(
            module,
            trees
                .flat_map(|tree| paths_in(tree.as_str()))
                .map(whole)
                .collect(),
        );
    }
    let owner = |path: &Path| {
        let module = path
            .ancestors()
            .find(|above| modules.contains_key(*above))?;
        Some((
            module.to_owned(),
            path.strip_prefix(module)
                .ok()?
                .iter()
                .next()
                .map(ToOwned::to_owned),
        ))
    };
    let source_of = |path: &PathBuf| {
        let (module, item) = owner(path)?;
        let exported = named[&module]
            .iter()
            .find(|other| other.file_name() == item.as_deref());
        Some(
            exported
                .and_then(|other| owner(other))
                .map_or(module, |(from, _)| from),
        )
    };
    let edges = |(module, paths): (&&Module, &Vec<PathBuf>)| {
        let is_kin = |other: &Module| other.starts_with(module) || module.starts_with(other);
        let others = paths
            .iter()
            .filter_map(source_of)
            .filter(|other| !is_kin(other));
        ((*module).clone(), others.collect())
    };
    named.iter().map(edges).collect()
}

/// The modules that are in a circle, or between two.
fn in_circles(mut imports: BTreeMap<Module, BTreeSet<Module>>) -> Vec<Module> {
    loop {
        let before = imports.clone();
        imports.retain(|module, used| {
            used.iter().any(|other| before.contains_key(other))
                && before.values().any(|others| others.contains(module))
        });
        if imports.len() == before.len() {
            return imports.into_keys().collect();
        }
    }
}

#[test]
fn a_circle_is_found_also_through_a_parents_exports() {
    let files = [
        ("src/lib.rs", "pub use a::A;"),
        ("src/a.rs", "use crate::b::{self, B};"),
        ("src/b.rs", "fn f() -> super::A {}"),
        ("src/c.rs", "use crate::A;"),
    ];
    let files = files.map(|(path, code)| (path.into(), code.into()));
    assert_eq!(
        in_circles(imports(files.into())),
        ["src/a", "src/b"].map(PathBuf::from)
    );
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let files = ["host", "guest-tools", "wit"].map(|top| sources(&repository().join(top)));
    let imports = imports(files.concat());
    assert!(imports.values().flatten().count() > 500);
    let circles = in_circles(imports.clone());
    let edges = circles.iter().map(|module| {
        let inside = imports[module]
            .iter()
            .filter(|other| circles.contains(other));
        format!(
            "{module:?} -> {:?}\n",
            Vec::from_iter(inside.filter_map(|other| other.file_name()))
        )
    });
    assert!(circles.is_empty(), "{}", String::from_iter(edges));
}
