//! The network also knows East Asian punctuation, and takes a colon with room around it for that.

use crate::read::Line;

fn is_east_asian_letter(character: char) -> bool {
    character.is_alphabetic() && matches!(character, '\u{3040}'..='\u{D7FF}')
}

fn as_ascii(character: char) -> char {
    match character {
        '\u{3001}' => ',',
        '\u{3002}' => '.',
        // The full-width forms are in ASCII's order.
        '\u{FF01}'..='\u{FF5E}' => char::from((u32::from(character) - 0xFEE0) as u8),
        _ => character,
    }
}

/// Gives a page with no East Asian words the signs that a search for it would be typed with.
pub(crate) fn normalise(lines: &mut [Line]) {
    let mut words = lines.iter().flat_map(|line| &line.words);
    // One letter alone is more often a logo.
    if words.any(|word| word.text.matches(is_east_asian_letter).count() > 1) {
        return;
    }
    for word in lines.iter_mut().flat_map(|line| &mut line.words) {
        word.text = word.text.chars().map(as_ascii).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::area::Area;
    use crate::read::Word;

    fn normalised(words: [&str; 2]) -> [String; 2] {
        let area = Area {
            centre: (0.0, 0.0).into(),
            angle: 0.0,
            length: 50.0,
            height: 10.0,
        };
        let mut lines = words.map(|text| Line {
            area,
            words: vec![Word {
                text: text.into(),
                ..Word::gap(&area)
            }],
        });
        normalise(&mut lines);
        lines.map(|line| line.words[0].text.clone())
    }

    #[test]
    fn full_width_signs_stay_only_among_east_asian_words() {
        assert_eq!(normalised(["Date", "：07、（1）"]), ["Date", ":07,(1)"]);
        assert_eq!(normalised(["日期", "：07"]), ["日期", "：07"]);
    }
}
