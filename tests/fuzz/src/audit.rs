//! A real log, damaged: the reader must cope, and `verify` must pass only a true beginning of it.

use super::dice::Dice;
use super::rig::Rig;
use filecell::Host;
use std::fs;
use std::path::PathBuf;

thread_local! {
    static LOG: (Rig, PathBuf, Vec<u8>) = {
        let rig = Rig::new();
        rig.arena.reset().unwrap();
        write_records(&rig, 5);
        let file = fs::read_dir(rig.arena.base.join("audit")).unwrap().next().unwrap().unwrap().path();
        let log = fs::read(&file).unwrap();
        (rig, file, log)
    };
}

fn write_records(rig: &Rig, count: usize) {
    rig.runtime.block_on(async {
        let workspace = Host::builder()
            .state(&rig.arena.base)
            .build()
            .await
            .unwrap()
            .workspace(rig.arena.root())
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
    LOG.with(|(rig, file, log)| {
        let (dice, folder) = (&mut Dice(data), file.parent().unwrap());
        let mut lines: Vec<_> = log.split_inclusive(|byte| *byte == b'\n').collect();
        match dice.below(8) {
            5 => lines.swap(dice.below(5), dice.below(5)),
            6 => lines.insert(dice.below(5), lines[dice.below(5)]),
            7 => lines.insert(dice.below(6), dice.bytes(255)),
            _ => {}
        }
        let mut damaged = lines.concat();
        dice.damage(&mut damaged);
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
        write_records(rig, 1);
        assert_eq!(
            filecell::cli::read_audit_log(folder).unwrap(),
            (records + 1, intact)
        );
        assert!(fs::read(file).unwrap().starts_with(&damaged));
    });
}
