//! The ways in which a list item's number is written.

const ROMAN: [(u32, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];
const LATIN: &str = "abcdefghijklmnopqrstuvwxyz";
const RUSSIAN: &str = "абвгдежзиклмнопрстуфхцчшщыэюя";
const KATAKANA: &str =
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン";
/// Past this, a run of repeated letters is too long to be a label.
const MAX_LETTER_COUNT: u32 = 800;

/// Bullets that say something.
const TELLING_BULLETS: [&str; 6] = ["☐", "☑", "☒", "✓", "✔", "✗"];

/// The marker for a bullet that is drawn as this character. Most are written as a dash.
pub fn bullet(drawn: &str) -> &'static str {
    TELLING_BULLETS
        .into_iter()
        .find(|bullet| *bullet == drawn)
        .unwrap_or("-")
}

/// A count in a format as Word names it, such as `lowerRoman`. `None` if that is not known here.
pub fn format(count: u32, format: &str) -> Option<String> {
    let text = match format {
        "none" => String::new(),
        "decimal" | "decimalHalfWidth" | "decimalFullWidth" => count.to_string(),
        "decimalZero" => format!("{count:02}"),
        "decimalEnclosedParen" => format!("({count})"),
        "decimalEnclosedFullstop" => format!("{count}."),
        "numberInDash" => format!("- {count} -"),
        "ordinal" => format!("{count}{}", ordinal_ending(count)),
        "lowerLetter" | "upperLetter" => letter(count, LATIN)?,
        "russianLower" | "russianUpper" => letter(count, RUSSIAN)?,
        "lowerRoman" | "upperRoman" => roman(count)?,
        "chicago" => letter(count, "*†‡§")?,
        "aiueoFullWidth" => nth(count, KATAKANA)?,
        "ganada" => nth(count, "가나다라마바사아자차카타파하")?,
        "ideographTraditional" => nth(count, "甲乙丙丁戊己庚辛壬癸")?,
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => {
            nth(count, "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳").unwrap_or(count.to_string())
        }
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCounting"
        | "taiwaneseCountingThousand" => ideographs(count)?,
        _ => return None,
    };
    let is_upper = format.starts_with("upper") || format.ends_with("Upper");
    Some(if is_upper { text.to_uppercase() } else { text })
}

/// Counting from 1.
fn nth(count: u32, characters: &str) -> Option<String> {
    let index = count.checked_sub(1)? as usize;
    characters.chars().nth(index).map(String::from)
}

/// After z come aa, bb and so on.
fn letter(count: u32, alphabet: &str) -> Option<String> {
    let index = count.checked_sub(1).filter(|_| count < MAX_LETTER_COUNT)?;
    let length = alphabet.chars().count() as u32;
    Some(nth(index % length + 1, alphabet)?.repeat((index / length + 1) as usize))
}

fn roman(count: u32) -> Option<String> {
    let (mut text, mut left) = (String::new(), count);
    if !(1..4000).contains(&count) {
        return None;
    }
    for (value, numeral) in ROMAN {
        text += &numeral.repeat((left / value) as usize);
        left %= value;
    }
    Some(text)
}

/// Up to 99, as far as Chinese and Japanese agree.
fn ideographs(count: u32) -> Option<String> {
    let digit = |digit: u32| nth(digit, "一二三四五六七八九");
    let tens = match count / 10 {
        0 => return digit(count),
        1 => String::new(),
        tens => digit(tens)?,
    };
    Some(format!("{tens}十{}", digit(count % 10).unwrap_or_default()))
}

fn ordinal_ending(count: u32) -> &'static str {
    match (count % 100, count % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_are_written_as_word_writes_them() {
        for (count, format, expected) in [
            (1994, "upperRoman", Some("MCMXCIV")),
            (28, "lowerLetter", Some("bb")),
            (3, "russianUpper", Some("В")),
            (112, "ordinal", Some("112th")),
            (21, "chineseCounting", Some("二十一")),
            (10, "japaneseCounting", Some("十")),
            (0, "lowerLetter", None),
            (2, "thaiCounting", None),
        ] {
            assert_eq!(super::format(count, format).as_deref(), expected);
        }
    }
}
