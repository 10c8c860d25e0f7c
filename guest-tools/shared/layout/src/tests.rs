use crate::{Colour, Face, Frame, Glyph, Ink, Layout, PageContent, Title};
use kurbo::{Affine, Point, Rect};

const SIZE: f64 = 10.0;
const GLYPH_WIDTH: f64 = 0.5;

/// Text at `x` and `y`, in points from the top left.
type Run<'a> = (f64, f64, &'a str);

fn draw(page: &mut PageContent, (x, y, text): Run, size: f64, weight: u16) {
    let frame = Frame::new(Affine::scale(size), false);
    for (index, character) in text.chars().enumerate() {
        let glyph = Glyph {
            text: character.into(),
            width: GLYPH_WIDTH,
            face: Face {
                weight,
                is_italic: false,
            },
            is_space: character == ' ',
            ..Glyph::default()
        };
        let origin = Point::new(x + index as f64 * GLYPH_WIDTH * size, y);
        page.add(&glyph, origin, &frame, Ink::Solid(Colour::BLACK));
    }
}

/// Lays out runs in the order in which they are drawn, on a page with these thin boxes.
fn layout(runs: &[Run], rules: &[Rect]) -> Layout {
    let mut page = PageContent::new(Affine::IDENTITY, (600.0, 800.0));
    runs.iter().for_each(|run| draw(&mut page, *run, SIZE, 400));
    for rule in rules {
        page.rules.add_area(*rule);
    }
    page.complete();
    crate::lay_out(&page)
}

fn lay_out(runs: &[Run], rules: &[Rect]) -> String {
    layout(runs, rules).blocks.to_markdown()
}

/// The cells of each row at these places, 12 points below the row before.
fn rows<'a>(places: &[f64], rows: &[&[&'a str]]) -> Vec<Run<'a>> {
    let mut runs = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let y = 50.0 + 12.0 * number as f64;
        runs.extend(places.iter().zip(*row).map(|(x, cell)| (*x, y, *cell)));
    }
    runs
}

fn grid(across: &[f64], down: &[f64]) -> Vec<Rect> {
    let (left, right) = (across[0], across[across.len() - 1]);
    let (top, bottom) = (down[0], down[down.len() - 1]);
    let vertical = across.iter().map(|x| Rect::new(*x, top, x + 0.5, bottom));
    let horizontal = down.iter().map(|y| Rect::new(left, *y, right, y + 0.5));
    vertical.chain(horizontal).collect()
}

#[test]
fn text_comes_in_reading_order() {
    let cases: [(&str, &[Run], &str); 9] = [
        ("an empty page", &[], ""),
        (
            "a small gap is a space",
            &[(50.0, 50.0, "one"), (68.0, 50.0, "two")],
            "one two\n",
        ),
        (
            "a wide gap outside a table is two spaces",
            &[(50.0, 50.0, "one"), (200.0, 50.0, "two")],
            "one  two\n",
        ),
        (
            "a tall gap is a blank line",
            &[(50.0, 50.0, "a"), (50.0, 62.0, "b"), (50.0, 95.0, "c")],
            "a\nb\n\nc\n",
        ),
        (
            "a title drawn last",
            &[(50.0, 200.0, "body"), (50.0, 50.0, "Title")],
            "Title\n\nbody\n",
        ),
        (
            "text drawn twice for bold",
            &[(50.0, 50.0, "bold"), (50.3, 50.0, "bold")],
            "bold\n",
        ),
        (
            "text off the page",
            &[(50.0, 50.0, "on"), (900.0, 50.0, "off")],
            "on\n",
        ),
        (
            "right to left",
            &[(50.0, 50.0, "\u{5d2}\u{5d1}\u{5d0}")],
            "\u{5d0}\u{5d1}\u{5d2}\n",
        ),
        (
            "a table drawn column by column",
            &[
                (50.0, 50.0, "Tea"),
                (50.0, 62.0, "Jam"),
                (200.0, 50.0, "3"),
                (200.0, 62.0, "4"),
            ],
            "Tea\t3\nJam\t4\n",
        ),
    ];
    for (name, runs, expected) in cases {
        assert_eq!(lay_out(runs, &[]), expected, "{name}");
    }
}

#[test]
fn columns_of_prose_stay_apart_however_they_are_drawn() {
    let (left, right) = (
        "the left column has many words",
        "the right column has them too",
    );
    let by_line: Vec<Run> = [50.0, 62.0, 74.0]
        .into_iter()
        .flat_map(|y| [(50.0, y, left), (320.0, y, right)])
        .collect();
    let mut by_column = by_line.clone();
    by_column.sort_by(|a, b| a.0.total_cmp(&b.0));
    let expected = format!("{left}\n{left}\n{left}\n\n{right}\n{right}\n{right}\n");
    assert_eq!(lay_out(&by_line, &[]), expected);
    assert_eq!(lay_out(&by_column, &[]), expected);
}

