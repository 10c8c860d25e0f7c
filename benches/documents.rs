//! The decoders.

use crate::files::{self, at};
use crate::measure::{Bench, at_most, compare, follow, mebibytes, payloads, timed, version};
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

/// Ordinary ones among the tests' files, which are all small.
const FIXTURES: [&str; 9] = [
    "budget.xlsx",
    "dates.xlsx",
    "deck.pptx",
    "plan.pptx",
    "lease.docx",
    "terms.docx",
    "manual.pdf",
    "form.pdf",
    "samples/statement.pdf",
];

/// Copies the files with these extensions into the workspace, and gives their names. They are from
/// the folders in FILECELL_BENCH_DOCUMENTS, or else [`FIXTURES`].
pub fn copy_samples(bench: &Bench, extensions: &[&str]) -> Vec<String> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures");
    let mut paths: Vec<PathBuf> = match std::env::var_os("FILECELL_BENCH_DOCUMENTS") {
        Some(folders) => std::env::split_paths(&folders)
            .flat_map(|folder| folder.read_dir().unwrap())
            .map(|entry| entry.unwrap().path())
            .collect(),
        None => FIXTURES.map(|name| fixtures.join(name)).into(),
    };
    paths.retain(|path| {
        extensions
            .iter()
            .any(|wanted| path.extension() == Some(wanted.as_ref()))
    });
    let copy = |path: PathBuf| {
        let name = format!("samples/{}", path.file_name().unwrap().display());
        bench.write(&name, std::fs::read(path).unwrap());
        name
    };
    paths.into_iter().map(copy).collect()
}

pub fn run(bench: &Bench) {
    long_pdf(bench);
    against_pdftotext(bench);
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
    for (label, mut names, bound) in [
        ("dense", dense.to_vec(), 2.0),
        ("sample", copy_samples(bench, &["pdf"]), 1.2),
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
        at_most("times pdftotext", times[0].p50 / times[1].p50, bound);
    }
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
