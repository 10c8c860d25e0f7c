//! A slide's comments, in the older form and in that with threads.

use filecell_decoder_sdk::DecodeError;
use filecell_document::{Annotation, Blocks};
use filecell_office::package::{Package, Relations};
use filecell_office::slides;
use filecell_office::xml::Element;
use roxmltree::Node;
use std::collections::BTreeMap;

/// `main` is the presentation's part, which refers to the lists of authors.
pub fn write(
    package: &Package,
    main: &str,
    slide: &Relations,
    out: &mut Blocks,
) -> Result<(), DecodeError> {
    if slide.of_kind("comments").next().is_none() {
        return Ok(());
    }
    let (relations, mut authors) = (package.relations(main)?, BTreeMap::<String, String>::new());
    let listed = ["commentAuthors", "authors"]
        .into_iter()
        .try_for_each(|kind| {
            package.visit_all(&relations, kind, |root, _| {
                let named = |author: Node<'_, '_>| {
                    Some((author.attr("id")?.into(), author.attr("name")?.into()))
                };
                authors.extend(root.children().filter_map(named));
            })
        });
    let written = package.visit_all(slide, "comments", |root, _| {
        for thread in root.children_named("cm") {
            for comment in [thread]
                .into_iter()
                .chain(thread.descendants_named("reply"))
            {
                let author = comment.attr("authorId").and_then(|id| authors.get(id));
                let about = Annotation {
                    is_resolved: matches!(thread.attr("status"), Some("resolved" | "closed")),
                    ..Annotation::by(author.map(String::as_str))
                        .dated(comment.attr("created").or(comment.attr("dt")))
                };
                out.paragraph(slides::comment(about, &words(comment)));
            }
        }
    });
    listed.and(written)
}

fn words(comment: Node<'_, '_>) -> String {
    match comment.child("txBody") {
        Some(body) => Vec::from_iter(
            body.children_named("p")
                .map(|line| line.texts("t").concat()),
        )
        .join(" "),
        None => comment
            .child("text")
            .and_then(|text| text.text())
            .unwrap_or_default()
            .into(),
    }
}
