//! The declarations of XML, HTML and JSP.

use crate::format::declaration::{find_ignoring_case, label_at, starts_ignoring_case, web_label};
use crate::format::prescan::{Amendments, RawBlock};
use hanpipe_charset::Encoding;
use std::ops::Range;

/// Rewrites any declaration in the tag that opens at `start`.
pub fn rewrite(block: &RawBlock, start: usize, amendments: &mut Amendments) {
    let rest = &block.bytes[start..];
    let opens = |name: &str| {
        starts_ignoring_case(rest, name.as_bytes()) && rest.get(name.len()).is_some_and(u8::is_ascii_whitespace)
    };
    let is_xml = opens("<?xml");
    let is_meta = opens("<meta");
    if !(is_xml || is_meta || rest.starts_with(b"<%@") || opens("<jsp:directive.page")) {
        return;
    }
    let tag = &rest[..memchr::memchr2(b'>', b'<', &rest[1..]).map_or(rest.len(), |len| len + 1)];
    // This finds `pageEncoding` too.
    let mut labels = labels_after(tag, "encoding");
    if is_meta {
        // A description may speak of a charset.
        let is_header = find_ignoring_case(tag, b"http-equiv").is_some();
        labels = labels_after(tag, "charset");
        labels.retain(|(key, _)| is_header || !is_in_quotes(&tag[..*key]));
    } else if !is_xml {
        labels.extend(labels_after(tag, "charset"));
        labels.sort_by_key(|(key, _)| *key);
    }
    let declarer = block.declarer();
    for (_, label) in &labels {
        amendments.note_label(&tag[label.clone()]);
        if let Some(new) = declarer.new_web_label(&tag[label.clone()]) {
            amendments.declare(start + label.start..start + label.end, new.into());
        }
    }
    // With no label, XML is UTF-8 or what its BOM says.
    let output = declarer.output();
    if is_xml
        && labels.is_empty()
        && !(output == Encoding::UTF_8 || output == Encoding::ASCII || output.implies_bom())
        && let Some((_, version)) = labels_after(tag, "version").first()
        && let Some(b'"' | b'\'') = tag.get(version.end)
    {
        let at = start + version.end + 1;
        amendments.declare(at..at, format!(" encoding=\"{}\"", web_label(output)));
    }
}

fn is_in_quotes(before: &[u8]) -> bool {
    let step = |open: Option<u8>, &byte: &u8| match open {
        None if matches!(byte, b'"' | b'\'') => Some(byte),
        Some(quote) if quote == byte => None,
        same => same,
    };
    before.iter().fold(None, step).is_some()
}

/// Where each `key=label` of `tag` is, and its label.
fn labels_after(tag: &[u8], key: &str) -> Vec<(usize, Range<usize>)> {
    let mut labels = Vec::new();
    let mut done = 0;
    while let Some(len) = find_ignoring_case(&tag[done..], key.as_bytes()) {
        let at = done + len;
        done = at + key.len();
        if let Some(value) = tag[done..].trim_ascii_start().strip_prefix(b"=") {
            labels.push((at, label_at(tag, tag.len() - value.len())));
        }
    }
    labels
}
