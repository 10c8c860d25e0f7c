//! The values of an OpenDocument's form controls, which are stored apart from where they stand.

use filecell_decoder_sdk::DecodeError;
use filecell_document::checkbox;
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::BTreeMap;

/// Adds what each control below an element shows, by its id.
pub fn read(
    xml: &mut XmlStream<'_>,
    parent: &Tag,
    values: &mut BTreeMap<String, String>,
) -> Result<(), DecodeError> {
    while let Some(node) = xml.child(parent)? {
        let label = node.attr("label").unwrap_or_default();
        let mut value = match node.name() {
            "form" => {
                read(xml, &node, values)?;
                continue;
            }
            "checkbox" | "radio" => format!(
                "{} {label}",
                checkbox(node.is("current-state", "checked") || node.is_true("current-selected"))
            ),
            "password" => String::new(),
            _ => node.attr("current-value").unwrap_or(label).into(),
        };
        while let Some(option) = xml.child(&node)? {
            if option.name() == "option" && option.is_true("current-selected") {
                value = option.attr("label").unwrap_or_default().into();
            }
        }
        values.extend(node.attr("id").map(|id| (id.into(), value)));
    }
    Ok(())
}

/// What a tick box or a drop-down list that came from Word shows.
pub fn field_mark(xml: &mut XmlStream<'_>, field: &Tag) -> Result<String, DecodeError> {
    let (mut choices, mut chosen, mut is_checked) = (Vec::new(), 0, false);
    while let Some(parameter) = xml.child(field)? {
        match &*parameter.attr("name").unwrap_or_default() {
            "Checkbox_Checked" => is_checked = parameter.is_true("value"),
            "Dropdown_ListEntry" => choices.extend(parameter.attr("value").map(String::from)),
            "Dropdown_Selected" => chosen = parameter.number("value").unwrap_or(0),
            _ => {}
        }
    }
    if field
        .attr("type")
        .is_some_and(|kind| kind.ends_with("FORMCHECKBOX"))
    {
        return Ok(checkbox(is_checked).into());
    }
    Ok(choices.into_iter().nth(chosen).unwrap_or_default())
}
