//! What the cases cannot say as data: pixels, bombs and paging.

use crate::support::files::{self, at};
use crate::support::{
    Scratch, archives, assert_has, guest, host_builder, joined, limits, notes, pages, payload,
    repository,
};
use filecell::{Component, Content, ErrorCode, Reply, ToolError};
use serde_json::json;

pub async fn read(bytes: &[u8]) -> Result<Reply, ToolError> {
    let scratch = Scratch::new();
    scratch.write("a", bytes);
    scratch
        .with_limits(&[])
        .await
        .call("test", "read", json!({ "path": "a" }))
        .await
}

#[tokio::test]
async fn transparency_hides_neither_a_black_drawing_nor_a_white_one() {
    for ink in [0, 255] {
        let reply = read(&files::png(
            2,
            1,
            png::ColorType::Rgba,
            &[ink, ink, ink, 255, 0, 0, 0, 0],
        ))
        .await
        .unwrap();
        let Content::Image { data, .. } = &reply.content[0] else {
            panic!("no picture")
        };
        let mut pixels = [0; 2];
        png::Decoder::new(std::io::Cursor::new(data))
            .read_info()
            .unwrap()
            .next_frame(&mut pixels)
            .unwrap();
        assert!(
            pixels[0] == ink && pixels[1].abs_diff(ink) > 150,
            "{pixels:?}"
        );
    }
}

/// The width, the height and the grey values of each PNG in a reply.
pub fn grey_pictures(reply: &Reply) -> Vec<(usize, usize, Vec<u8>)> {
    let decode = |block: &Content| {
        let Content::Image { data, .. } = block else {
            return None;
        };
        let mut reader = png::Decoder::new(std::io::Cursor::new(data))
            .read_info()
            .unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        let grey = pixels
            .into_iter()
            .step_by(frame.color_type.samples())
            .collect();
        Some((frame.width as usize, frame.height as usize, grey))
    };
    reply.content.iter().filter_map(decode).collect()
}

