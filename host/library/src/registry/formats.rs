//! What `read` says of third parties' formats. A model does not try a reader on what it does not name.

use crate::sandbox::{Decoder, Format};
use filecell_contract::names::escape;

/// Every model pays for the description on every turn.
const MAX_FORMATS: usize = 20;
const MAX_EXTENSIONS: usize = 3;
const MAX_NAME_CHARS: usize = 40;

/// With a space in front. `None` if there are no decoders.
pub fn sentence(decoders: &[Decoder]) -> Option<String> {
    let formats = decoders
        .iter()
        .flat_map(|decoder| &decoder.abilities().formats);
    let mut names: Vec<_> = formats.map(label).collect();
    names.dedup();
    if names.len() > MAX_FORMATS {
        names.truncate(MAX_FORMATS);
        names.push("others".into());
    }
    (!names.is_empty()).then(|| {
        let names = names.join(", ");
        format!(" It also reads {names}; view \"source\" gives those that are text undecoded.")
    })
}

fn label(format: &Format) -> String {
    let short =
        |text: &str| String::from_iter(escape(text.as_bytes()).chars().take(MAX_NAME_CHARS));
    let extensions = format.extensions.iter().take(MAX_EXTENSIONS);
    let extensions: Vec<_> = extensions.map(|name| format!(".{}", short(name))).collect();
    if extensions.is_empty() {
        short(&format.name)
    } else {
        format!("{} ({})", short(&format.name), extensions.join(" "))
    }
}
