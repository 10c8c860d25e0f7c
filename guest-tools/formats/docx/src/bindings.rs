//! Content controls that are bound to data. Word fills them in as it opens the file, so a program that
//! writes letters often changes only the data, and leaves the template's text in the body.

use filecell_document::checkbox;
use filecell_office::package::Package;
use filecell_office::xml::Element;
use roxmltree::{Node, NodeId};
use std::cell::OnceCell;
use std::collections::HashMap;

/// The file's own properties have fixed ids.
const PROPERTIES: [(&str, &str); 2] = [
    (
        "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}",
        "docProps/core.xml",
    ),
    ("{6668398D-A668-4E3E-A5EB-62B293D839F1}", "docProps/app.xml"),
];
/// A longer path is to data that no control shows.
const MAX_PATH_BYTES: usize = 512;

/// One part's values, by paths such as `/data[1]/amount[1]`.
type Values = HashMap<String, String>;

/// Each part with its id. They are read when the first binding is met.
#[derive(Default)]
pub struct Stores(OnceCell<Vec<(String, Values)>>);

impl Stores {
    /// What is shown in place of each text element that is out of date.
    pub fn fresh_texts(&self, package: &Package, root: Node<'_, '_>) -> HashMap<NodeId, String> {
        let mut texts = HashMap::new();
        for control in root.descendants_named("sdt") {
            if let Some(value) = self.changed_value(package, control) {
                let values = [value].into_iter().chain(std::iter::repeat(String::new()));
                texts.extend(
                    control
                        .descendants_named("t")
                        .map(|text| text.id())
                        .zip(values),
                );
            }
        }
        texts
    }

    fn changed_value(&self, package: &Package, control: Node<'_, '_>) -> Option<String> {
        let settings = control.child("sdtPr")?;
        let binding = settings.child("dataBinding")?;
        let (path, id) = (
            plain_path(binding.attr("xpath")?),
            binding.attr("storeItemID").unwrap_or_default(),
        );
        let stores = self.0.get_or_init(|| read_stores(package));
        // With no id, Word takes the first part that has the path.
        let mut stores = stores
            .iter()
            .filter(|(own, _)| id.is_empty() || own.eq_ignore_ascii_case(id));
        let stored = stores.find_map(|(_, values)| values.get(&path))?;
        let choices = settings
            .child("dropDownList")
            .or(settings.child("comboBox"));
        let choice = choices.and_then(|choices| {
            choices
                .children_named("listItem")
                .find(|item| item.attr("value") == Some(stored))
        });
        let day = |time: &str| {
            time.get(..10)
                .filter(|day| day.as_bytes()[4] == b'-')
                .map(String::from)
        };
        let value = if let Some(choice) = choice {
            choice.attr("displayText").unwrap_or(stored).into()
        } else if settings.child("checkbox").is_some() {
            checkbox(matches!(stored.trim(), "true" | "1")).into()
        } else if let Some(day) = settings.child("date").and(day(stored)) {
            // The text has the same day in the document's own format.
            let shown = settings.child("date")?.attr("fullDate").unwrap_or_default();
            Some(day).filter(|day| !shown.starts_with(day))?
        } else if settings.child("picture").is_some()
            || stored.trim_start().starts_with("<?xml")
            || stored.starts_with("<pkg:")
        {
            // A picture and formatted text are stored as files.
            return None;
        } else {
            stored.clone()
        };
        let letters = |text: &str| String::from_iter(text.split_whitespace());
        let shown = if settings.is_on("showingPlcHdr") {
            String::new()
        } else {
            control.texts("t").concat()
        };
        (letters(&value) != letters(&shown)).then_some(value)
    }
}

/// Without prefixes, and with every element's number.
fn plain_path(path: &str) -> String {
    let step = |step: &str| {
        let name = step
            .rsplit(':')
            .next()
            .unwrap_or(step)
            .trim_start_matches('@');
        match (step.starts_with('@'), name.ends_with(']')) {
            (true, _) => format!("/@{}", name.trim_end_matches("[1]")),
            (_, true) => format!("/{name}"),
            _ => format!("/{name}[1]"),
        }
    };
    path.split('/')
        .filter(|step| !step.is_empty())
        .map(step)
        .collect()
}

fn read_stores(package: &Package) -> Vec<(String, Values)> {
    let id_of = |part: &str| {
        let relations = package.relations(part).ok()?;
        package
            .visit(relations.of_kind("customXmlProps").next()?, |root| {
                root.attr("itemID").map(String::from)
            })
            .ok()?
    };
    let is_store = |name: &&str| {
        name.starts_with("customxml/") && !name.contains("props") && !name.contains("_rels")
    };
    let custom = package
        .names()
        .filter(is_store)
        .map(|part| (id_of(part).unwrap_or_default(), part));
    let parts = custom.chain(PROPERTIES.map(|(id, part)| (id.into(), part)));
    parts
        .filter_map(|(id, part)| Some((id, package.visit(part, values_of).ok()?)))
        .collect()
}

fn values_of(root: Node<'_, '_>) -> Values {
    let (mut values, mut open) = (Values::new(), vec![(root, format!("/{}[1]", root.name()))]);
    while let Some((element, path)) = open.pop() {
        values.extend(element.attributes().map(|attribute| {
            (
                format!("{path}/@{}", attribute.name()),
                attribute.value().into(),
            )
        }));
        let mut counts = HashMap::<_, usize>::new();
        for child in element
            .children()
            .filter(|child| child.is_element() && path.len() < MAX_PATH_BYTES)
        {
            let count = counts.entry(child.name()).or_default();
            *count += 1;
            open.push((child, format!("{path}/{}[{count}]", child.name())));
        }
        if element.first_element_child().is_none() {
            values.insert(
                path,
                element
                    .children()
                    .filter(Node::is_text)
                    .filter_map(|text| text.text())
                    .collect(),
            );
        }
    }
    values
}
