//! Office Math.

use crate::xml::Element;
use filecell_document::{Object, ObjectKind};
use roxmltree::Node;

pub fn equation(node: Node<'_, '_>) -> Object {
    ObjectKind::Equation.with(linear(node))
}

/// An equation on one line, with its structure kept: `(a+b)/(2)`, `x^(2)`.
fn linear(node: Node<'_, '_>) -> String {
    let part = |name: &'static str| node.child(name).map(linear).unwrap_or_default();
    let script = |mark: &str, name: &'static str| {
        Some(part(name))
            .filter(|text| !text.is_empty())
            .map(|text| format!("{mark}({text})"))
            .unwrap_or_default()
    };
    let setting = |properties: &'static str, name: &'static str, default: &'static str| {
        node.child(properties)
            .and_then(|node| node.value(name))
            .unwrap_or(default)
    };
    let joined = |name: &'static str, separator: &str| {
        node.children_named(name)
            .map(linear)
            .collect::<Vec<_>>()
            .join(separator)
    };
    match node.name() {
        "t" => node.text().unwrap_or_default().into(),
        // A binomial coefficient is a fraction with no bar.
        "f" if setting("fPr", "type", "bar") == "noBar" => {
            format!("{} atop {}", part("num"), part("den"))
        }
        "f" => format!("({})/({})", part("num"), part("den")),
        "sPre" => format!("{}{}{}", script("_", "sub"), script("^", "sup"), part("e")),
        "acc" => format!("{}{}", part("e"), setting("accPr", "chr", "\u{302}")),
        "bar" => format!("bar({})", part("e")),
        "limUpp" => format!("{}{}", part("e"), script("^", "lim")),
        "del" => String::new(),
        "sSup" | "sSub" | "sSubSup" => {
            format!("{}{}{}", part("e"), script("_", "sub"), script("^", "sup"))
        }
        "rad" => format!("{}\u{221A}({})", script("^", "deg"), part("e")),
        "nary" => format!(
            "{}{}{} {}",
            setting("naryPr", "chr", "\u{222B}"),
            script("_", "sub"),
            script("^", "sup"),
            part("e")
        ),
        "d" => {
            format!(
                "{}{}{}",
                setting("dPr", "begChr", "("),
                joined("e", setting("dPr", "sepChr", "|")),
                setting("dPr", "endChr", ")")
            )
        }
        "func" => format!("{} {}", part("fName"), part("e")),
        "limLow" => format!("{}{}", part("e"), script("_", "lim")),
        "m" => joined("mr", "; "),
        "mr" => joined("e", ", "),
        "eqArr" => joined("e", "; "),
        _ => node.children().map(linear).collect(),
    }
}
