//! The text of a PDF page: where it stands, in what order it comes, and what is said to be missing.

use crate::documents::read;
use crate::support::files::{self, at, stream};
use crate::support::{Scratch, assert_has, notes, payload};
use filecell::{Content, Reply};

async fn page_text(content: &[String]) -> String {
    body(&read(&files::pdf(&[content.concat()])).await.unwrap()).into()
}

#[tokio::test]
async fn a_table_drawn_by_columns_is_read_by_rows() {
    let column = |x, cells: [&str; 3]| {
        (0..3)
            .map(|row| at(x, 700 - 14 * row, cells[row as usize]))
            .collect()
    };
    let table = [
        column(72, ["Item", "Pen", "Ink"]),
        column(200, ["Count", "2", "5"]),
        column(300, ["Price", "1.50", "9.00"]),
    ];
    assert_eq!(
        page_text(&table).await,
        "Item\tCount\tPrice\nPen\t2\t1.50\nInk\t5\t9.00\n"
    );
}

#[tokio::test]
async fn a_charts_axis_that_is_level_with_a_row_does_not_join_it() {
    let row = |y, name, price| at(72, y, name) + &at(200, y, price);
    let (table, footer) = (
        row(700, "Pen", "1.50") + &row(688, "Ink", "9.00"),
        at(72, 100, "Footer"),
    );
    let axis = at(400, 688, "Jan") + &at(450, 688, "Feb");
    assert_has(
        page_text(&[table, footer, axis]).await,
        &["Ink\t9.00\n", "\nJan  Feb\n"],
    );
}

#[tokio::test]
async fn a_ruled_row_keeps_its_wrapped_and_its_empty_cells() {
    let rules = "70 712 330 -28 re 170 712 m 170 684 l 270 712 m 270 684 l S\n".into();
    assert_eq!(
        page_text(&[
            rules,
            at(74, 700, "Delivery by"),
            at(74, 688, "night train"),
            at(274, 700, "119")
        ])
        .await,
        "Delivery by night train\t\t119\n"
    );
}

#[tokio::test]
async fn columns_of_prose_stay_apart_however_they_are_drawn() {
    let line = |column: u32, row: u32| {
        at(
            72 + 250 * column,
            700 - 12 * row,
            &format!("this is line {row} of column {column} here"),
        )
    };
    let by_columns: Vec<_> = (0..2)
        .flat_map(|column| (0..4).map(move |row| line(column, row)))
        .collect();
    let by_rows: Vec<_> = (0..4)
        .flat_map(|row| (0..2).map(move |column| line(column, row)))
        .collect();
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
    assert_eq!(
        page_text(&[at(72, 600, "Body"), bold]).await,
        "Title\n\nBody\n"
    );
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
    let reply = read(&files::pdf(&[
        "BT /U 10 Tf 72 700 Td <002400250026> Tj ET".into()
    ]))
    .await
    .unwrap();
    assert_has(
        notes(&reply),
        &["3 of its 3 characters could not be mapped"],
    );
    assert!(matches!(reply.content[1], Content::Image { .. }));
    let scratch = Scratch::new();
    scratch.write(
        "a",
        files::pdf(&[
            at(72, 720, "Nearly all of this can be read") + "BT /U 10 Tf 72 700 Td <0024> Tj ET"
        ]),
    );
    assert_has(
        scratch
            .run(&["call", "search", "pattern=absent"])
            .exits(0)
            .out,
        &["Some text could not be read: \"a\""],
    );
}

/// A page whose content is `parts`, with a form `/X` that holds `form`, and the layers `/On` and `/Off`.
async fn page_of(parts: &[String], form: &str) -> Reply {
    page_with("", parts, form).await
}

async fn page_with(entries: &str, parts: &[String], form: &str) -> Reply {
    let contents: String = (0..parts.len())
        .map(|part| format!("{} 0 R ", part + 7))
        .collect();
    let page = format!(
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents [{contents}] /Resources << \
         /Font << /F << /Subtype /Type1 /BaseFont /Helvetica >> /Bad << /Subtype /Unheard >> >> /XObject << /X 4 0 R >> \
         /Properties << /On 5 0 R /Off 6 0 R /Both << /Type /OCMD /P /AllOn /OCGs [5 0 R 6 0 R] >> \
         /Either << /Type /OCMD /OCGs [5 0 R 6 0 R] >> /Formula << /Type /OCMD /OCGs 6 0 R /VE [/And 5 0 R [/Not 6 0 R]] >> >> >> {entries} >>"
    );
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R /OCProperties << /OCGs [5 0 R 6 0 R] /D << /OFF [6 0 R] >> >> >>"
            .into(),
        "<< /Type /Pages /Count 1 /Kids [3 0 R] >>".into(),
        page,
        stream("/Subtype /Form /BBox [0 0 612 792] /Matrix [1 0 0 1 0 -14] /Resources << >>", form),
        "<< /Type /OCG /Name (on) >>".into(),
        "<< /Type /OCG /Name (off) >>".into(),
    ];
    read(&files::pdf_of(&[&objects, parts].concat()))
        .await
        .unwrap()
}

