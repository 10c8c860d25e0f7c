//! An edit in a story's terms. A model copies from `read`, which adds Markdown and marks of its own.

use gix_imara_diff::{Algorithm, Diff, InternedInput};
use std::ops::Range;

/// In new text. A line feed there only breaks a line.
pub const PARAGRAPH_END: char = '\u{2029}';
pub const CELL_END: char = '\u{1F}';

/// Bytes of the sought text, and what takes their place.
pub type Hunk = (Range<usize>, String);

pub struct Wording {
    /// As a story would have it.
    pub sought: String,
    pub hunks: Vec<Hunk>,
}

fn is_end(character: char) -> bool {
    matches!(character, '\n' | PARAGRAPH_END | CELL_END)
}

fn without_bullet(line: &str) -> Option<&str> {
    let (label, rest) = line.trim_start().split_once(' ')?;
    let is_number = label.strip_suffix(['.', ')']).is_some_and(|number| {
        number.len() < 9 && number.split('.').all(|part| part.parse::<u16>().is_ok())
    });
    (is_number || ["-", "*", "\u{2022}"].contains(&label)).then_some(rest)
}

fn without_block_marks(line: &str) -> Option<&str> {
    let (label, rest) = line.trim_start().split_once(' ')?;
    if !label.is_empty() && (label == ">" || label.bytes().all(|byte| byte == b'#')) {
        Some(rest)
    } else {
        without_bullet(line)
    }
}

/// Links become their labels, and escapes what they stand for.
fn without_inline_marks(line: &str) -> String {
    let line = line.replace("<br>", "\n").replace("~~", "");
    let (mut out, mut rest) = (String::new(), &*line);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let link = (first == '[')
            .then(|| after.split_once(']'))
            .flatten()
            .and_then(|(label, tail)| Some((label, tail.strip_prefix('(')?.split_once(')')?.1)));
        let (shown, tail) = match link {
            Some(link) => link,
            None if first == '\\' && after.starts_with(|c: char| c.is_ascii_punctuation()) => {
                after.split_at(1)
            }
            None => rest.split_at(first.len_utf8()),
        };
        out += shown;
        rest = tail;
    }
    out
}

/// With the ends of lines, paragraphs and cells told apart.
fn structured(text: &str, has_marks: bool) -> String {
    let (mut out, mut end) = (String::new(), None);
    for (index, line) in text.replace("\r\n", "\n").split('\n').enumerate() {
        let is_row = has_marks
            && (line.trim_start().starts_with('|')
                || line.trim_end().ends_with(" |")
                || line.contains(" | "));
        let is_rule = line.contains('-') && line.trim_matches(['|', '-', ':', ' ']).is_empty();
        if index > 0 && line.trim().is_empty() {
            end = end.map(|_| PARAGRAPH_END);
        } else if is_row && !is_rule {
            let row = line.trim().replace("\\|", "\0");
            let cells = row
                .strip_prefix('|')
                .unwrap_or(&row)
                .split('|')
                .map(|cell| without_inline_marks(cell.trim()).replace('\0', "|"));
            out.extend(end.take());
            out += &Vec::from_iter(cells).join(&CELL_END.to_string());
        } else if !is_row {
            let bare = has_marks.then(|| without_block_marks(line)).flatten();
            out.extend(end.map(|end| if bare.is_some() { PARAGRAPH_END } else { end }));
            out += &if has_marks {
                without_inline_marks(bare.unwrap_or(line))
            } else {
                line.into()
            };
            end = Some('\n');
        }
    }
    out
}

/// Words, and single other characters. All white space inside a line is one token.
fn tokens(text: &str) -> Vec<&str> {
    let kind = |c: char| match c {
        _ if is_end(c) => 0,
        _ if c.is_whitespace() => 1,
        // Scripts without spaces go by the character.
        _ if c.is_alphanumeric() && c < '\u{2E80}' => 2,
        _ => 0,
    };
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = if kind(first) == 0 {
            first.len_utf8()
        } else {
            rest.find(|c| kind(c) != kind(first)).unwrap_or(rest.len())
        };
        tokens.push(&rest[..length]);
        rest = &rest[length..];
    }
    let is_blank = |token: &str| token.starts_with(|c| kind(c) == 1);
    let is_beside_end = |index: usize| {
        [index.wrapping_sub(1), index + 1].iter().any(|other| {
            tokens
                .get(*other)
                .is_some_and(|token| token.starts_with(is_end))
        })
    };
    (0..tokens.len())
        .filter(|index| {
            tokens[*index] != "\u{AD}" && !(is_blank(tokens[*index]) && is_beside_end(*index))
        })
        .map(|index| tokens[index])
        .collect()
}

fn folded<'a>(token: &&'a str) -> &'a str {
    match token.chars().next() {
        Some(first) if is_end(first) => "\n",
        Some(first) if first.is_whitespace() => " ",
        _ => token,
    }
}

