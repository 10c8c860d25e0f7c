//! What a page comes to, in both views.

use filecell_document::*;

fn lowered(before: &str, low: &str, after: &str) -> Text {
    let mut text = Text::from(before);
    text.push(
        low,
        Style {
            script: Script::Lowered,
            ..Style::default()
        },
    );
    text.append(after);
    text
}

/// The text without its markup, and with `~` for each wrap.
fn as_read(written: &Written) -> String {
    let mut text = written.text.clone();
    for mark in written.marks.iter().rev() {
        let with = match mark.kind {
            MarkKind::Space => " ",
            MarkKind::Wrap => "~",
            kind if kind >= MarkKind::Struck => continue,

            _ => "",
        };
        text.replace_range(mark.range.clone(), with);
    }
    text
}

fn spanned() -> Table {
    let mut table = Table::default();
    let rows: [&[(&str, usize, usize)]; 4] = [
        &[("a", 1, 1), ("b", 1, 1), ("c", 1, 3)],
        &[("d", 1, 1)],
        &[("e|f\ng", 2, 1), ("h", 1, 1)],
        &[("i", 1, 1), ("j", 1, 1), ("k", 1, 1)],
    ];
    for row in rows {
        table.start_row();
        for (text, columns, rows) in row {
            table.place((*text).into(), *columns, *rows);
        }
        table.end_row();
    }
    table
}

#[test]
fn marks_cover_the_markup_and_nothing_else() {
    let mut sentence = lowered("CO", "2", " rose");
    sentence.append(ObjectKind::Picture.with("A chart"));
    sentence.push_linked(
        " in\nMay",
        Style::hidden_if(true),
        Some("https://a.example/"),
    );
    sentence.append("\nand June.");
    let mut page = Page::default();
    page.paragraph(sentence);
    page.heading(2, lowered("On\nH", "2", "O"));
    page.paragraph(ObjectKind::Footer.with(lowered("NO", "x", "")));
    let written = page.finish();
    assert_eq!(
        written.text,
        "CO_2 rose[picture: A chart] [hidden: [in May](https://a.example/)]\nand June.\n\n## On H_2O\n\n[footer: NO_x]\n"
    );
    assert_eq!(
        as_read(&written),
        "CO2 rose in May~and June.\n\nOn H2O\n\nNOx\n"
    );
    assert_eq!(
        written.outline,
        [Heading {
            level: 2,
            title: "On H_2O".into(),
            line: 4
        }]
    );
}

#[test]
fn a_span_keeps_every_cell_in_its_column() {
    let mut page = Page::default();
    page.table(spanned());
    let written = page.finish();
    assert_eq!(
        written.text,
        "| a | b | c |  |\n| --- | --- | --- | --- |\n| d |  | c |  |\n| e\\|f<br>g |  | c | h |\n| i | j | k |  |\n"
    );
    assert!(as_read(&written).contains("| e|f g |"));
}

#[test]
fn what_a_merged_cell_covers_is_hidden() {
    let mut table = Table::default();
    let covered = |merge, text: &str| Cell {
        content: text.into(),
        merge: Some(merge),
    };
    table.push_row([Cell::new("a"), covered(Merge::Left, "b")]);
    table.push_row([covered(Merge::Above, "c"), Cell::new("d")]);
    assert_eq!(
        Blocks::from(Block::Table(table)).to_markdown(),
        "| a | [hidden: b] |\n| --- | --- |\n| a [hidden: c] | d |\n"
    );
}

#[test]
fn rows_are_typed_and_have_no_markup() {
    let mut page = Page::new(View::Rows, u64::MAX, None);
    page.start_sheet(SheetHead {
        name: "Q\"1".into(),
        extent: Extent::Unknown,
        merges: Vec::new(),
        columns: Vec::new(),
    });
    let gas = lowered("CO", "2", "");
    let cells = [
        (Value::Text, CellText::Styled(&gas)),
        (Value::Number(-1.5), CellText::Plain("-1.5")),
        (Value::Number(417.0), CellText::Plain("00417")),
        (Value::Date, CellText::Plain("2025-03-01")),
        (Value::Boolean(true), CellText::Plain("TRUE")),
        (Value::Error, CellText::Plain("#N/A")),
    ];
    page.row(
        6,
        true,
        (0..).zip(cells).map(|(column, (value, text))| SheetCell {
            column,
            value,
            text,
        }),
    );
    page.paragraph("No table.");
    page.table(spanned());
    let text = page.finish().text;
    assert_eq!(
        Vec::from_iter(text.lines().take(5)),
        [
            r#"{"table":"Q\"1"}"#,
            r##"{"row":7,"hidden":true,"cells":{"A":"CO_2","B":-1.5,"C":{"number":417.0,"text":"00417"},"D":{"date":"2025-03-01"},"E":true,"F":{"error":"#N/A"}}}"##,
            r#"{"table":null}"#,
            r#"{"row":1,"cells":{"A":"a","B":"b","C":"c"}}"#,
            r#"{"row":2,"cells":{"A":"d","C":"c"}}"#,
        ]
    );
}

#[test]
fn a_long_page_keeps_count_of_its_bytes_and_lines() {
    let mut page = Page::new(View::Text, 1 << 20, None);
    let mut headings = 0;
    while !page.has_enough() {
        headings += 1;
        page.heading(1, format!("Part {headings}"));
        page.paragraph("word ".repeat(200));
    }
    let written = page.finish();
    assert!(!written.is_whole);
    let last = written.outline.last().unwrap();
    assert_eq!(
        written.text.lines().nth(last.line - 1).unwrap(),
        format!("# Part {headings}")
    );
    assert!(
        written
            .marks
            .iter()
            .all(|mark| &written.text[mark.range.clone()] == "# ")
    );
}
