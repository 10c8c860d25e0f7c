//! Drawing a value into its field, since many viewers show only that drawing.

use crate::fields::{COMB, Field, MULTILINE};
use crate::font::Embedded;
use crate::objects::{self, get, inherited, numbers};
use lopdf::{Dictionary, Document, Object, Stream, dictionary};
use std::fmt::Write;

const PADDING: f32 = 2.0;
const LEADING: f32 = 1.15;
const USUAL_SIZE: f32 = 11.0;
const LEAST_SIZE: f32 = 4.0;

fn wrapped(text: &str, font: &Embedded, room: f32) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.split('\n') {
        let (mut line, mut used) = (String::new(), 0.0);
        for word in paragraph.split_inclusive(' ') {
            if used + font.width(word.trim_end()) > room && !line.is_empty() {
                lines.push(std::mem::take(&mut line));
                used = 0.0;
            }
            line += word;
            used += font.width(word);
        }
        lines.push(line);
    }
    lines
}

/// The operator that sets a colour of so many components.
fn colour(components: &[f32], is_stroke: bool) -> Option<String> {
    let operator = ["", "g", "", "rg", "k"]
        .get(components.len())
        .filter(|operator| !operator.is_empty())?;
    Some(
        String::from_iter(components.iter().map(|part| format!("{part} ")))
            + &if is_stroke {
                operator.to_uppercase()
            } else {
                operator.to_string()
            },
    )
}

/// The font's size and colour, from a default appearance such as `/Helv 9 Tf 0 g`. Size 0 is any that fits.
fn style(default: &str) -> (Option<f32>, Option<String>) {
    let words = Vec::from_iter(default.split_whitespace());
    let operands = |operator: &str, count: usize| {
        let end = words.iter().rposition(|word| *word == operator)?;
        words[end.checked_sub(count)?..end]
            .iter()
            .map(|word| word.parse().ok().filter(|number: &f32| number.is_finite()))
            .collect::<Option<Vec<_>>>()
    };
    let components = operands("rg", 3)
        .or_else(|| operands("g", 1))
        .or_else(|| operands("k", 4));
    (
        operands("Tf", 1)
            .map(|size| size[0])
            .filter(|size| *size > 0.0),
        components.and_then(|components| colour(&components, false)),
    )
}

/// The error is a clause.
pub fn draw(
    document: &Document,
    form: &Dictionary,
    field: &Field,
    widget: &Dictionary,
    text: &str,
    font: &mut Embedded,
) -> Result<Stream, String> {
    let setting = |key| inherited(document, widget, key).or_else(|| get(document, form, key));
    let [left, bottom, right, top] = numbers(document, widget, "Rect")
        .try_into()
        .unwrap_or([0.0; 4]);
    let looks = objects::dictionary(document, widget, "MK");
    let turns = looks
        .and_then(|looks| get(document, looks, "R")?.as_i64().ok())
        .unwrap_or(0)
        .rem_euclid(360)
        / 90;
    let (across, up) = ((right - left).abs(), (top - bottom).abs());
    let (width, height) = if turns % 2 == 1 {
        (up, across)
    } else {
        (across, up)
    };

    let mut content = String::new();
    for (key, operator) in [("BG", "f"), ("BC", "S")] {
        if let Some(colour) =
            looks.and_then(|looks| colour(&numbers(document, looks, key), operator == "S"))
        {
            let _ = writeln!(
                content,
                "q {colour} 0.5 0.5 {} {} re {operator} Q",
                width - 1.0,
                height - 1.0
            );
        }
    }
    // A field of no size is for the form's scripts, and shows nothing.
    let text = if width < 1.0 || height < 1.0 {
        String::new()
    } else {
        text.replace('\t', " ")
    };
    let (stated, ink) = style(&setting("DA").map(objects::text).unwrap_or_default());
    let (is_multiline, is_tick) = (
        field.kind == "Tx" && field.has(MULTILINE),
        field.kind == "Btn",
    );
    let boxes = field
        .max_length
        .filter(|_| field.has(COMB) && !is_multiline);
    let room = width - 2.0 * PADDING;
    let fitting = |size: f32| {
        let lines = if is_multiline {
            wrapped(&text, font, room / size)
        } else {
            vec![text.clone()]
        };
        let is_narrow = boxes.is_some()
            || lines
                .iter()
                .all(|line| font.width(line.trim_end()) * size <= room);
        (text.is_empty()
            || is_narrow
                && lines.len() as f32 * LEADING * size <= (height - 1.0).max(LEADING * LEAST_SIZE))
        .then_some((size, lines))
    };
    let sizes = std::iter::successors(
        Some(stated.unwrap_or(USUAL_SIZE).clamp(LEAST_SIZE, 72.0)),
        |size| Some(size - 0.5),
    );
    let (size, lines) = sizes
        .take_while(|size| *size >= LEAST_SIZE)
        .find_map(fitting)
        .ok_or("it is too long to be seen in its field, even in small type")?;

    let share = if is_tick {
        0.5
    } else {
        setting("Q")
            .and_then(|align| align.as_i64().ok())
            .unwrap_or(0)
            .clamp(0, 2) as f32
            / 2.0
    };
    let first = if is_multiline {
        height - 1.0 - 0.9 * size
    } else {
        height / 2.0 - 0.3 * size
    };
    let pieces = match boxes {
        Some(count) => Vec::from_iter(text.chars().map(String::from).enumerate().map(
            |(place, own)| {
                (
                    (place as f32 + 0.5) * width / count as f32 - font.width(&own) * size / 2.0,
                    first,
                    own,
                )
            },
        )),
        None => Vec::from_iter(lines.into_iter().enumerate().map(|(place, line)| {
            (
                PADDING + share * (room - font.width(line.trim_end()) * size),
                first - place as f32 * LEADING * size,
                line,
            )
        })),
    };
    let mut resources = Dictionary::new();
    if !text.trim().is_empty() {
        let _ = writeln!(
            content,
            "/Tx BMC q BT {} /F {size} Tf",
            ink.as_deref().unwrap_or("0 g")
        );
        for (x, y, piece) in pieces {
            let _ = writeln!(
                content,
                "1 0 0 1 {x:.2} {y:.2} Tm {} Tj",
                font.encode(&piece)?
            );
        }
        content += "ET Q EMC";
        resources.set("Font", dictionary! { "F" => font.id });
    }
    let (cos, sin) = [(1, 0), (0, 1), (-1, 0), (0, -1)][turns as usize];
    let entries = dictionary! {
        "Type" => "XObject", "Subtype" => "Form", "Resources" => resources,
        "BBox" => [0.0, 0.0, width, height].map(Object::from).to_vec(),
        "Matrix" => [cos, sin, -sin, cos, 0, 0].map(Object::from).to_vec(),
    };
    Ok(Stream::new(entries, content.into()))
}
