//! The escapes in a spreadsheet's text.

/// A spreadsheet writes a character that XML cannot hold as `_x000D_`.
pub fn unescaped(stored: String) -> String {
    if !stored.contains("_x") {
        return stored;
    }
    let (mut plain, mut rest) = (String::new(), stored.as_str());
    while let Some((before, after)) = rest.split_once("_x") {
        let code = after.get(..5).and_then(|code| code.strip_suffix('_'));
        let character = code.and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?));
        plain += before;
        if let Some(character) = character {
            plain.push(character);
            rest = &after[5..];
        } else {
            plain += "_x";
            rest = after;
        }
    }
    plain + rest
}
