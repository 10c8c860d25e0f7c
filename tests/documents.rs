//! What the cases cannot say as data: layout, pixels, bombs and paging.

use crate::support::files::{self, at};
use crate::support::{Scratch, assert_has, guest, joined, limits, notes, pages, payload};
use filecell::{Component, Content, ErrorCode, Host, Reply, ToolError};
use serde_json::json;

async fn read(bytes: &[u8]) -> Result<Reply, ToolError> {
    let scratch = Scratch::new();
    scratch.write("a", bytes);
    scratch.with_limits(&[]).await.call("test", "read", json!({ "path": "a" })).await
}

async fn page_text(content: &[String]) -> String {
    payload(&read(&files::pdf(&[content.concat()])).await.unwrap())
        .strip_prefix("[page 1 of 1]\n")
        .unwrap()
        .into()
}

#[tokio::test]
async fn a_table_drawn_by_columns_is_read_by_rows() {
    let column = |x, cells: [&str; 3]| (0..3).map(|row| at(x, 700 - 14 * row, cells[row as usize])).collect();
    let table = [
        column(72, ["Item", "Pen", "Ink"]),
        column(200, ["Count", "2", "5"]),
        column(300, ["Price", "1.50", "9.00"]),
    ];
    assert_eq!(page_text(&table).await, "Item\tCount\tPrice\nPen\t2\t1.50\nInk\t5\t9.00\n");
}

#[tokio::test]
async fn a_ruled_row_keeps_its_wrapped_and_its_empty_cells() {
    let rules = "70 712 330 -28 re 170 712 m 170 684 l 270 712 m 270 684 l S\n".into();
    assert_eq!(
        page_text(&[rules, at(74, 700, "Delivery by"), at(74, 688, "night train"), at(274, 700, "119")])
            .await,
        "Delivery by night train\t\t119\n"
    );
}

#[tokio::test]
async fn columns_of_prose_stay_apart_however_they_are_drawn() {
    let line = |column: u32, row: u32| {
        at(72 + 250 * column, 700 - 12 * row, &format!("this is line {row} of column {column} here"))
    };
    let by_columns: Vec<_> = (0..2).flat_map(|column| (0..4).map(move |row| line(column, row))).collect();
    let by_rows: Vec<_> = (0..4).flat_map(|row| (0..2).map(move |column| line(column, row))).collect();
    let text = page_text(&by_columns).await;
    assert_has(
        &text,
        &["line 2 of column 0 here\nthis is line 3 of column 0 here\n\nthis is line 0 of column 1"],
    );
    assert_eq!(page_text(&by_rows).await, text);
}

#[tokio::test]
async fn a_title_drawn_last_comes_first_and_fake_bold_comes_once() {
    let bold = at(72, 750, "Title") + "BT /F 10 Tf 72.3 750 Td (Title) Tj ET\n";
    assert_eq!(page_text(&[at(72, 600, "Body"), bold]).await, "Title\n\nBody\n");
}

#[tokio::test]
async fn right_to_left_text_is_in_reading_order() {
    assert_eq!(
        page_text(&["BT /H 10 Tf 72 700 Td (12 CBA) Tj ET".into()]).await,
        "\u{5d0}\u{5d1}\u{5d2} 12\n"
    );
}

#[tokio::test]
async fn text_that_cannot_be_mapped_is_reported_and_drawn() {
    let reply = read(&files::pdf(&["BT /U 10 Tf 72 700 Td <002400250026> Tj ET".into()])).await.unwrap();
    assert_has(notes(&reply), &["3 of its 3 characters could not be mapped"]);
    assert!(matches!(reply.content[1], Content::Image { .. }));
    let scratch = Scratch::new();
    scratch.write(
        "a",
        files::pdf(&[at(72, 720, "Nearly all of this can be read") + "BT /U 10 Tf 72 700 Td <0024> Tj ET"]),
    );
    assert_has(
        scratch.run(&["call", "search", "pattern=absent"]).exits(0).out,
        &["Some text could not be read, in: \"a\""],
    );
}

#[tokio::test]
async fn transparency_hides_neither_a_black_drawing_nor_a_white_one() {
    for ink in [0, 255] {
        let reply =
            read(&files::png(2, 1, png::ColorType::Rgba, &[ink, ink, ink, 255, 0, 0, 0, 0])).await.unwrap();
        let Content::Image { data, .. } = &reply.content[0] else { panic!("no picture") };
        let mut pixels = [0; 2];
        png::Decoder::new(std::io::Cursor::new(data)).read_info().unwrap().next_frame(&mut pixels).unwrap();
        assert!(pixels[0] == ink && pixels[1].abs_diff(ink) > 150, "{pixels:?}");
    }
}

#[tokio::test]
async fn a_bomb_costs_one_call_and_names_the_decoder() {
    let scratch = Scratch::new();
    let mut picture = files::grey_png(1, 1);
    picture[16..24].copy_from_slice(&[60_000u32.to_be_bytes(); 2].concat());
    let sum = crc32fast::hash(&picture[12..29]);
    picture[29..33].copy_from_slice(&sum.to_be_bytes());
    scratch.write("image", picture);
    scratch.write(
        "office",
        files::zip(&[
            ("_rels/.rels", &files::relation("officeDocument", "word/document.xml")),
            ("word/document.xml", &" ".repeat(30 << 20)),
        ]),
    );
    scratch.write("fine", files::grey_png(4, 4));
    let workspace = scratch.with_limits(&[("decoder-memory", "64MiB")]).await;
    for name in ["image", "office"] {
        let error = workspace.call("test", "read", json!({ "path": name })).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::ResourceLimit, "{error}");
        assert_has(error.message, &[&format!("the {name} decoder"), "decoder-memory limit of 64 MiB"]);
        workspace.call("test", "read", json!({ "path": "fine" })).await.unwrap();
    }
}

