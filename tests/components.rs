//! The committed components are the ones that their sources build.

use crate::support::repository;
use std::fs;

#[expect(dead_code, reason = "only the build uses the rest")]
#[path = "../xtask/src/sources.rs"]
mod sources;

#[test]
fn no_source_has_changed_since_the_components_were_built() {
    let root = repository();
    let recorded: serde_json::Value = fs::read_to_string(root.join(sources::RECORD))
        .unwrap()
        .parse()
        .unwrap();
    let digests = sources::digests(root).unwrap();
    let stale: Vec<_> = digests
        .iter()
        .filter(|(file, digest)| recorded["sources"][file] != **digest)
        .map(|(file, _)| file)
        .collect();
    assert!(
        stale.is_empty(),
        "run `cargo components`; these are stale: {stale:?}"
    );
    for file in digests.keys() {
        let actual = sources::sha256(&fs::read(root.join(file)).unwrap());
        assert_eq!(
            recorded["built"][file], actual,
            "{file} is not as it was built"
        );
    }
    assert!(
        sources::scaffold(root).unwrap()
            == fs::read_to_string(root.join(sources::SCAFFOLD)).unwrap(),
        "run `cargo components`"
    );
}
