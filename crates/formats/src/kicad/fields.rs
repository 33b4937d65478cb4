//! What any item of a board says of itself.

use crate::sexpr::Node;

/// The value of a footprint's field, such as `Reference`, in either of its spellings.
pub(super) fn field<'a>(footprint: Node<'a>, name: &str) -> Option<Node<'a>> {
    let is_named =
        |list: &Node| list.atoms().next().is_some_and(|key| key.text().eq_ignore_ascii_case(name));
    let mut fields = footprint.lists().filter(|list| list.is_any(&["property", "fp_text"]));
    fields.find(is_named)?.atoms().nth(1)
}

pub(super) fn id(node: Node<'_>) -> Option<&str> {
    node.value("uuid").or_else(|| node.value("tstamp")).or_else(|| node.value("id"))
}

pub(super) fn is_teardrop(zone: Node) -> bool {
    zone.all("attr").any(|attr| attr.find("teardrop").is_some())
}
