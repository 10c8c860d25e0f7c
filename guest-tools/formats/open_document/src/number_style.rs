//! An OpenDocument number style, turned into the code that other spreadsheets use.

use filecell_decoder_sdk::DecodeError;
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::BTreeMap;

const MAX_DIGITS: usize = 30;

/// `known` are the codes of the styles before it, which it can name for some values.
pub fn code(
    xml: &mut XmlStream<'_>,
    style: &Tag,
    known: &BTreeMap<String, String>,
) -> Result<String, DecodeError> {
    let (mut conditional, mut own) = (String::new(), String::new());
    while let Some(part) = xml.child(style)? {
        match part.name() {
            "number" => own += &digits(xml, &part)?,
            "scientific-number" | "fraction" => own += "0",
            "text-content" => own += "@",
            "text" | "currency-symbol" => {
                let is_scaled = style.name() == "percentage-style";
                for c in xml.text(&part)?.chars() {
                    own.extend((c != '%' || !is_scaled).then_some('\\'));
                    own.push(c);
                }
            }
            "map" => {
                let condition = part
                    .attr("condition")
                    .unwrap_or_default()
                    .replace("value()", "")
                    .replace("!=", "<>");
                let other = part
                    .attr("apply-style-name")
                    .and_then(|name| known.get(&*name));
                if let Some(other) = other.filter(|other| !other.contains(';')) {
                    conditional += &format!("[{condition}]{other};");
                }
            }
            _ => {}
        }
    }
    Ok(conditional + &own)
}

fn digits(xml: &mut XmlStream<'_>, number: &Tag) -> Result<String, DecodeError> {
    let zeros = number
        .number("min-integer-digits")
        .unwrap_or(1)
        .min(MAX_DIGITS);
    // From the right, as positions are counted.
    let mut places = vec![String::from("0"); zeros.max(1)];
    while let Some(embedded) = xml.child(number)? {
        let position = embedded.number("position").unwrap_or(0).min(MAX_DIGITS);
        places.resize(places.len().max(position + 1), "#".into());
        places[position] += &format!("\"{}\"", xml.text(&embedded)?.replace('"', ""));
    }
    let factor: f64 = number.number("display-factor").unwrap_or(1.0);
    let thousands = (factor.log10() / 3.0).round().clamp(0.0, 5.0) as usize;
    Ok(places.into_iter().rev().collect::<String>() + &",".repeat(thousands))
}