#[tokio::test]
async fn a_rogue_decoder_is_confined_and_named_and_search_goes_past_it() {
    let scratch = Scratch::new();
    let host = Host::builder()
        .component(Component::file(guest("rogue_decoder")).limits(limits(&[("decoder-memory", "16MiB")])));
    let workspace = scratch.open(host.limits(limits(&[("time", "2s")]))).await;
    let read = async |order: &str| {
        scratch.write("a", format!("ROGUE {order}"));
        workspace.call("test", "read", json!({ "path": "a" })).await
    };
    assert_has(payload(&read("look around").await.unwrap()), &["false None"]);
    assert_eq!(payload(&read("decline").await.unwrap()), "ROGUE decline");
    let partial = read("panic on page 2").await.unwrap();
    assert_eq!(payload(&partial), "[page 1 of 3]\nfine\n");
    assert_eq!(
        workspace.call("test", "read", json!(partial.next)).await.unwrap_err().code,
        ErrorCode::ToolCrashed
    );
    for (order, code) in
        [("spin", ErrorCode::Timeout), ("grow", ErrorCode::ResourceLimit), ("panic", ErrorCode::ToolCrashed)]
    {
        let error = read(order).await.unwrap_err();
        assert_eq!(error.code, code);
        assert_has(error.message, &["read: on \"a\", the rogue_decoder decoder"]);
    }
    scratch.write("b", "needle");
    let found = workspace.call("test", "search", json!({ "pattern": "needle" })).await.unwrap();
    assert_eq!(payload(&found), "b:1:needle\n");
    assert_has(notes(&found), &["damaged: \"a\""]);
}

#[tokio::test]
async fn a_long_sheet_is_parsed_once_and_each_page_has_its_column_letters() {
    let scratch = Scratch::new();
    scratch.write("a", files::xlsx(100_000));
    let pages = pages(&scratch.with_limits(&[]).await, "read", json!({ "path": "a" })).await;
    assert!(
        pages.len() > 20
            && pages.iter().all(|page| payload(page).contains("## Long (A1:B100000)\n| | A | B |\n"))
    );
    let text = joined(&pages);
    assert!(
        text.lines()
            .filter(|row| row.contains("item"))
            .eq((1..=100_000).map(|row| format!("| {row} | item {row} | {row} |")))
    );
    assert_eq!(scratch.records().iter().filter(|record| record["bytes_read"] != 0).count(), 1);
}

#[test]
fn a_decoder_is_compiled_only_when_needed_and_off_the_clock() {
    let scratch = Scratch::new();
    scratch.write("text", "plain");
    scratch.write("picture", files::grey_png(4, 4));
    let cache = scratch.base.join("cache");
    let compiled_after = |path: &str| {
        crate::support::Ran::from(
            scratch.command(&["call", "read", path, "--limit", "time=1s"]).env("XDG_CACHE_HOME", &cache),
        )
        .exits(0);
        std::fs::read_dir(cache.join("filecell"))
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().extension().unwrap() == "cwasm")
            .count()
    };
    assert_eq!([compiled_after("path=text"), compiled_after("path=picture")], [1, 2]);
}

#[tokio::test]
async fn a_third_partys_decoder_adds_a_format_and_no_tool() {
    let scratch = Scratch::new();
    let head = "From: billing@example.com\r\nSubject: =?UTF-8?Q?M=C3=A4rz?=\r\nContent-Transfer-Encoding: base64\r\n";
    scratch.write("mail", format!("{head}\r\nVG90YWwgMTE5\r\n"));
    scratch.write("poem.eml", "From: the sea\n");
    let workspace = scratch.open(Host::builder().component(Component::file(guest("eml")))).await;
    let answer = async |tool: &str, arguments| {
        payload(&workspace.call("test", tool, arguments).await.unwrap()).to_owned()
    };
    assert_has(answer("read", json!({ "path": "mail" })).await, &["Subject: M\u{e4}rz\n\nTotal 119"]);
    assert_eq!(answer("read", json!({ "path": "poem.eml" })).await, "From: the sea\n");
    assert_eq!(answer("search", json!({ "pattern": "Total" })).await, "mail:4:Total 119\n");
    assert_eq!(workspace.tools().await.unwrap().len(), 4);
}

#[tokio::test]
async fn the_pages_of_a_long_pdf_come_once_and_in_order_without_opening_it_for_each() {
    let scratch = Scratch::new();
    let text = |page: usize| format!("the words of page {page}");
    scratch.write("a", files::pdf(&(1..=1000).map(|page| at(72, 720, &text(page))).collect::<Vec<_>>()));
    let pages = pages(&scratch.with_limits(&[("text", "2KiB")]).await, "read", json!({ "path": "a" })).await;
    assert_eq!(
        joined(&pages),
        (1..=1000).map(|page| format!("[page {page} of 1000]\n{}\n", text(page))).collect::<String>()
    );
    let opened = scratch.records().iter().filter(|record| record["bytes_read"] != 0).count();
    assert!(
        pages.len() > 20 && opened < pages.len() / 2,
        "opened {opened} times for {} answers",
        pages.len()
    );
}
