//! The little that is done with a statement's text before SQLite gets it.

/// A name as SQL quotes it.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', " "))
}

/// The characters that are outside strings, quoted names and comments, with their offsets.
fn bare(sql: &str) -> Vec<(usize, char)> {
    let (mut found, mut offset) = (Vec::new(), 0);
    while let Some(first) = sql[offset..].chars().next() {
        let rest = &sql[offset..];
        let pairs = [
            ("'", "'"),
            ("\"", "\""),
            ("`", "`"),
            ("[", "]"),
            ("--", "\n"),
            ("/*", "*/"),
        ];
        match pairs.into_iter().find(|(open, _)| rest.starts_with(open)) {
            Some((open, close)) => {
                offset += rest[open.len()..]
                    .find(close)
                    .map_or(rest.len(), |inner| open.len() + inner + close.len())
            }
            None => {
                found.push((offset, first));
                offset += first.len_utf8();
            }
        }
    }
    found
}

pub struct Text<'a> {
    sql: &'a str,
    bare: Vec<(usize, char)>,
}

impl<'a> Text<'a> {
    pub fn new(sql: &'a str) -> Self {
        Self {
            sql,
            bare: bare(sql),
        }
    }

    pub fn has_operator(&self, operator: char) -> bool {
        self.bare.iter().any(|(_, own)| *own == operator)
    }

    pub fn has_word(&self, word: &str) -> bool {
        let bare = String::from_iter(self.bare.iter().map(|(_, character)| character));
        bare.split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|own| own.eq_ignore_ascii_case(word))
    }

    /// SQLite does not report the columns that `USING` and `NATURAL` compare.
    pub fn may_join_on(&self) -> impl Fn(&str) -> bool {
        let (is_natural, has_using, lower) = (
            self.has_word("natural"),
            self.has_word("using"),
            self.sql.to_lowercase(),
        );
        move |column| {
            is_natural || (has_using && lower.contains(&column.to_lowercase().replace('"', "\"\"")))
        }
    }

    /// A count is an integer whatever the columns are, and nobody who divides by one wants a share
    /// rounded down. Other integers stay as they are, since `(month + 2) / 3` is meant to round.
    pub fn with_real_shares(&self) -> String {
        let mut sql = self.sql.to_owned();
        for (offset, _) in self
            .bare
            .iter()
            .rev()
            .filter(|(_, character)| *character == '/')
        {
            let divisor = String::from_iter(
                self.sql[offset + 1..]
                    .chars()
                    .filter(|c| !c.is_whitespace() && *c != '(')
                    .take(20),
            )
            .to_lowercase();
            let divisor = divisor
                .trim_start_matches("nullif")
                .trim_start_matches("select");
            if divisor.starts_with("count") || divisor.starts_with("sum") {
                sql.insert_str(*offset, "*1.0");
            }
        }
        sql
    }
}
