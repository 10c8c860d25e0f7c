//! The decoders, and the text that is kept of their work.

use crate::files::{self, at};
use crate::measure::{
    Bench, at_most, compare, follow, headline, mebibytes, payloads, timed, version,
};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const OFFICE: [&str; 3] = ["docx", "xlsx", "pptx"];

pub fn prose(pages: usize) -> Vec<u8> {
    let line = |page: usize, row: u32| {
        at(
            60,
            740 - 13 * row,
            &format!(
                "Page {page} line {row} of a report in which every line is about as long as in a real one."
            ),
        )
    };
    files::pdf(
        &(1..=pages)
            .map(|page| (0..52).map(|row| line(page, row)).collect())
            .collect::<Vec<_>>(),
    )
}

/// Copies the files with these extensions into the workspace, and gives their names. They are from
/// the folders in FILECELL_BENCH_DOCUMENTS, or else the tests' own, which are all small.
pub fn copy_samples(bench: &Bench, extensions: &[&str]) -> Vec<String> {
    let folders: Vec<PathBuf> = match std::env::var_os("FILECELL_BENCH_DOCUMENTS") {
        Some(folders) => std::env::split_paths(&folders).collect(),
        None => vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures")],
    };
    let mut names = Vec::new();
    for entry in folders.iter().flat_map(|folder| folder.read_dir().unwrap()) {
        let path = entry.unwrap().path();
        if extensions
            .iter()
            .any(|wanted| path.extension() == Some(wanted.as_ref()))
        {
            let name = format!("samples/{}", path.file_name().unwrap().display());
            bench.write(&name, std::fs::read(path).unwrap());
            names.push(name);
        }
    }
    names
}

pub fn run(bench: &Bench) {
    long_pdf(bench);
    against_pdftotext(bench);
    second_search(bench);
    photo(bench);
}

fn long_pdf(bench: &Bench) {
    bench.write("long.pdf", prose(500));
    let workspace = bench.workspace();
    let read = |pages: &str, is_right: fn(String) -> bool| {
        bench.touch(&["long.pdf"]);
        let arguments = json!({ "path": "long.pdf", "pages": pages });
        timed(
            || payloads(&bench.pages(&workspace, "read", arguments)),
            is_right,
        )
    };
    let mut one = || {
        read("250", |text| {
            text.contains("Page 250 line 51") && !text.contains("Page 251")
        })
    };
    let mut all = || read("1-", |text| text.matches("line 51 ").count() == 500);
    compare(
        "a PDF of 500 pages",
        5,
        1,
        &mut [("page 250", &mut one), ("every page", &mut all)],
    );
}

fn against_pdftotext(bench: &Bench) {
    let Some(poppler) = version("pdftotext", "-v", "poppler-utils") else {
        return;
    };
    let dense = [1, 10, 100].map(|pages| {
        bench.write(&format!("{pages}.pdf"), prose(pages));
        format!("{pages}.pdf")
    });
    let workspace = bench.workspace();
    let read = |name: &String| payloads(&bench.pages(&workspace, "read", json!({ "path": name })));
    let native = |name: &String| {
        let mut command = Command::new("pdftotext");
        command.args([name, "-"]).current_dir(&bench.root);
        command.output().unwrap().stdout
    };
    for (label, mut names) in [
        ("dense", dense.to_vec()),
        ("sample", copy_samples(bench, &["pdf"])),
    ] {
        // A scan or a locked file has no text to compare.
        names.retain(|name| native(name).trim_ascii().len() > 20);
        let mut ours = || {
            bench.touch(&names);
            let time = |name| timed(|| read(name), |text| text.len() > 40);
            names.iter().map(time).sum()
        };
        let mut theirs = || {
            let time = |name| timed(|| native(name), |text| text.len() > 20);
            names.iter().map(time).sum()
        };
        let times = compare(
            &format!("the text of {} {label} PDF files", names.len()),
            9,
            1,
            &mut [("filecell", &mut ours), (&poppler, &mut theirs)],
        );
        at_most("times pdftotext", times[0].p50 / times[1].p50, 1.0);
    }
}

fn second_search(bench: &Bench) {
    let names = copy_samples(bench, &[&OFFICE[..], &["pdf"]].concat());
    let workspace = bench.workspace();
    let search = || {
        let arguments = json!({ "path": "samples", "pattern": "Total" });
        payloads(&bench.pages(&workspace, "search", arguments))
    };
    let expected = search();
    assert!(!expected.is_empty(), "no sample has the word");
    let mut second = || timed(search, |rows| rows == expected);
    let mut first = || {
        bench.touch(&names);
        timed(search, |rows| rows == expected)
    };
    let times = compare(
        &format!("a search of {} documents", names.len()),
        15,
        1,
        &mut [("again", &mut second), ("the first time", &mut first)],
    );
    let job = "a second search of the same documents, against the first";
    headline(job, times[0].p50 / times[1].p50, 0.1);
}

/// Of 12 megapixels.
pub fn jpeg() -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    let pixels: Vec<u8> = (0..4000 * 3000)
        .flat_map(|at: u32| {
            [at % 4000 / 20, at / 15_000, 90].map(|shade| shade as u8 / 2 + rng.u8(..40))
        })
        .collect();
    let mut jpeg = Vec::new();
    jpeg_encoder::Encoder::new(&mut jpeg, 92)
        .encode(&pixels, 4000, 3000, jpeg_encoder::ColorType::Rgb)
        .unwrap();
    jpeg
}

fn photo(bench: &Bench) {
    let jpeg = jpeg();
    bench.write("photo.jpg", &jpeg);
    // Compiling the decoder happens once, in whichever process is first.
    follow(
        &mut bench.serve(),
        "read",
        json!({ "path": "photo.jpg" }),
        |_| (),
    );
    let mut client = bench.serve();
    let mut read = || {
        timed(
            || client.call("read", json!({ "path": "photo.jpg" })),
            |result| {
                result
                    .to_string()
                    .contains("4000x3000 pixels, shown at 2000x1500")
            },
        )
    };
    compare(
        &format!("a 12-megapixel JPEG of {} MB", jpeg.len() / 1_000_000),
        5,
        1,
        &mut [("filecell", &mut read)],
    );
    at_most(
        "peak MiB of the whole server",
        mebibytes(client.child.id(), "VmHWM"),
        200.0,
    );
}
