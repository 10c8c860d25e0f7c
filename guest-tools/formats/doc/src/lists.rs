//! A doc's list definitions.

use super::formatting::Formatting;
use super::header::{Header, Part};
use super::sprm::Run;
use filecell_office::binary::Fields;
use filecell_word_processing::{LEVELS, Level, List, Numbering};
use std::collections::BTreeMap;

const LIST_BYTES: usize = 28;
const INSTANCE_BYTES: usize = 16;

/// What is damaged ends it, and leaves the later lists with no numbers.
pub fn numbering(header: &Header<'_>, formatting: &Formatting<'_>) -> Numbering {
    let (mut numbering, mut definitions) = (Numbering::default(), BTreeMap::new());
    if let Some((lists, _)) = header.part_and_rest(Part::Lists) {
        read_definitions(Fields(lists), formatting, &mut definitions);
        let instances = Fields(header.part(Part::ListInstances));
        read_instances(instances, formatting, &definitions, &mut numbering);
    }
    numbering
}

/// The levels of all lists follow the lists, past the length that the header gives.
fn read_definitions(
    mut fields: Fields<'_>,
    formatting: &Formatting<'_>,
    definitions: &mut BTreeMap<i32, List>,
) -> Option<()> {
    let count = usize::from(fields.u16()?);
    for stored in fields.take(count * LIST_BYTES)?.chunks(LIST_BYTES) {
        let (id, is_simple) = (Fields(stored).i32()?, stored[26] & 1 != 0);
        let mut list = List {
            definition: id.to_string(),
            ..List::default()
        };
        for depth in 0..if is_simple { 1 } else { LEVELS } {
            list.levels[depth] = Some(level(&mut fields, depth, formatting)?);
        }
        definitions.insert(id, list);
    }
    Some(())
}

/// A paragraph names an instance, which can start its list again or change a level.
fn read_instances(
    mut fields: Fields<'_>,
    formatting: &Formatting<'_>,
    definitions: &BTreeMap<i32, List>,
    numbering: &mut Numbering,
) -> Option<()> {
    const STARTS_AGAIN: u32 = 1 << 4;
    const HAS_LEVEL: u32 = 1 << 5;
    let count = fields.u32()? as usize;
    let instances = fields.take(count.checked_mul(INSTANCE_BYTES)?)?;
    // A paragraph has 15 bits for the number.
    for (instance, number) in instances.chunks(INSTANCE_BYTES).zip(1..=i16::MAX) {
        let mut list = definitions.get(&Fields(instance).i32()?).cloned();
        fields.skip(4);
        for _ in 0..instance[12] {
            let (mut start, flags) = (fields.i32()?, fields.u32()?);
            let (depth, mut own) = (flags as usize & 0xF, None);
            if flags & HAS_LEVEL != 0 {
                start = fields.clone().i32()?;
                own = Some(level(&mut fields, depth, formatting)?);
            }
            if let Some(list) = list.as_mut().filter(|_| depth < LEVELS) {
                list.levels[depth] = own.or(list.levels[depth].take());
                list.restarts[depth] = start.try_into().ok().filter(|_| flags & STARTS_AGAIN != 0);
            }
        }
        if let Some(list) = list {
            numbering.add(number.to_string(), list);
        }
    }
    Some(())
}

fn level(fields: &mut Fields<'_>, depth: usize, formatting: &Formatting<'_>) -> Option<Level> {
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
    Some(Level {
        format: format.into(),
        pattern,
        start: start.try_into().unwrap_or(0),
        restarting_levels: if flags & HAS_RESTART_LIMIT != 0 {
            restart_limit.into()
        } else {
            depth
        },
        is_legal: flags & IS_LEGAL != 0,
        font: run.properties.font,
        style: None,
    })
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