#[test]
fn an_empty_cell_between_borders_keeps_its_place() {
    let borders = grid(&[40.0, 140.0, 240.0, 340.0], &[38.0, 56.0]);
    assert_eq!(
        lay_out(&[(50.0, 50.0, "a"), (250.0, 50.0, "c")], &borders),
        "a\t\tc\n"
    );
}

#[test]
fn a_cell_of_two_lines_stays_in_its_row() {
    let borders = grid(&[40.0, 240.0, 340.0], &[38.0, 68.0]);
    let runs = [
        (50.0, 50.0, "Green"),
        (50.0, 62.0, "tea"),
        (250.0, 50.0, "3"),
    ];
    assert_eq!(lay_out(&runs, &borders), "Green tea\t3\n");
}

#[test]
fn a_table_with_no_lines_keeps_its_empty_cells() {
    let runs = rows(
        &[50.0, 200.0, 280.0, 360.0],
        &[
            &["Payee", "Debit", "Credit", "Balance"],
            &["Baker", "20.00", "", "80.00"],
            &["Refund", "", "35.00", "115.00"],
        ],
    );
    let layout = layout(&runs, &[]);
    assert_eq!(
        layout.blocks.to_markdown(),
        "Payee\tDebit\tCredit\tBalance\nBaker\t20.00\t\t80.00\nRefund\t\t35.00\t115.00\n"
    );
    assert!(!layout.is_doubtful);
}

#[test]
fn a_line_that_is_joined_with_no_rule_to_say_so_makes_the_table_doubtful() {
    let runs = rows(
        &[50.0, 200.0, 280.0],
        &[
            &["Item", "Count", "Price"],
            &["Delivery by", "1", "19.00"],
            &["night train"],
            &["Ink", "5", "9.00"],
        ],
    );
    let layout = layout(&runs, &[]);
    assert_eq!(
        layout.blocks.to_markdown(),
        "Item\tCount\tPrice\nDelivery by night train\t1\t19.00\nInk\t5\t9.00\n"
    );
    assert!(layout.is_doubtful);
}

#[test]
fn a_heading_over_two_columns_is_given_for_each() {
    let runs = rows(
        &[50.0, 150.0, 250.0],
        &[
            &["", "Sales"],
            &["Shop", "May", "June"],
            &["York", "3", "4"],
        ],
    );
    let mut borders = grid(&[40.0, 140.0, 340.0], &[41.0, 53.0, 65.0, 77.0]);
    borders.push(Rect::new(240.0, 53.0, 240.5, 77.0));
    assert_eq!(
        lay_out(&runs, &borders),
        "\tSales\tSales\nShop\tMay\tJune\nYork\t3\t4\n"
    );
}

#[test]
fn a_list_is_not_a_table() {
    for markers in [["1.", "2.", "3."], ["•", "•", "•"]] {
        let items = markers.map(|marker| [marker, "Buy green tea"]);
        let runs = rows(&[50.0, 80.0], &[&items[0], &items[1], &items[2]]);
        let text = lay_out(&runs, &[]);
        assert!(text.lines().count() == 3 && !text.contains('\t'), "{text}");
    }
}

#[test]
fn only_a_line_through_the_text_strikes_it_out() {
    let line_at = |y: f64, right: f64| {
        lay_out(
            &[(50.0, 50.0, "void")],
            &[Rect::new(50.0, y, right, y + 0.5)],
        )
    };
    assert_eq!(line_at(47.0, 70.0), "~~void~~\n");
    assert_eq!(line_at(51.0, 70.0), "void\n", "an underline");
    assert_eq!(line_at(47.0, 400.0), "void\n", "a chart's grid");
}

const PROSE: &str = "the sentence of a paragraph runs on and on";

/// A page on which each run has a size and a weight of its own.
fn typeset(runs: &[(Run, f64, u16)], titles: &[(u8, &str)]) -> String {
    let mut page = PageContent::new(Affine::IDENTITY, (600.0, 800.0));
    for (run, size, weight) in runs {
        draw(&mut page, *run, *size, *weight);
    }
    page.titles = titles
        .iter()
        .map(|(level, text)| Title {
            level: *level,
            text: (*text).into(),
        })
        .collect();
    page.complete();
    crate::lay_out(&page).blocks.to_markdown()
}

/// A line in some type between two paragraphs.
fn between_paragraphs(text: &str, size: f64, weight: u16, titles: &[(u8, &str)]) -> String {
    let prose = |y: f64| {
        (
            (
                50.0,
                y,
                if y == 170.0 {
                    "Another paragraph starts here and"
                } else {
                    PROSE
                },
            ),
            SIZE,
            400,
        )
    };
    let runs = [
        prose(100.0),
        prose(112.0),
        ((50.0, 150.0, text), size, weight),
        prose(170.0),
        prose(182.0),
    ];
    typeset(&runs, titles).lines().nth(3).unwrap().into()
}

