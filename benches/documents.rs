//! The decoders. Set FILECELL_BENCH_PDFS to a folder to time its PDF files as well.

use crate::files::{self, at};
use crate::measure::{Bench, at_most, compare, follow, mebibytes, payloads, timed, version};
use serde_json::json;
use std::process::Command;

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

pub fn run(bench: &Bench) {
    bench.write("long.pdf", prose(500));
    let workspace = bench.workspace();
    let read = |arguments| payloads(&bench.pages(&workspace, "read", arguments));
    let mut one = || {
        timed(
            || read(json!({ "path": "long.pdf", "pages": "250" })),
            |text| text.contains("Page 250 line 51") && !text.contains("Page 251"),
        )
    };
    let mut all = || {
        timed(
            || read(json!({ "path": "long.pdf" })),
            |text| text.matches("line 51 ").count() == 500,
        )
    };
    compare(
        "a PDF of 500 pages",
        5,
        1,
        &mut [("page 250", &mut one), ("every page", &mut all)],
    );

    if let Some(poppler) = version("pdftotext", "-v", "poppler-utils") {
        let mut sets = vec![("generated", vec![prose(1), prose(10), prose(100)])];
        let own = std::env::var_os("FILECELL_BENCH_PDFS")
            .map(|folder| std::fs::read_dir(folder).unwrap());
        sets.extend(own.map(|files| {
            (
                "FILECELL_BENCH_PDFS",
                files
                    .map(|file| std::fs::read(file.unwrap().path()).unwrap())
                    .collect(),
            )
        }));
        for (label, set) in sets {
            set.iter()
                .enumerate()
                .for_each(|(name, bytes)| bench.write(&name.to_string(), bytes));
            let native = |name: &usize| {
                Command::new("pdftotext")
                    .args([&name.to_string(), "-"])
                    .current_dir(&bench.root)
                    .output()
                    .unwrap()
                    .stdout
            };
            // A scan or a locked file has no text to compare.
            let names: Vec<_> = (0..set.len())
                .filter(|name| native(name).trim_ascii().len() > 20)
                .collect();
            let mut ours = || {
                names
                    .iter()
                    .map(|name| timed(|| read(json!({ "path": name })), |text| text.len() > 40))
                    .sum()
            };
            let mut theirs = || {
                names
                    .iter()
                    .map(|name| timed(|| native(name), |text| text.len() > 20))
                    .sum()
            };
            let times = compare(
                &format!("the text of {} PDF files ({label})", names.len()),
                9,
                1,
                &mut [("filecell", &mut ours), (&poppler, &mut theirs)],
            );
            at_most("times pdftotext", times[0].p50 / times[1].p50, 1.0);
        }
    }

    bench.write("long.xlsx", files::xlsx(100_000));
    let first_page = || {
        bench
            .runtime
            .block_on(workspace.call("bench", "read", json!({ "path": "long.xlsx" })))
            .unwrap()
    };
    // Touching the file makes the host forget what it has decoded.
    let touch = || {
        std::fs::File::open(bench.root.join("long.xlsx"))
            .unwrap()
            .set_modified(std::time::SystemTime::now())
            .unwrap()
    };
    let mut first = || (touch(), timed(first_page, |reply| reply.next.is_some())).1;
    let mut all = || {
        (
            touch(),
            timed(
                || read(json!({ "path": "long.xlsx" })),
                |text| text.matches("item").count() == 100_000,
            ),
        )
            .1
    };
    compare(
        "a sheet of 100,000 rows",
        5,
        1,
        &mut [("the first page", &mut first), ("every page", &mut all)],
    );
    photo(bench);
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
