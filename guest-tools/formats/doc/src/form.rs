//! The state of a doc's tick box or drop-down list, neither of which is stored as text.

use filecell_document::checkbox;
use filecell_office::binary::Fields;

const TICK_BOX: u16 = 1;
const DROP_DOWN: u16 = 2;
/// The choice of one that nobody has touched.
const UNSET: u16 = 25;

/// `stored` is the data stream from the field's offset on. `None` for a field of text.
pub fn value(stored: &[u8]) -> Option<String> {
    let header_bytes = Fields(stored).skip(4)?.u16()?;
    let mut fields = Fields(stored.get(header_bytes.into()..)?);
    let flags = fields.skip(4)?.u16()?;
    let (kind, choice) = (flags & 3, flags >> 2 & 0x1F);
    fields.skip(4)?;
    skip_texts(&mut fields, 1)?;
    let default = fields.u16()?;
    let choice = if choice == UNSET { default } else { choice };
    match kind {
        TICK_BOX => Some(checkbox(choice != 0).into()),
        DROP_DOWN => {
            // Its format, two kinds of help and two macros, and then the header of the list.
            skip_texts(&mut fields, 5)?;
            let count = fields.skip(2)?.u16()?;
            fields.skip(2)?;
            (0..count)
                .map_while(|_| fields.short_utf16())
                .nth(choice.into())
        }
        _ => None,
    }
}

/// Each has its length before it and a zero after it.
fn skip_texts(fields: &mut Fields<'_>, count: usize) -> Option<()> {
    for _ in 0..count {
        fields.short_utf16()?;
        fields.skip(2)?;
    }
    Some(())
}
