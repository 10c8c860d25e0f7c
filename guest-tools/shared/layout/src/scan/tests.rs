use super::*;
use crate::glyph::Glyph;
use crate::page::Frame;
use crate::paint::{Colour, Ink};
use filecell_document::Written;

const HEIGHT: f32 = 25.0;
const CHARACTER: f32 = 10.0;

/// A word that ends in `?` is doubtful, and `_` is illegible.
fn line(left: f32, y: f32, text: &str) -> Line {
    let (half, mut at) = (CHARACTER * text.len() as f32 / 2.0, 0.0);
    let word = |word: &str| {
        let start = at - half;
        at += CHARACTER * (word.len() + 1) as f32;
        let (text, legibility) = match word.strip_suffix('?') {
            Some(text) => (text, Legibility::Doubtful),
            None if word == "_" => ("", Legibility::Illegible),
            None => (word, Legibility::Clear),
        };
        Word {
            text: text.into(),
            start,
            end: at - half - CHARACTER,
            legibility,
        }
    };
    Line {
        x: left + half,
        y,
        angle: 0.0,
        height: HEIGHT,
        words: text.split(' ').map(word).collect(),
    }
}

fn written(scan: &Scan) -> Written {
    let mut page = Page::default();
    let blocks = scan.lay_out(&mut page);
    page.write(&blocks);
    page.finish()
}

fn text(lines: Vec<Line>) -> String {
    written(&Scan::new(lines, (1200, 1200))).text
}

fn turned(lines: &[Line], degrees: f64) -> Vec<Line> {
    let turn = Affine::rotate_about(degrees.to_radians(), (600.0, 600.0));
    let turned = |line: &Line| {
        let Point { x, y } = turn * centre(line);
        Line {
            x: x as f32,
            y: y as f32,
            angle: degrees.to_radians() as f32,
            ..line.clone()
        }
    };
    lines.iter().map(turned).collect()
}

#[test]
fn a_table_keeps_its_rows_however_the_page_is_turned() {
    let rows = [
        ["Item", "Count", "Price"],
        ["Crates", "12", "84.50"],
        ["Boxes", "3", "7.25"],
        ["Tape", "40", "1.10"],
    ];
    let cells = (0..12).rev().map(|index| {
        line(
            200.0 + 300.0 * (index % 3) as f32,
            400.0 + 32.0 * (index / 3) as f32,
            rows[index / 3][index % 3],
        )
    });
    let lines = Vec::from_iter(cells);
    for degrees in [0.0, 4.0, -30.0, 90.0, 179.0, 181.0] {
        assert_eq!(
            text(turned(&lines, degrees)),
            "Item\tCount\tPrice\nCrates\t12\t84.50\nBoxes\t3\t7.25\nTape\t40\t1.10\n",
            "{degrees}"
        );
    }
}

#[test]
fn a_price_stays_beside_its_article_in_a_photo_from_the_side() {
    // The right side is nearer, so the rows fan out towards it.
    let photographed = |mut line: Line| {
        let slope = 0.0004 * (line.y - 600.0);
        line.y += slope * (line.x - 600.0);
        line.angle = slope.atan();
        line
    };
    let rows = Vec::from_iter((10..34).map(|row| (format!("Article {row}"), format!("{row}.50"))));
    let lines = rows.iter().enumerate().flat_map(|(row, (article, price))| {
        let y = 240.0 + 30.0 * row as f32;
        [line(400.0, y, article), line(750.0, y, price)].map(photographed)
    });
    assert_eq!(
        text(lines.collect()),
        String::from_iter(
            rows.iter()
                .map(|(article, price)| format!("{article}\t{price}\n"))
        )
    );
}

#[test]
fn a_receipts_lines_are_neither_joined_nor_repeated() {
    let rows = [
        ("Corner Shop on the High Street", ""),
        ("Till 4", "1:10 PM"),
        ("ENERGY DRINK SIX PACK", ""),
        ("61126943157", "8.79"),
        ("RETURN VALUE 8.79", ""),
        ("DEPOSIT ON THE CANS", ""),
        ("00000007211", "0.30"),
        ("SUBTOTAL", "9.09"),
        ("TAX", "0.91"),
        ("TOTAL", "10.00"),
        ("CASH", "20.00"),
        ("CHANGE", "10.00"),
        ("POINTS", "10"),
        ("BALANCE", "85"),
    ];
    let mut lines = Vec::new();
    for (row, (label, amount)) in rows.iter().enumerate() {
        let y = 200.0 + 27.0 * row as f32;
        lines.push(line(200.0, y, label));
        if !amount.is_empty() {
            lines.push(line(520.0 - CHARACTER * amount.len() as f32, y, amount));
        }
    }
    let words = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let text = text(lines);
    assert_eq!(
        Vec::from_iter(text.lines().map(words).filter(|line| !line.is_empty())),
        rows.map(|(label, amount)| words(&format!("{label} {amount}")))
    );
}