impl Wording {
    /// Only the words that differ are replaced, so that the others keep their formats.
    fn between(old: &str, new: &str) -> Self {
        let (old, new) = (Vec::from_iter(tokens(old).iter().map(folded)), tokens(new));
        let mut input = InternedInput::default();
        input.update_before(old.iter().copied());
        input.update_after(new.iter().map(folded));
        let mut changes: Vec<[Range<usize>; 2]> = Vec::new();
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        for hunk in diff.hunks() {
            let [before, after] =
                [hunk.before, hunk.after].map(|range| range.start as usize..range.end as usize);
            match changes.last_mut().filter(|[last, _]| {
                old[last.end..before.start]
                    .iter()
                    .all(|token| *token == " ")
            }) {
                // Two changes with only a space between them read better as one.
                Some([last_before, last_after]) => {
                    (last_before.end, last_after.end) = (before.end, after.end)
                }
                None => changes.push([before, after]),
            }
        }
        // A sign at the end is apart from the words, which may be a link or in bold.
        let ends_in_sign = |tokens: &[&str]| matches!(tokens, [_, .., last] if last.starts_with(|c: char| c.is_ascii_punctuation()));
        let apart = |[before, after]: [Range<usize>; 2]| match ends_in_sign(&old[before.clone()])
            && ends_in_sign(&new[after.clone()])
        {
            true => vec![
                [before.start..before.end - 1, after.start..after.end - 1],
                [before.end - 1..before.end, after.end - 1..after.end],
            ],
            false => vec![[before, after]],
        };
        let offsets = Vec::from_iter([0].into_iter().chain(old.iter().scan(0, |end, token| {
            *end += token.len();
            Some(*end)
        })));
        let hunks = changes
            .into_iter()
            .flat_map(apart)
            .map(|[before, after]| {
                (
                    offsets[before.start]..offsets[before.end],
                    new[after].concat(),
                )
            })
            .collect();
        Self {
            sought: old.concat(),
            hunks,
        }
    }

    pub fn literal(old: &str, new: &str) -> Self {
        Self::between(&structured(old, false), &structured(new, false))
    }

    pub fn unmarked(old: &str, new: &str) -> Self {
        Self::between(&structured(old, true), &structured(new, true))
    }

    /// Without the context that lies beyond a mark, such as a footnote's, on either side of the change.
    pub fn narrowed(old: &str, new: &str) -> Self {
        let is_mark = |c: char| "[]^_~\\|#\n".contains(c);
        let length = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs
                .take_while(|(a, b)| a == b)
                .map(|(a, _)| a.len_utf8())
                .sum::<usize>()
        };
        let same_start = length(&mut old.chars().zip(new.chars()));
        let same_end = length(
            &mut old[same_start..]
                .chars()
                .rev()
                .zip(new[same_start..].chars().rev()),
        );
        let start = old[..same_start].rfind(is_mark).map_or(0, |mark| mark + 1);
        // What is left of a label, as in `[^1]: ` or `[hidden: `.
        let label = old[start..same_start]
            .find(": ")
            .filter(|length| start > 0 && *length < 40);
        let start = label.map_or(start, |length| start + length + 2);
        let cut = old[old.len() - same_end..]
            .find(is_mark)
            .map_or(0, |mark| same_end - mark);
        let [old, new] = [old, new].map(|text| text[start..text.len() - cut].trim());
        Self::literal(old, new)
    }

    /// The lines of a match in `text`, before and after. With an `author`, the changes are tracked.
    pub fn preview(
        &self,
        text: &str,
        found: Range<usize>,
        author: Option<&str>,
    ) -> (String, String) {
        const CONTEXT_BYTES: usize = 200;
        let (earliest, latest) = (
            text.floor_char_boundary(found.start.saturating_sub(CONTEXT_BYTES)),
            text.ceil_char_boundary(found.end + CONTEXT_BYTES),
        );
        let start = text[earliest..found.start]
            .rfind('\n')
            .map_or(earliest, |end| earliest + end + 1);
        let end = if self.sought.ends_with('\n') {
            found.end
        } else {
            text[found.end..latest]
                .find('\n')
                .map_or(latest, |end| found.end + end)
        };
        let (mut after, mut copied) = (String::new(), start);
        for (range, new) in &self.hunks {
            after += &text[copied..found.start + range.start];
            let mark = |verb: &str, words: &str| {
                author
                    .filter(|_| !words.is_empty())
                    .map(|author| format!("[{verb} by {author}: {words}]"))
            };
            after.extend(mark("deleted", &self.sought[range.clone()]));
            after += &mark("inserted", new)
                .unwrap_or_else(|| new.clone())
                .replace(is_end, "\n");
            copied = found.start + range.end;
        }
        (text[start..end].into(), after + &text[copied..end])
    }
}

/// New lines in a list are its items, which the file numbers itself.
pub fn as_items(new: &str) -> String {
    let mut lines = new.split(['\n', PARAGRAPH_END]);
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |out, line| {
        format!(
            "{out}{PARAGRAPH_END}{}",
            without_bullet(line).unwrap_or(line)
        )
    })
}
