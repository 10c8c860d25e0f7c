//! One document in several formats, which must all say the same.

use crate::documents::grey_pictures;
use crate::support::{Scratch, archives, assert_has, files, notes, payload, repository};
use filecell::Reply;
use serde_json::{Value, json};

async fn read(fixture: &str, mut arguments: Value) -> Reply {
    let scratch = Scratch::new();
    scratch.write(
        fixture,
        std::fs::read(repository().join("tests/fixtures").join(fixture)).unwrap(),
    );
    arguments["path"] = fixture.into();
    scratch
        .with_limits(&[])
        .await
        .call("test", "read", arguments)
        .await
        .unwrap()
}

/// The fixtures' one picture is red in its left third.
async fn assert_shows_the_picture(fixture: &str, pages: &str) {
    let reply = read(fixture, json!({ "view": "image", "pages": pages })).await;
    let [(width, height, _)] = grey_pictures(&reply)[..] else {
        panic!("{fixture}: {reply:?}");
    };
    assert_eq!((width, height), (60, 30), "{fixture}");
}

#[tokio::test]
async fn a_text_means_the_same_in_every_format() {
    for fixture in ["lease.docx", "lease.doc", "lease.rtf", "lease.odt"] {
        let reply = read(fixture, json!({})).await;
        let parts = [
            "# Lease\n\n1. First clause\n2. Second clause\n- A point\n",
            "Dose 10^6 of 50 \u{3bc}g in K\u{f6}ln, \u{6771}\u{4eac} ~~void~~ and [hidden: unseen]\n",
            "[the rota](https://example.org/rota)",
            "| Team | Name | Pay |\n| --- | --- | --- |\n| Sales | Ann |  |\n| Sales | Ben | 9 |\n",
            "[picture]",
            "[^c1]: Comment by Reviewer, 2026-12-26, on \"Rent\": Too high?",
            "[header: Draft]",
        ];
        assert_has(format!("{fixture}\n{}", payload(&reply)), &parts);
        assert_has(notes(&reply), &["view \"image\""]);
        assert_shows_the_picture(fixture, "1").await;
    }
}

#[tokio::test]
async fn slides_mean_the_same_in_every_format() {
    for fixture in ["plan.pptx", "plan.ppt", "plan.odp"] {
        let expected = "[page 1 of 2]\n# Plan\n\nUpper 10^6\n\nLower\n\n## Notes\n\nSpeak slowly\n\
                        [page 2 of 2]\n| Shop | Sales |\n| --- | --- |\n| York | 3 |\n\n[picture";
        assert_has(
            format!("{fixture}\n{}", payload(&read(fixture, json!({})).await)),
            &[expected],
        );
        assert_shows_the_picture(fixture, "2").await;
    }
}

#[tokio::test]
async fn a_book_comes_in_its_order_of_reading_with_its_styles_and_pictures() {
    let index = r#"<package><manifest><item id="a" href="text/a.xhtml"/><item id="b" href="text/b%20c.xhtml"/>
        <item id="s" href="s.css" media-type="text/css"/></manifest><spine><itemref idref="b"/><itemref idref="a"/></spine></package>"#;
    let parts: [(&str, &[u8]); 7] = [
        ("mimetype", b"application/epub+zip"),
        (
            "META-INF/container.xml",
            br#"<container><rootfile full-path="book/index.opf"/></container>"#,
        ),
        ("book/index.opf", index.as_bytes()),
        ("book/s.css", b".old { text-decoration: line-through }"),
        (
            "book/text/a.xhtml",
            br#"<html><p class="old">Second</p><img src="../map.png" alt="Map"/></html>"#,
        ),
        (
            "book/text/b c.xhtml",
            b"<html><head><title/></head><body><h1>First</h1></body></html>",
        ),
        ("book/map.png", &files::grey_png(9, 9)),
    ];
    let scratch = Scratch::new();
    scratch.write("a", archives::zip(&parts));
    let workspace = scratch.with_limits(&[]).await;
    let read = async |view| {
        workspace
            .call("test", "read", json!({ "path": "a", "view": view }))
            .await
            .unwrap()
    };
    assert_eq!(
        payload(&read("text").await),
        "[page 1 of 2]\n# First\n[page 2 of 2]\n~~Second~~\n\n[picture: Map]\n"
    );
    assert_eq!(
        payload(&read("image").await),
        "a/book/map.png\tsection 2\t9x9 pixels.\n"
    );
}
