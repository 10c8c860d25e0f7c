//! RTF's syntax: groups in braces, control words, and text.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Open,
    Close,
    /// A control word or symbol, and its number.
    Word(&'a str, Option<i32>),
    /// In the encoding of the font.
    Text(&'a [u8]),
    /// One byte of text that was written in hexadecimal.
    Byte(u8),
    Binary(&'a [u8]),
}

pub struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|byte| is_wanted(byte)).count())
    }

    /// What follows a backslash.
    fn control(&mut self) -> Token<'a> {
        let name = self.take_while(u8::is_ascii_alphabetic);
        if name.is_empty() {
            return match self.take(1) {
                b"'" => Token::Byte(u8::from_str_radix(ascii(self.take(2)), 16).unwrap_or(b'?')),
                escaped @ (b"\\" | b"{" | b"}") => Token::Text(escaped),
                b"\r" | b"\n" => Token::Word("par", None),
                symbol => Token::Word(ascii(symbol), None),
            };
        }
        let sign = usize::from(matches!(self.0, [b'-', b'0'..=b'9', ..]));
        let digits = self.0[sign..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let number = ascii(self.take(sign + digits)).parse().ok();
        // One space ends the word, and is no text.
        self.take(usize::from(self.0.starts_with(b" ")));
        match name {
            b"bin" => {
                Token::Binary(self.take(number.map_or(0, |count: i32| count.max(0) as usize)))
            }
            _ => Token::Word(ascii(name), number),
        }
    }
}

fn ascii(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let text = self.take_while(|byte| !matches!(byte, b'{' | b'}' | b'\\' | b'\r' | b'\n'));
        if !text.is_empty() {
            return Some(Token::Text(text));
        }
        Some(match self.take(1).first()? {
            b'{' => Token::Open,
            b'}' => Token::Close,
            _ => self.control(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Token::{Binary, Byte, Close, Open, Text, Word};

    #[test]
    fn words_end_where_the_specification_says() {
        let tokens: Vec<_> = super::Tokens(b"{\\u-3 a\\'e4\r\n\\{\\b-x\\bin2 }}}\\").collect();
        let expected = [
            Open,
            Word("u", Some(-3)),
            Text(b"a"),
            Byte(0xE4),
            Text(b"{"),
            Word("b", None),
            Text(b"-x"),
            Binary(b"}}"),
            Close,
            Word("", None),
        ];
        assert_eq!(tokens, expected);
    }
}
