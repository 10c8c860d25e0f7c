//! A real log, damaged: the reader must cope, and `verify` must pass only a true beginning of it.

use super::harness::Harness;
use super::input::Input;
use filecell::Host;
use std::fs;
use std::path::PathBuf;

thread_local! {
    static LOG: (Harness, PathBuf, Vec<u8>) = {
        let harness = Harness::new();
        harness.arena.reset().unwrap();
        write_records(&harness, 5);
        let file = fs::read_dir(harness.arena.base.join("audit")).unwrap().next().unwrap().unwrap().path();
        let log = fs::read(&file).unwrap();
        (harness, file, log)
    };
}

fn write_records(harness: &Harness, count: usize) {
    harness.runtime.block_on(async {
        let workspace = Host::builder()
            .state(&harness.arena.base)
            .build()
            .await
            .unwrap()
            .workspace(harness.arena.root())
            .open()
            .unwrap();
        for number in 0..count {
            let error = workspace
                .call("fuzz", "absent", serde_json::json!({ "n\u{e4}me": number }))
                .await
                .unwrap_err();
            assert_eq!(error.code, filecell::ErrorCode::UnknownTool);
        }
    });
}

pub fn run(data: &[u8]) {
    LOG.with(|(harness, file, log)| {
        let (input, folder) = (&mut Input(data), file.parent().unwrap());
        let mut lines: Vec<_> = log.split_inclusive(|byte| *byte == b'\n').collect();
        match input.below(8) {
            5 => lines.swap(input.below(5), input.below(5)),
            6 => lines.insert(input.below(5), lines[input.below(5)]),
            7 => lines.insert(input.below(6), input.bytes(255)),
            _ => {}
        }
        let mut damaged = lines.concat();
        input.damage(&mut damaged);
        fs::read_dir(folder)
            .unwrap()
            .for_each(|entry| fs::remove_file(entry.unwrap().path()).unwrap());
        fs::write(file, &damaged).unwrap();
        let whole_lines = &damaged[..damaged
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |end| end + 1)];
        let (records, intact) = filecell::cli::read_audit_log(folder).unwrap();
        assert_eq!(
            intact,
            log.starts_with(whole_lines),
            "{}",
            String::from_utf8_lossy(&damaged)
        );
        // Whatever is there, the next start works, loses nothing, and neither breaks nor launders it.
        write_records(harness, 1);
        assert_eq!(
            filecell::cli::read_audit_log(folder).unwrap(),
            (records + 1, intact)
        );
        assert!(fs::read(file).unwrap().starts_with(&damaged));
    });
}