fn body(reply: &Reply) -> &str {
    payload(reply).strip_prefix("[page 1 of 1]\n").unwrap()
}

#[tokio::test]
async fn every_way_of_moving_the_pen_puts_text_in_its_place() {
    let lines = "BT /F 10 Tf 1 0 0 1 72 700 Tm [(ke) 20 (rned) -400 (apart)] TJ 0 -12 TD (second) Tj T* (third) Tj \
                 (fourth) ' 30 0 (wide gap) \" ET";
    assert_eq!(
        page_text(&[lines.into()]).await,
        "kerned apart\nsecond\nthird\nfourth\nwide  gap\n"
    );
    // Four m's are 33 points wide, or half of that.
    let beside = |stretch| {
        format!("q BT {stretch} Tz /F 10 Tf 72 700 Td (mmmm) Tj ET Q ") + &at(105, 700, "x")
    };
    assert_eq!(
        [
            page_text(&[beside(100)]).await,
            page_text(&[beside(50)]).await
        ],
        ["mmmmx\n", "mmmm  x\n"]
    );
    let replaced = format!(
        "/Span << /ActualText (Zucker) >> BDC {} EMC",
        at(72, 700, "Zuk-ker")
    );
    assert_eq!(page_text(&[replaced]).await, "Zucker\n");
}

#[tokio::test]
async fn a_form_is_read_where_it_is_put_and_an_instruction_may_span_two_parts() {
    let parts = [
        stream(
            "",
            "q 1 0 0 1 100 0 cm /X Do Q BT /Bad 10 Tf /F 10 Tf 72 686",
        ),
        stream("", "Td (Total) Tj ET"),
    ];
    let reply = page_of(&parts, &at(72, 700, "119")).await;
    assert_eq!(body(&reply), "Total  119\n");
    assert!(!notes(&reply).contains("could not be read"));
}

#[tokio::test]
async fn a_layer_that_is_off_is_marked_hidden() {
    let layers = [
        (700, "On"),
        (688, "Off"),
        (676, "Both"),
        (664, "Either"),
        (652, "Formula"),
    ];
    let content =
        layers.map(|(y, layer)| format!("/OC /{layer} BDC /P BMC EMC {} EMC ", at(72, y, layer)));
    let reply = page_of(&[stream("", &content.concat())], "").await;
    assert_eq!(
        body(&reply),
        "On\n[hidden: Off]\n[hidden: Both]\nEither\nFormula\n"
    );
    let comment =
        "/Annots [<< /Subtype /FreeText /Rect [72 72 200 90] /Contents (unseen) /OC 6 0 R >>]";
    let reply = page_with(comment, &[stream("", &at(72, 700, "seen"))], "").await;
    assert_eq!(body(&reply), "seen\n[hidden: unseen]\n");
}

#[tokio::test]
async fn whatever_part_of_a_page_is_lost_the_rest_comes_and_the_loss_is_said() {
    let (kept, damaged) = (
        stream("", &at(72, 720, "kept")),
        "Part of its content is damaged",
    );
    for (part, form, said) in [
        (stream("/Filter /ASCIIHexDecode", "not hex"), "", damaged),
        (
            stream("", &format!(") {}", at(72, 700, "lost"))),
            "",
            damaged,
        ),
        (stream("", "/Absent Do"), "", damaged),
        (stream("", "/X Do"), "BT (never closed", damaged),
        (stream("", "/X Do"), "/X Do /X Do", damaged),
        (
            stream("", "BT /Bad 10 Tf <80ff> Tj ET"),
            "",
            "A font on it could not be read",
        ),
    ] {
        let reply = page_of(&[kept.clone(), part], form).await;
        assert_eq!(body(&reply), "kept\n");
        assert_has(notes(&reply), &[said]);
    }
    let after_a_bad_line = page_of(&[stream("", "0 0 m /odd l S"), kept], "").await;
    assert_eq!(body(&after_a_bad_line), "kept\n");
}

#[tokio::test]
async fn text_that_a_reader_cannot_see_is_marked_however_it_is_hidden() {
    let word = at(72, 700, "word");
    for (how, content, is_hidden) in [
        ("white on white", format!("1 g {word}"), true),
        (
            "white on black",
            format!("60 690 80 30 re f 1 g {word}"),
            false,
        ),
        ("painted over", format!("{word} 60 690 80 30 re f"), true),
        ("clipped away", format!("0 0 10 10 re W n {word}"), true),
        ("in no ink", format!("3 Tr {word}"), true),
    ] {
        let text = page_text(&[at(72, 750, "Title"), content]).await;
        let expected = if is_hidden { "[hidden: word]" } else { "word" };
        assert_eq!(text, format!("Title\n\n{expected}\n"), "{how}");
    }
}
