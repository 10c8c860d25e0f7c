//! A doc's list definitions, as the numbering part of a docx has them.

use super::formatting::Formatting;
use super::header::{Header, Part};
use super::sprm::Run;
use crate::binary::Fields;
use crate::word::translation::escape;
use std::fmt::Write;

const LIST_BYTES: usize = 28;
const INSTANCE_BYTES: usize = 16;

/// What is damaged ends it, and leaves the later lists with no numbers.
pub fn numbering(header: &Header<'_>, formatting: &Formatting<'_>) -> String {
    let mut xml = String::new();
    if let Some((lists, _)) = header.part_and_rest(Part::Lists) {
        write_lists(Fields(lists), formatting, &mut xml);
        write_instances(
            Fields(header.part(Part::ListInstances)),
            formatting,
            &mut xml,
        );
    }
    xml
}

/// The levels of all lists follow the lists, past the length that the header gives.
fn write_lists(
    mut fields: Fields<'_>,
    formatting: &Formatting<'_>,
    xml: &mut String,
) -> Option<()> {
    let count = usize::from(fields.u16()?);
    for list in fields.take(count * LIST_BYTES)?.chunks(LIST_BYTES) {
        let is_simple = list[26] & 1 != 0;
        let levels =
            (0..if is_simple { 1 } else { 9 }).map(|depth| level(&mut fields, depth, formatting));
        let levels: String = levels.collect::<Option<_>>()?;
        let _ = write!(
            xml,
            r#"<abstractNum abstractNumId="{}">{levels}</abstractNum>"#,
            Fields(list).i32()?
        );
    }
    Some(())
}

/// A paragraph names an instance, which can start its list again or change a level.
fn write_instances(
    mut fields: Fields<'_>,
    formatting: &Formatting<'_>,
    xml: &mut String,
) -> Option<()> {
    const STARTS_AGAIN: u32 = 1 << 4;
    const HAS_LEVEL: u32 = 1 << 5;
    let count = fields.u32()? as usize;
    let instances = fields.take(count.checked_mul(INSTANCE_BYTES)?)?;
    for (instance, number) in instances.chunks(INSTANCE_BYTES).zip(1..) {
        let mut changes = String::new();
        fields.skip(4);
        for _ in 0..instance[12] {
            let (mut start, flags) = (fields.i32()?, fields.u32()?);
            let (depth, mut own) = (flags as u8 & 0xF, String::new());
            if flags & HAS_LEVEL != 0 {
                start = fields.clone().i32()?;
                own = level(&mut fields, depth, formatting)?;
            }
            if flags & STARTS_AGAIN != 0 {
                let _ = write!(own, r#"<startOverride val="{start}"/>"#);
            }
            let _ = write!(
                changes,
                r#"<lvlOverride ilvl="{depth}">{own}</lvlOverride>"#
            );
        }
        let list = Fields(instance).i32()?;
        let _ = write!(
            xml,
            r#"<num numId="{number}"><abstractNumId val="{list}"/>{changes}</num>"#
        );
    }
    Some(())
}

fn level(fields: &mut Fields<'_>, depth: u8, formatting: &Formatting<'_>) -> Option<String> {
    const IS_LEGAL: u8 = 1 << 2;
    const HAS_RESTART_LIMIT: u8 = 1 << 3;
    let (start, format, flags) = (fields.i32()?, format_name(fields.u8()?), fields.u8()?);
    let (run_bytes, paragraph_bytes, restart_limit) =
        (fields.skip(18)?.u8()?, fields.u8()?, fields.u8()?);
    let mut run = Run::default();
    run.apply(
        fields
            .skip(1 + usize::from(paragraph_bytes))?
            .take(run_bytes.into())?,
        &formatting.fonts,
    );
    // The characters 0 to 8 stand for the counts of the levels.
    let placeholder = |c: char| {
        if c < '\t' {
            format!("%{}", c as u8 + 1)
        } else {
            c.into()
        }
    };
    let pattern: String = fields.short_utf16()?.chars().map(placeholder).collect();
    let restart = if flags & HAS_RESTART_LIMIT != 0 {
        restart_limit
    } else {
        depth
    };
    Some(format!(
        r#"<lvl ilvl="{depth}"><start val="{start}"/><numFmt val="{format}"/><lvlText val="{}"/><lvlRestart val="{restart}"/><isLgl val="{}"/><rPr><rFonts ascii="{}"/></rPr></lvl>"#,
        escape(&pattern),
        flags & IS_LEGAL != 0,
        escape(run.properties.font.as_deref().unwrap_or_default()),
    ))
}

fn format_name(code: u8) -> &'static str {
    match code {
        0x00 | 0x0E | 0x0F => "decimal",
        0x01 => "upperRoman",
        0x02 => "lowerRoman",
        0x03 => "upperLetter",
        0x04 => "lowerLetter",
        0x05 => "ordinal",
        0x09 => "chicago",
        0x0B | 0x21 | 0x23 | 0x25 | 0x27 => "chineseCounting",
        0x12 | 0x1C => "decimalEnclosedCircle",
        0x14 => "aiueoFullWidth",
        0x16 => "decimalZero",
        0x17 => "bullet",
        0x18 => "ganada",
        0x1E => "ideographTraditional",
        0x3A => "russianLower",
        0x3B => "russianUpper",
        0xFF => "none",
        _ => "unknown",
    }
}
