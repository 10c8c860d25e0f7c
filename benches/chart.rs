//! The chart in the docs: for each job, a bar for each server, scaled to the slowest.

use crate::measure::Times;
use crate::peers::NAMES;
use std::fmt::Write;

const COLOURS: [&str; 3] = ["#0b6bcb", "#7d8590", "#c3c8cf"];

pub fn draw(jobs: &[(&str, Vec<Times>)]) -> String {
    let mut shapes = String::from(
        r#"<text x="12" y="22" font-weight="bold">Median time over MCP stdio. Shorter is better; each job has its own scale.</text>"#,
    );
    let mut bar = |x: usize, y: usize, width: f64, side: usize, label: &str| {
        let _ = write!(
            shapes,
            "\n<rect x=\"{x}\" y=\"{y}\" width=\"{width:.1}\" height=\"14\" fill=\"{}\"/>",
            COLOURS[side]
        );
        let _ = write!(
            shapes,
            "<text x=\"{:.0}\" y=\"{}\">{label}</text>",
            x as f64 + width + 6.0,
            y + 12
        );
    };
    NAMES
        .iter()
        .enumerate()
        .for_each(|(side, name)| bar([160, 260, 430][side], 36, 14.0, side, name));
    let mut titles = String::new();
    for (row, (job, times)) in jobs.iter().enumerate() {
        let (top, slowest) = (
            68 + 64 * row,
            times.iter().map(|times| times.p50).fold(0.0, f64::max),
        );
        let _ = write!(titles, "\n<text x=\"12\" y=\"{}\">{job}</text>", top + 29);
        for side in 0..NAMES.len() {
            let (width, label) = times.get(side).map_or((0.0, "cannot".into()), |times| {
                (400.0 * times.p50 / slowest, format!("{:.2} ms", times.p50))
            });
            bar(160, top + 17 * side, width, side, &label);
        }
    }
    let height = 68 + 64 * jobs.len();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"660\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#1f2328\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{shapes}{titles}\n</svg>\n"
    )
}