#[test]
fn a_heading_is_told_by_its_type_and_its_level_by_its_size_or_number() {
    for (text, size, weight, expected) in [
        ("Travel", 18.0, 400, "# Travel"),
        ("Travel", 13.0, 400, "## Travel"),
        ("Travel", SIZE, 700, "### Travel"),
        ("2.1 Travel", SIZE, 700, "## 2.1 Travel"),
        ("Travel", SIZE, 400, "Travel"),
        ("Figure 2: Travel", SIZE, 700, "Figure 2: Travel"),
        ("1,200.00", 18.0, 700, "1,200.00"),
        (
            "Do not sign this before you have read all of it.",
            SIZE,
            700,
            "Do not sign this before you have read all of it.",
        ),
    ] {
        assert_eq!(between_paragraphs(text, size, weight, &[]), expected);
    }
}

#[test]
fn a_bookmark_makes_its_line_a_heading_of_its_level() {
    assert_eq!(
        between_paragraphs("3 Travel", SIZE, 400, &[(2, "travel")]),
        "## 3 Travel"
    );
    assert_eq!(
        between_paragraphs("Travel", 18.0, 400, &[(4, "Travel")]),
        "#### Travel"
    );
    assert_eq!(
        between_paragraphs("Travel", SIZE, 400, &[(1, "Leave")]),
        "Travel"
    );
}

#[test]
fn a_drop_cap_starts_its_first_line_whenever_it_is_drawn() {
    let cap = ((50.0, 124.0, "I"), 40.0, 400);
    let lines = [
        (71.0, 100.0, "ndia has"),
        (71.0, 112.0, "many"),
        (71.0, 124.0, "laws"),
    ]
    .map(|run| (run, SIZE, 400));
    for runs in [[&[cap][..], &lines].concat(), [&lines[..], &[cap]].concat()] {
        assert_eq!(typeset(&runs, &[]), "India has\nmany\nlaws\n");
    }
}

#[test]
fn an_exponent_that_is_drawn_later_stays_in_its_line() {
    let runs = [
        ((50.0, 100.0, "10  cells"), SIZE, 400),
        ((50.0, 112.0, "more"), SIZE, 400),
        ((60.0, 95.0, "6"), 7.0, 400),
    ];
    assert_eq!(typeset(&runs, &[]), "10^6 cells\nmore\n");
}

#[test]
fn a_short_number_in_right_to_left_text_stays_whole() {
    let runs = [
        (200.0, 50.0, "\u{5d2}\u{5d1}\u{5d0}"),
        (188.0, 50.0, "3"),
        (194.0, 50.0, "6"),
        (170.0, 50.0, "\u{5d4}\u{5d3}"),
    ];
    let text = lay_out(&runs, &[]);
    assert_eq!(
        text.replace(' ', ""),
        "\u{5d0}\u{5d1}\u{5d2}36\u{5d3}\u{5d4}\n"
    );
}

#[test]
fn the_left_column_comes_first_whenever_it_is_drawn() {
    let column = |x: f64, text| [100.0, 112.0, 124.0].map(|y| (x, y, text));
    let runs = [
        column(320.0, "the right column has many words"),
        column(50.0, PROSE),
    ]
    .concat();
    assert!(lay_out(&runs, &[]).starts_with(PROSE));
}

#[test]
fn a_table_of_contents_is_no_table_but_counts_under_a_header_are() {
    let entries: [&[&str]; 6] = [
        &["Town", "Shops"],
        &["Leeds", "3"],
        &["York", "7"],
        &["Bath", "12"],
        &["Ely", "15"],
        &["Hull", "40"],
    ];
    assert!(lay_out(&rows(&[50.0, 400.0], &entries), &[]).contains("York\t7"));
    assert!(lay_out(&rows(&[50.0, 400.0], &entries[1..]), &[]).contains("York  7"));
}

#[test]
fn a_form_that_is_not_filled_in_keeps_its_columns() {
    let runs = rows(
        &[50.0, 150.0, 250.0],
        &[&["", "May", "June"], &["York"], &["Bath"], &["Ely"]],
    );
    let rules = [40.0, 53.0, 90.0].map(|y| Rect::new(40.0, y, 340.0, y + 0.5));
    assert_eq!(
        lay_out(&runs, &rules),
        "\tMay\tJune\nYork\t\t\nBath\t\t\nEly\t\t\n"
    );
}

#[test]
fn lines_that_are_drawn_in_two_passes_come_from_the_top_down() {
    let runs = [
        (50.0, 100.0, "one"),
        (50.0, 136.0, "three"),
        (50.0, 118.0, "two"),
        (50.0, 154.0, "four"),
    ];
    assert_eq!(
        Vec::from_iter(lay_out(&runs, &[]).split_whitespace()),
        ["one", "two", "three", "four"]
    );
}