#[test]
fn a_receipts_headings_stand_over_their_figures() {
    let rows: [&[(f32, &str)]; 14] = std::array::from_fn(|row| match row {
        0 => &[(200.0, "ARTICLE"), (400.0, "RATE"), (455.0, "| AMOUNT")][..],
        1..10 => &[(200.0, "SOAP"), (440.0, "20"), (515.0, "40")],
        _ => &[(200.0, "TENDER"), (475.0, "360.00")],
    });
    let lines = rows.iter().enumerate().flat_map(|(row, cells)| {
        let y = 200.0 + 30.0 * row as f32;
        cells.iter().map(move |(left, text)| line(*left, y, text))
    });
    let text = text(lines.collect());
    assert!(
        text.starts_with("ARTICLE\tRATE\t| AMOUNT\nSOAP\t20\t40\n"),
        "{text}"
    );
}

#[test]
fn a_cell_on_a_books_narrow_page_still_wraps() {
    let prose = |row| {
        line(
            200.0,
            100.0 + 27.0 * row as f32,
            "the running text of a small book goes on",
        )
    };
    let mut lines = Vec::from_iter((0..12).map(prose));
    for (row, name) in [
        "Northern society for",
        "Southern league for",
        "Eastern union for",
    ]
    .iter()
    .enumerate()
    {
        let y = 500.0 + 60.0 * row as f32;
        lines.extend([
            line(200.0, y, name),
            line(560.0, y, "711"),
            line(200.0, y + 27.0, "peace"),
        ]);
    }
    let text = text(lines);
    assert!(text.contains("Southern league for peace\t711\n"), "{text}");
}

#[test]
fn columns_are_read_one_after_the_other_even_if_their_lines_are_not_level() {
    let prose = |side: &str, row: usize| format!("{side}{row} and then some more running words");
    let column = |side, left, top: f32| {
        (0..5).map(move |row| line(left, top + 26.0 * row as f32, &prose(side, row)))
    };
    let mut lines = Vec::from_iter(column("b", 620.0, 391.0).chain(column("a", 200.0, 400.0)));
    lines.push(line(
        200.0,
        560.0,
        &format!("c0{}", " across both columns".repeat(4)),
    ));
    let text = text(lines);
    let starts = Vec::from_iter(text.lines().filter_map(|line| line.get(..2)));
    assert_eq!(
        starts.join(" "),
        "a0 a1 a2 a3 a4 b0 b1 b2 b3 b4 c0",
        "{text}"
    );
}

#[test]
fn lines_that_were_read_across_a_narrow_gutter_are_cut_there() {
    let joined = |row: usize| {
        let mut line = line(
            200.0,
            400.0 + 26.0 * row as f32,
            &format!(
                "a{row} and then some more running words b{row} and then some more running words"
            ),
        );
        for word in &mut line.words[7..] {
            (word.start, word.end) = (word.start + 9.0, word.end + 9.0);
        }
        line
    };
    let text = text((0..4).map(joined).collect());
    let starts = Vec::from_iter(text.lines().filter_map(|line| line.get(..2)));
    assert_eq!(starts.join(" "), "a0 a1 a2 a3 b0 b1 b2 b3", "{text}");
}

#[test]
fn doubt_is_marked_and_said() {
    let page = written(&Scan::new(
        vec![line(200.0, 400.0, "Pay 1O0? to _ today")],
        (1200, 1200),
    ));
    assert_eq!(page.text, "Pay 1O0[?] to \u{FFFD} today\n");
    let said = [
        Notice::Recognised,
        Notice::DoubtfulWords,
        Notice::IllegibleWords,
    ];
    assert_eq!(
        page.notices.sentences(),
        said.map(|notice| notice.to_string())
    );

    for (lines, notice) in [
        (vec![line(0.0, 9.0, "_ _")], Notice::Illegible),
        (vec![], Notice::NothingRecognised),
    ] {
        let page = written(&Scan::new(lines, (1200, 1200)));
        assert_eq!(
            (&*page.text, page.notices.sentences()),
            ("", vec![notice.to_string()])
        );
    }
}

#[test]
fn typed_words_take_the_place_of_their_recognised_twins() {
    let mut content = PageContent::new(Affine::IDENTITY, (600.0, 600.0));
    for (left, base, word) in [(125.0, 203.0, "7F0"), (100.0, 500.0, "end")] {
        for (index, c) in word.chars().enumerate() {
            let glyph = Glyph {
                text: c.into(),
                width: 0.5,
                ..Glyph::default()
            };
            let frame = Frame::new(Affine::scale_non_uniform(10.0, -10.0), false);
            content.add(
                &glyph,
                Point::new(left + 5.0 * index as f64, base),
                &frame,
                Ink::Solid(Colour::BLACK),
            );
        }
    }
    content.complete();
    let mut scan = Scan::new(vec![line(200.0, 400.0, "Code 7FO here")], (1200, 1200));
    let mut only_typed = Scan::new(vec![line(250.0, 400.0, "7FO")], (1200, 1200));
    assert!(!only_typed.take_typed_words(&mut content, 2.0));
    assert!(scan.take_typed_words(&mut content, 2.0));
    assert_eq!(written(&scan).text, "Code 7F0 here\n");
    assert_eq!(content.letters(), "end".len());
}
