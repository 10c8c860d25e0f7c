use crate::{Frame, Glyph, PageContent};
use kurbo::{Affine, Point, Rect};

const SIZE: f64 = 10.0;
const GLYPH_WIDTH: f64 = 0.5;

/// Text at `x` and `y`, in points from the top left.
type Run<'a> = (f64, f64, &'a str);

/// Lays out runs in the order in which they are drawn, on a page with these thin boxes.
fn lay_out(runs: &[Run], rules: &[Rect]) -> String {
    let mut page = PageContent::new(Affine::IDENTITY, (600.0, 800.0));
    let frame = Frame::new(Affine::scale(SIZE), false);
    for (x, y, text) in runs {
        for (index, character) in text.chars().enumerate() {
            let glyph = Glyph {
                text: character.into(),
                width: GLYPH_WIDTH,
                is_space: character == ' ',
                ..Glyph::default()
            };
            let origin = Point::new(x + index as f64 * GLYPH_WIDTH * SIZE, *y);
            page.add(&glyph, origin, &frame);
        }
    }
    for rule in rules {
        page.rules.add_area(*rule);
    }
    page.rules.sort();
    crate::text(&page)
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
            "a wide gap is a tab",
            &[(50.0, 50.0, "one"), (200.0, 50.0, "two")],
            "one\ttwo\n",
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
    let borders = [40.0, 140.0, 240.0, 340.0].map(|x| Rect::new(x, 38.0, x + 0.5, 56.0));
    assert_eq!(
        lay_out(&[(50.0, 50.0, "a"), (250.0, 50.0, "c")], &borders),
        "a\t\tc\n"
    );
}

#[test]
fn a_cell_of_two_lines_stays_in_its_row() {
    let borders = [38.0, 68.0].map(|y| Rect::new(40.0, y, 340.0, y + 0.5));
    let runs = [
        (50.0, 50.0, "Green"),
        (50.0, 62.0, "tea"),
        (250.0, 50.0, "3"),
    ];
    assert_eq!(lay_out(&runs, &borders), "Green tea\t3\n");
}
