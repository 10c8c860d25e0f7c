//! Each target on its seeds, as they are and damaged.

#[allow(dead_code, reason = "shared with the host's targets")]
#[path = "../../src/input.rs"]
mod input;

use crate::*;
use input::Input;

fn run(name: &str, rounds: u64, target: fn(&[u8])) {
    let seeds = seeds::of(name);
    assert!(seeds.len() > 4);
    for (index, seed) in seeds.iter().enumerate() {
        target(seed);
        for round in 0..rounds {
            let (mut choices, mut damaged) = ([0; 32], seed.clone());
            fastrand::Rng::with_seed(round).fill(&mut choices);
            Input(&choices).damage(&mut damaged);
            let outcome = std::panic::catch_unwind(|| target(&damaged));
            assert!(outcome.is_ok(), "seed {index} fails in round {round}");
        }
    }
}

#[test]
fn no_pdf_breaks_its_parser() {
    run("pdf", 10, pdf);
}

#[test]
fn no_office_file_breaks_its_parser() {
    run("office", 10, office);
}

#[test]
fn no_container_breaks_its_parser() {
    run("containers", 100, containers);
}

#[test]
fn no_drawing_or_recording_breaks_its_parser() {
    run("media", 200, media);
}

#[test]
fn no_text_breaks_a_formula_or_a_comparison() {
    run("texts", 1000, texts);
}

#[test]
fn no_recognised_lines_break_the_layout() {
    run("scans", 1000, scans);
}

#[test]
fn no_table_breaks_its_parser_or_its_count() {
    run("tables", 300, tables);
}

#[test]
fn no_markdown_breaks_a_writer() {
    run("writing", 30, writing);
}

#[test]
fn no_document_breaks_an_edit() {
    run("editing", 5, editing);
}

#[test]
fn no_number_format_breaks_its_parser_or_loses_a_value() {
    run("number_formats", 1000, number_formats);
}

/// Otherwise the targets would only ever try the first checks.
#[test]
fn what_is_wrapped_around_an_input_opens() {
    let pdf = seeds::pdf_with_content(b"BT /F2 12 Tf 72 700 Td (Hello) Tj ET");
    assert!(
        testing::read::<Document>(&pdf, 1)
            .unwrap()
            .text
            .contains("Hello")
    );

    let word = include_bytes!("../../../fixtures/terms.docx");
    let word = parts::zipped(&parts::unzipped(word).unwrap()).unwrap();
    assert!(testing::read::<Office>(&word, 1).unwrap().text.len() > 100);
}
