//! Which words to believe.

use crate::read::{GAP, Legibility, Line, Word};

/// A word with a character that is less certain is marked.
const CLEAR_CHANCE: f32 = 0.7;
/// A line that is less certain is mostly wrong.
const LEGIBLE_CERTAINTY: f32 = 0.65;
/// Lines in a script that the network knows are nearly always above this, and others below.
const FAMILIAR_CERTAINTY: f32 = 0.9;
/// A shorter area in which nothing could be read is a speck or a pattern, and not writing.
const MIN_WRITING_ASPECT: f64 = 3.0;

pub(crate) fn judge(mut lines: Vec<Line>) -> Vec<Line> {
    // In a strange script the network finds look-alikes, and is fairly sure of some by chance. So
    // where most lines are unfamiliar, fairly sure is not enough.
    let balance = |line: &Line| match line.certainty() {
        ..FAMILIAR_CERTAINTY => -line.area.aspect(),
        _ => line.area.aspect(),
    };
    let needed = match lines.iter().map(balance).sum::<f64>() {
        ..0.0 => FAMILIAR_CERTAINTY,
        _ => LEGIBLE_CERTAINTY,
    };
    lines.retain_mut(|line| {
        let is_legible = line.certainty() >= needed;
        if line.words.is_empty() {
            line.words.push(Word::gap(&line.area));
        }
        for word in &mut line.words {
            word.legibility = legibility(word, is_legible);
            if word.legibility == Legibility::Illegible {
                word.text.clear();
            }
        }
        line.area.aspect() >= MIN_WRITING_ASPECT || line.characters() > 0
    });
    lines
}

fn legibility(word: &Word, is_in_legible_line: bool) -> Legibility {
    // Numbers and Latin names stand in text of any script. A short word may be a look-alike.
    let is_number = word.text.contains(|c: char| c.is_ascii_digit())
        && !word.text.contains(char::is_alphabetic);
    match word.lowest_chance {
        _ if word.text == GAP => Legibility::Illegible,
        CLEAR_CHANCE.. if is_in_legible_line => Legibility::Clear,
        _ if is_in_legible_line => Legibility::Doubtful,
        CLEAR_CHANCE.. if is_number => Legibility::Doubtful,
        FAMILIAR_CERTAINTY.. if word.text.chars().count() > 3 => Legibility::Doubtful,
        _ => Legibility::Illegible,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::area::Area;

    /// Each line has its aspect, and its words with their chances.
    fn judged(lines: &[(f64, &[(&str, f32)])]) -> Vec<String> {
        let line = |(aspect, words): &(f64, &[(&str, f32)])| {
            let area = Area {
                centre: (0.0, 0.0).into(),
                angle: 0.0,
                length: 10.0 * aspect,
                height: 10.0,
            };
            let word = |(text, chance): &(&str, f32)| Word {
                text: (*text).into(),
                lowest_chance: *chance,
                mean_chance: *chance,
                ..Word::gap(&area)
            };
            Line {
                area,
                words: words.iter().map(word).collect(),
            }
        };
        let shown = |word: &Word| match word.legibility {
            Legibility::Clear => word.text.clone(),
            Legibility::Doubtful => format!("{}?", word.text),
            Legibility::Illegible => format!("{}_", word.text),
        };
        let lines = judge(lines.iter().map(line).collect());
        Vec::from_iter(
            lines
                .iter()
                .map(|line| Vec::from_iter(line.words.iter().map(shown)).join(" ")),
        )
    }

    #[test]
    fn a_doubtful_word_is_marked_a_speck_dropped_and_unread_writing_reported() {
        let good: &[_] = &[("Invoice number", 1.0), ("O7", 0.5)];
        assert_eq!(
            judged(&[(20.0, good), (1.0, &[("x", 0.3)]), (1.0, &[]), (9.0, &[])]),
            ["Invoice number O7?", "_"]
        );
    }

    #[test]
    fn of_a_strange_script_only_numbers_and_sure_names_stay() {
        let look_alikes: &[_] = &[
            ("LQUILU", 0.7),
            ("UIL", 0.95),
            ("4471", 0.8),
            ("Siemens", 0.99),
        ];
        assert_eq!(judged(&[(20.0, look_alikes)]), ["_ _ 4471? Siemens?"]);
    }
}
