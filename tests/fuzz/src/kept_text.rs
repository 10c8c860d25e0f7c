//! Real kept text, damaged: a host that finds it must give the answer of one that finds nothing.

use super::harness::{Harness, with_test_cache};
use super::input::Input;
use super::oracles::Records;
use filecell::{Host, HostBuilder};
use std::fs;
use std::path::PathBuf;

const DOCUMENT: &[u8] = include_bytes!("../../fixtures/manual.pdf");

struct Kept {
    harness: Harness,
    /// Others are built in its place, which shares its compiled code and not its text.
    first: Host,
    answer: String,
    files: Vec<(PathBuf, Vec<u8>)>,
}

fn builder(harness: &Harness) -> HostBuilder {
    with_test_cache(
        Host::builder()
            .state(harness.arena.base.join("state"))
            .audit_sink(Records::default()),
    )
}

fn read(harness: &Harness, first: &Host) -> String {
    harness.runtime.block_on(async {
        let host = builder(harness).build_in_place_of(first).await.unwrap();
        let workspace = host.workspace(harness.arena.root()).open().unwrap();
        let reply = workspace
            .call("fuzz", "read", serde_json::json!({ "path": "a.pdf" }))
            .await
            .unwrap();
        reply
            .content
            .iter()
            .filter_map(|block| block.as_text())
            .collect()
    })
}

thread_local! {
    static KEPT: Kept = {
        let harness = Harness::new();
        harness.arena.reset().unwrap();
        fs::write(harness.arena.root().join("a.pdf"), DOCUMENT).unwrap();
        // The text of a file that has only just been written is not kept.
        std::thread::sleep(std::time::Duration::from_millis(50));
        let first = harness.runtime.block_on(builder(&harness).build()).unwrap();
        let answer = read(&harness, &first);
        let stores = fs::read_dir(harness.arena.base.join("state/kept-text")).unwrap();
        let paths = stores.flat_map(|store| fs::read_dir(store.unwrap().path())).flatten().map(|file| file.unwrap().path());
        let mut files = Vec::from_iter(paths.map(|path| (path.clone(), fs::read(path).unwrap())));
        files.sort_by_key(|(_, bytes)| bytes.len());
        assert_eq!(files.len(), 3);
        Kept { harness, first, answer, files }
    };
}

pub fn run(data: &[u8]) {
    KEPT.with(|kept| {
        let input = &mut Input(data);
        for (path, bytes) in kept.files.iter().rev() {
            let mut bytes = bytes.clone();
            if input.below(2) == 0 {
                input.damage(&mut bytes);
            }
            fs::write(path, bytes).unwrap();
        }
        // The second read finds whatever the first has mended.
        for _ in 0..2 {
            assert_eq!(read(&kept.harness, &kept.first), kept.answer);
        }
    });
}
