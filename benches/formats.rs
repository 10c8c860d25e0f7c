//! Ten times the input, for each format that no other section has. Most Office files are made by
//! LibreOffice, and the pictures by Pillow.

use crate::measure::{Bench, follow, mebibytes, timed, version};
use crate::peers::python_with;
use crate::scaling::tenfold;
use crate::{archives, files};
use serde_json::json;
use std::io::{Cursor, Write};
use std::process::Command;

/// What each paragraph, row, slide, message and member has once.
const WORD: &str = "item ";

fn repeated(count: usize, one: impl Fn(String) -> String) -> String {
    let sentence =
        |number| format!("This is {WORD}{number}, in a line that is about as long as most are.");
    (1..=count).map(sentence).map(one).collect()
}

/// An OpenDocument file in its flat form.
fn flat(kind: &str, body: &str) -> Vec<u8> {
    let prefixes = ["office", "text", "table", "drawing"].map(|name| {
        let prefix = name.trim_end_matches("ing");
        format!(r#"xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" "#)
    });
    let root = format!(
        r#"office:document {}xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0" office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.{kind}""#,
        prefixes.concat()
    );
    format!(r#"<?xml version="1.0" encoding="UTF-8"?><{root}><office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"#).into()
}

fn text(count: usize) -> Vec<u8> {
    flat(
        "text",
        &repeated(count, |line| format!("<text:p>{line}</text:p>")),
    )
}

fn spreadsheet(count: usize) -> Vec<u8> {
    let number = r#"<table:table-cell office:value-type="float" office:value="1.5"/>"#;
    let rows = repeated(count, |line| {
        format!(
            "<table:table-row><table:table-cell><text:p>{line}</text:p></table:table-cell>{number}</table:table-row>"
        )
    });
    flat("spreadsheet", &format!("<table:table>{rows}</table:table>"))
}

fn presentation(count: usize) -> Vec<u8> {
    let frame = r#"draw:frame svg:x="2cm" svg:y="2cm" svg:width="20cm" svg:height="4cm""#;
    let slides = repeated(count, |line| {
        format!(
            "<draw:page><{frame}><draw:text-box><text:p>{line}</text:p></draw:text-box></draw:frame></draw:page>"
        )
    });
    flat("presentation", &slides)
}

fn html(count: usize) -> Vec<u8> {
    let body = repeated(count, |line| format!("<p>{line}</p>\n"));
    format!("<!doctype html><html><body>{body}</body></html>").into()
}

fn web_archive(count: usize) -> Vec<u8> {
    let head = "From: a@example.org\nSubject: Page\nMIME-Version: 1.0\nContent-Type: multipart/related; boundary=edge\n\n--edge\nContent-Type: text/html\n\n";
    [head.as_bytes(), &html(count), b"\n--edge--\n"].concat()
}

fn mailbox(count: usize) -> Vec<u8> {
    let head = "From a@example.org Mon Jan  1 00:00:00 2024\nFrom: a@example.org\nTo: b@example.org\nSubject: News\n";
    repeated(count, |line| format!("{head}\n{line}\n\n")).into()
}

fn outlook(count: usize) -> Vec<u8> {
    let body = repeated(count, |line| line + "\r\n");
    let body = body.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (name, bytes) in [
        ("__properties_version1.0", vec![0; 32]),
        ("__substg1.0_1000001F", body),
    ] {
        file.create_stream(name).unwrap().write_all(&bytes).unwrap();
    }
    file.into_inner().into_inner()
}

fn notebook(count: usize) -> Vec<u8> {
    let lines = repeated(count, |line| line + "\n");
    let cell = |line| json!({ "cell_type": "markdown", "source": [line] });
    json!({ "nbformat": 4, "cells": Vec::from_iter(lines.lines().map(cell)) })
        .to_string()
        .into()
}

fn members(count: usize) -> Vec<(String, String)> {
    let member = |number| (format!("{number}.txt"), format!("{WORD}{number}\n"));
    (0..count).map(member).collect()
}

type Make = fn(usize) -> Vec<u8>;

/// A file's extension, how many things the smaller one has, and what LibreOffice turns it into.
const CONVERTED: [(&str, usize, Make, &[&str]); 3] = [
    ("fodt", 2000, text, &["docx", "doc", "rtf", "odt", "epub"]),
    ("fods", 6000, spreadsheet, &["xls", "ods"]),
    ("fodp", 50, presentation, &["pptx", "ppt", "odp"]),
];
const READ: [(&str, usize, Make); 6] = [
    ("xlsb", 20_000, |count| files::xlsb(count as u32, 0)),
    ("html", 5000, html),
    ("mht", 5000, web_archive),
    ("mbox", 1000, mailbox),
    ("msg", 5000, outlook),
    ("ipynb", 5000, notebook),
];
/// Each member of these is searched.
const CONTAINERS: [(&str, usize, Make); 4] = [
    ("zip", 500, |count| archives::zip(&members(count))),
    ("tar", 500, |count| archives::tar(&members(count))),
    ("tgz", 500, |count| {
        archives::gzip(&archives::tar(&members(count)))
    }),
    ("eml", 100, |count| archives::mail(&members(count))),
];
const PICTURES: [&str; 6] = ["png", "jpg", "gif", "webp", "bmp", "tiff"];

pub fn run(bench: &Bench) {
    let write_both = |extension: &str, count: usize, make: Make| {
        [1, 10].map(|scale| {
            let name = format!("{scale}.{extension}");
            bench.write(&name, make(count * scale));
            name
        })
    };
    let run_here = |command: &mut Command| {
        let output = command.current_dir(&bench.root).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    for (extension, count, make) in READ {
        write_both(extension, count, make);
        measure(bench, "read", extension, count);
    }
    for (extension, count, make) in CONTAINERS {
        write_both(extension, count, make);
        measure(bench, "search", extension, count);
    }
    if version("soffice", "--version", "libreoffice-nogui").is_some() {
        let profile = format!(
            "-env:UserInstallation=file://{}/profile",
            bench.base.display()
        );
        for (source, count, make, extensions) in CONVERTED {
            let names = write_both(source, count, make);
            for extension in extensions {
                let flags = [&profile, "--headless", "--convert-to", extension];
                run_here(Command::new("soffice").args(flags).args(&names));
                measure(bench, "read", extension, count);
            }
        }
    }
    // Both are past the `image-side` limit, so that both are shrunk.
    bench.write("1.grey", files::grey_png(2400, 500));
    bench.write("10.grey", files::grey_png(4000, 3000));
    let convert = "import sys, PIL.Image\nfor name in sys.argv[1:]: PIL.Image.open(name.split('.')[0] + '.grey').convert('RGB').save(name)";
    let names = PICTURES.map(|extension| [1, 10].map(|scale| format!("{scale}.{extension}")));
    run_here(
        python_with("pillow>=11,<14")
            .args(["-c", convert])
            .args(names.as_flattened()),
    );
    for extension in PICTURES {
        measure(bench, "read", extension, 0);
    }
}

/// Follows every cursor, with nothing kept from the turn before.
fn measure(bench: &Bench, tool: &str, extension: &str, count: usize) {
    let client = std::cell::RefCell::new(bench.serve());
    tenfold(&format!("{tool} {extension}"), 7, |scale| {
        let (name, mut client, mut seen) = (format!("{scale}.{extension}"), client.borrow_mut(), 0);
        let arguments = match (tool, extension) {
            ("search", _) => json!({ "path": name, "pattern": WORD }),
            (_, "html" | "ipynb") => json!({ "path": name, "view": "document" }),
            _ => json!({ "path": name }),
        };
        bench.touch(&[&name]);
        let count_words = |text: &str| seen += text.matches(WORD).count();
        let took = timed(
            || follow(&mut client, tool, arguments, count_words),
            |()| true,
        );
        assert_eq!(seen, count * scale, "in {name}");
        (took, mebibytes(client.child.id(), "VmHWM"))
    });
}
