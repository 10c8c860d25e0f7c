//! MathML on one line, so that a power or a fraction never reads as one longer number.

use scraper::ElementRef;

pub fn line(element: ElementRef<'_>, depth_left: usize) -> String {
    let name = element.value().name();
    if name.starts_with("annotation") || name == "mphantom" {
        return String::new();
    }
    if depth_left == 0 || element.child_elements().next().is_none() {
        return element.text().collect::<String>().trim().into();
    }
    let parts: Vec<_> = element
        .child_elements()
        .map(|child| line(child, depth_left - 1))
        .collect();
    let part = |index: usize| {
        let text = parts.get(index).map_or("", String::as_str);
        if text.chars().count() <= 1 || text.chars().all(|c| c.is_ascii_digit()) {
            text.into()
        } else {
            format!("({text})")
        }
    };
    match name {
        "msup" | "mover" => format!("{}^{} ", part(0), part(1)),
        "msub" | "munder" => format!("{}_{} ", part(0), part(1)),
        "msubsup" | "munderover" => format!("{}_{}^{} ", part(0), part(1), part(2)),
        "mfrac" => format!(" {}/{} ", part(0), part(1)),
        "msqrt" => format!("√({})", parts.concat()),
        "mroot" => format!("{}^(1/{})", part(0), part(1)),
        "mtable" => format!("[{}]", parts.join("; ")),
        "mtr" => parts.join(", "),
        "mfenced" => format!("({})", parts.join(", ")),
        _ => filecell_document::one_line(&parts.concat()),
    }
}