#[tokio::test]
async fn every_baseline_kind_of_tiff_gives_the_same_picture() {
    let scratch = Scratch::new();
    scratch.write(
        "a",
        std::fs::read(repository().join("tests/fixtures/kinds.tiff")).unwrap(),
    );
    let replies = pages(
        &scratch.with_limits(&[]).await,
        "read",
        json!({ "path": "a" }),
    )
    .await;
    let pictures: Vec<_> = replies.iter().flat_map(grey_pictures).collect();
    assert_eq!(pictures.len(), 10);
    for (page, (width, height, grey)) in pictures.into_iter().enumerate() {
        assert_eq!((width, height), (64, 32), "page {}", page + 1);
        let is_right =
            |row: &[u8]| row[..14].iter().all(|v| *v < 40) && row[18..].iter().all(|v| *v > 215);
        assert!(grey.chunks(width).all(is_right), "page {}", page + 1);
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
        archives::zip(&[
            (
                "_rels/.rels",
                &files::relation("officeDocument", "word/document.xml"),
            ),
            ("word/document.xml", &" ".repeat(30 << 20)),
        ]),
    );
    scratch.write("fine", files::grey_png(4, 4));
    let workspace = scratch.with_limits(&[("decoder-memory", "64MiB")]).await;
    for name in ["image", "office"] {
        let error = workspace
            .call("test", "read", json!({ "path": name }))
            .await
            .unwrap_err();
        assert_eq!(error.code, ErrorCode::ResourceLimit, "{error}");
        assert_has(
            error.message,
            &[
                &format!("the {name} decoder"),
                "decoder-memory limit of 64 MiB",
            ],
        );
        workspace
            .call("test", "read", json!({ "path": "fine" }))
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn a_rogue_decoder_is_confined_and_named_and_search_goes_past_it() {
    let scratch = Scratch::new();
    let host = host_builder().component(
        Component::file(guest("rogue_decoder")).limits(limits(&[("decoder-memory", "16MiB")])),
    );
    let workspace = scratch.open(host.limits(limits(&[("time", "2s")]))).await;
    let read = async |order: &str| {
        scratch.write("a", format!("ROGUE {order}"));
        workspace.call("test", "read", json!({ "path": "a" })).await
    };
    assert_has(
        payload(&read("look around").await.unwrap()),
        &["false None"],
    );
    assert_eq!(payload(&read("decline").await.unwrap()), "ROGUE decline");
    let partial = read("panic on page 2").await.unwrap();
    assert_eq!(payload(&partial), "[page 1 of 3]\nfine\n");
    assert_eq!(
        workspace
            .call("test", "read", json!(partial.next))
            .await
            .unwrap_err()
            .code,
        ErrorCode::ToolCrashed
    );
    for (order, code) in [
        ("spin", ErrorCode::Timeout),
        ("grow", ErrorCode::ResourceLimit),
        ("panic", ErrorCode::ToolCrashed),
    ] {
        let error = read(order).await.unwrap_err();
        assert_eq!(error.code, code);
        assert_has(
            error.message,
            &["read: on \"a\", the rogue_decoder decoder"],
        );
    }
    scratch.write("b", "needle");
    let found = workspace
        .call("test", "search", json!({ "pattern": "needle" }))
        .await
        .unwrap();
    assert_eq!(payload(&found), "b:1:needle\n");
    assert_has(notes(&found), &["decoder crashed: \"a\""]);
}

#[tokio::test]
async fn a_thread_of_comments_comes_once_and_damaged_comments_do_not_cost_the_cells() {
    const RELATIONS: &str = "xl/worksheets/_rels/sheet1.xml.rels";
    let relations = r#"<Relationships><Relationship Id="a" Type="x/threadedComment" Target="../threads.xml"/>
        <Relationship Id="b" Type="x/comments" Target="../notes.xml"/></Relationships>"#;
    let threads = r#"<ThreadedComments><threadedComment ref="B1"><text>Why?</text></threadedComment>
        <threadedComment ref="B1"><text>Tax.</text></threadedComment></ThreadedComments>"#;
    let copy = r#"<comments><commentList><comment ref="B1"><text><t>Why? Tax.</t></text></comment>
        <comment ref="A1"><text><t>net_x000D_of_xyz</t><rPh><t>reading</t></rPh></text></comment></commentList></comments>"#;
    let with = async |threads: &str| {
        let parts = [
            (RELATIONS, relations),
            ("xl/threads.xml", threads),
            ("xl/notes.xml", copy),
        ];
        read(&files::xlsx_with(1, &parts)).await.unwrap()
    };
    let reply = with(threads).await;
    assert!(
        payload(&reply).ends_with(
            "| 1 |\n\n[comment on B1, on \"1\": Why?]\n[comment on B1, on \"1\": Tax.]\n[comment on A1, on \"item 1\": net of_xyz]\n"
        ),
        "{reply:?}"
    );
    let reply = with(&threads[..40]).await;
    assert_has(payload(&reply), &["item 1"]);
    assert_has(notes(&reply), &["Its comments are missing or damaged."]);
}

#[tokio::test]
async fn a_long_sheet_is_parsed_once_and_each_page_has_its_column_letters() {
    let scratch = Scratch::new();
    scratch.write("a", files::xlsx(100_000));
    let pages = pages(
        &scratch.with_limits(&[]).await,
        "read",
        json!({ "path": "a" }),
    )
    .await;
    assert!(
        pages.len() > 20
            && pages
                .iter()
                .all(|page| payload(page).contains("## Long (A1:B100000)\n| | A | B |\n"))
    );
    let text = joined(&pages);
    assert!(
        text.lines()
            .filter(|row| row.contains("item"))
            .eq((1..=100_000).map(|row| format!("| {row} | item {row} | {row} |")))
    );
    assert_eq!(
        scratch
            .records()
            .iter()
            .filter(|record| record["bytes_read"] != 0)
            .count(),
        1
    );
}

#[test]
fn a_decoder_is_compiled_only_when_needed_and_off_the_clock() {
    let scratch = Scratch::new();
    scratch.write("text", "plain");
    scratch.write("picture", files::grey_png(4, 4));
    let cache = scratch.base.join("cache");
    let compiled_after = |path: &str| {
        crate::support::Ran::from(
            scratch
                .command(&["call", "read", path, "--limit", "time=1s"])
                .env("XDG_CACHE_HOME", &cache),
        )
        .exits(0);
        std::fs::read_dir(cache.join("filecell"))
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().extension().unwrap() == "cwasm")
            .count()
    };
    assert_eq!(
        [compiled_after("path=text"), compiled_after("path=picture")],
        [1, 2]
    );
}

#[tokio::test]
async fn the_pages_of_a_long_pdf_come_once_and_in_order_without_opening_it_for_each() {
    let scratch = Scratch::new();
    let text = |page: usize| format!("the words of page {page}");
    scratch.write(
        "a",
        files::pdf(
            &(1..=1000)
                .map(|page| at(72, 720, &text(page)))
                .collect::<Vec<_>>(),
        ),
    );
    let pages = pages(
        &scratch.with_limits(&[("text", "2KiB")]).await,
        "read",
        json!({ "path": "a" }),
    )
    .await;
    assert_eq!(
        joined(&pages),
        (1..=1000)
            .map(|page| format!("[page {page} of 1000]\n{}\n", text(page)))
            .collect::<String>()
    );
    let opened = scratch
        .records()
        .iter()
        .filter(|record| record["bytes_read"] != 0)
        .count();
    assert!(
        pages.len() > 20 && opened < pages.len() / 2,
        "opened {opened} times for {} answers",
        pages.len()
    );
}

#[tokio::test]
async fn a_decoder_that_declines_a_long_file_is_not_asked_again_for_each_page() {
    let scratch = Scratch::new();
    scratch.write("workbook.rogue", files::xlsx(20_000));
    scratch.write("text.rogue", files::lines(50_000));
    let workspace = scratch
        .open(host_builder().component(Component::file(guest("rogue_decoder"))))
        .await;
    let rogue = json!(crate::support::sha256(
        std::fs::read(guest("rogue_decoder")).unwrap()
    ));
    for path in ["workbook.rogue", "text.rogue"] {
        assert!(
            pages(&workspace, "read", json!({ "path": path }))
                .await
                .len()
                > 5
        );
        let mut records = scratch.records();
        records.retain(|record| record["arguments"]["path"] == path);
        let asked = records
            .iter()
            .filter(|record| record["decoders"][0] == rogue)
            .count();
        let parsed = records
            .iter()
            .filter(|record| record["bytes_read"] != 0)
            .count();
        assert!(
            asked == 1 && (parsed == 1 || path == "text.rogue"),
            "{path}: {asked} {parsed}"
        );
    }
}

#[tokio::test]
async fn a_decoders_limits_replace_the_hosts_and_yield_to_a_lower_one_of_the_workspace() {
    type Pairs<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Pairs, Pairs, Pairs, &str, &str); 6] = [
        (
            &[],
            &[("decoder-memory", "8MiB")],
            &[("decoder-memory", "16MiB")],
            "grow",
            "limit of 8 MiB",
        ),
        (
            &[("decoder-memory", "8MiB")],
            &[],
            &[("decoder-memory", "16MiB")],
            "grow",
            "limit of 16 MiB",
        ),
        (
            &[],
            &[("decode", "4")],
            &[("decode", "1MiB")],
            "spin",
            "decode limit of 4 bytes",
        ),
        (
            &[("time", "1h")],
            &[],
            &[("time", "300ms")],
            "spin",
            "300 ms time limit",
        ),
        (
            &[("time", "2s")],
            &[],
            &[("time", "3s")],
            "spin",
            "3 s time limit",
        ),
        (
            &[],
            &[("time", "2s")],
            &[("time", "1h")],
            "spin",
            "2 s time limit",
        ),
    ];
    for (host, workspace, decoder, order, words) in cases {
        let scratch = Scratch::new();
        scratch.write("a", format!("ROGUE {order}"));
        let decoder = Component::file(guest("rogue_decoder")).limits(limits(decoder));
        let host = host_builder()
            .state(&scratch.state)
            .limits(limits(host))
            .component(decoder)
            .build()
            .await
            .unwrap();
        let workspace = host
            .workspace(&scratch.root)
            .limits(limits(workspace))
            .open()
            .unwrap();
        let error = workspace
            .call("test", "read", json!({ "path": "a" }))
            .await
            .unwrap_err();
        assert_has(error.message, &[words]);
    }
}

#[tokio::test]
async fn pictures_that_would_pass_the_reply_limit_wait_for_the_next_answer() {
    let scratch = Scratch::new();
    scratch.write("a", files::pdf(&vec![at(72, 720, "words"); 6]));
    let workspace = scratch
        .with_limits(&[("reply", "64KiB"), ("text", "2KiB")])
        .await;
    let pages = pages(&workspace, "read", json!({ "path": "a", "view": "image" })).await;
    let pictures = pages
        .iter()
        .flat_map(|page| &page.content)
        .filter(|block| block.as_text().is_none());
    assert_eq!((pictures.count(), pages.len() > 1), (6, true));
}
