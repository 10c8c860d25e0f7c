//! Making a long report and a large zip, beside LibreOffice and `zip`.

use crate::measure::{Bench, at_most, compare, headline, mebibytes, timed, version};
use serde_json::json;
use std::fs;
use std::process::Command;

fn report() -> String {
    let paragraph = "Sales in the **northern** region rose again, while the costs of freight and storage fell. ".repeat(6);
    let table = format!(
        "| Region | Units | Amount |\n|-|-|-|\n{}",
        "| North | 120 | 1,200.50 |\n".repeat(8)
    );
    String::from_iter((1..=104).map(|number| format!("## Section {number}\n\n{paragraph}\n\n{paragraph}\n\n- One\n- Two\n\n{table}\n{paragraph}\n\n{paragraph}\n\n{paragraph}\n\n")))
}

pub fn run(bench: &Bench) {
    let (mut client, report) = (bench.serve_with(&["--allow-write"]), report());
    let mut write = |path: &str| {
        let _ = fs::remove_file(bench.root.join(path));
        let arguments = json!({ "path": path, "content": report });
        let mut answer = String::new();
        let took = timed(
            || answer = client.call("write_file", arguments).to_string(),
            |()| true,
        );
        assert!(answer.contains("Created"), "{answer}");
        (took, answer)
    };
    let (_, answer) = write("report.pdf");
    let pages: u32 = answer
        .split("It has ")
        .nth(1)
        .and_then(|rest| rest.split(' ').next()?.parse().ok())
        .unwrap();
    assert!(pages >= 100, "{pages} pages");
    write("report.docx");
    let succeeds = |command: &mut Command| {
        timed(
            || command.output().unwrap(),
            |output| output.status.success(),
        )
    };
    if version("soffice", "--version", "libreoffice-writer-nogui").is_some() {
        let profile = format!(
            "-env:UserInstallation=file://{}/profile",
            bench.base.display()
        );
        let mut convert = || {
            succeeds(
                Command::new("soffice")
                    .args([
                        &profile,
                        "--headless",
                        "--convert-to",
                        "pdf",
                        "ws/report.docx",
                    ])
                    .current_dir(&bench.base),
            )
        };
        let times = compare(
            &format!("a PDF of {pages} pages"),
            3,
            1,
            &mut [
                ("filecell", &mut || write("report.pdf").0),
                ("LibreOffice", &mut convert),
            ],
        );
        headline(
            "a report as PDF, against LibreOffice",
            times[0].p50 / times[1].p50,
            0.2,
        );
    }

    for number in 0..10_000 {
        bench.write(
            &format!("files/{}/{number}.txt", number / 100),
            &report[number..number + 1000 + number],
        );
    }
    let mut client = bench.serve_with(&["--allow-write"]);
    client.call("copy_file", json!({ "path": "files/0", "to": "few.zip" }));
    let (pid, few) = (client.child.id(), mebibytes(client.child.id(), "VmHWM"));
    let mut pack = || {
        let _ = fs::remove_file(bench.root.join("all.zip"));
        timed(
            || client.call("copy_file", json!({ "path": "files", "to": "all.zip" })),
            |answer| answer.to_string().contains("10000 files"),
        )
    };
    if version("zip", "-v", "zip").is_some() {
        let mut zip = || {
            let _ = fs::remove_file(bench.base.join("all.zip"));
            succeeds(
                Command::new("zip")
                    .args(["-qr", "all.zip", "ws/files"])
                    .current_dir(&bench.base),
            )
        };
        let times = compare(
            "a zip of 10,000 files of 60 MB",
            3,
            1,
            &mut [("filecell", &mut pack), ("zip", &mut zip)],
        );
        headline(
            "a zip of 10,000 files, against zip",
            times[0].p50 / times[1].p50,
            2.0,
        );
        at_most(
            "MiB more than for 100 files",
            mebibytes(pid, "VmHWM") - few,
            30.0,
        );
    }
}
