//! The members of an archive, counted as one input.

use crate::report::{Count, Encodings, InputReport};
use std::collections::BTreeMap;

/// The line numbers stay those of the first member that has any.
fn add(sum: &mut Count, count: Count) {
    sum.count += count.count;
    if sum.first_lines.is_empty() {
        sum.first_lines = count.first_lines;
    }
}

/// The one report, or the sum of several under the `name` of their archive.
pub fn sum(name: &str, mut reports: Vec<InputReport>) -> InputReport {
    if reports.len() == 1 {
        return reports.remove(0);
    }
    let mut sum = InputReport { name: name.into(), ..InputReport::default() };
    let mut encodings = BTreeMap::new();
    for member in reports {
        sum.error = sum.error.or(member.error);
        sum.records += member.records;
        for (&encoding, lines) in &member.encodings {
            add(encodings.entry(encoding).or_default(), lines.clone());
        }
        for kind in member.repairs {
            match sum.repairs.iter_mut().find(|known| known.written == kind.written && known.read_as == kind.read_as) {
                Some(known) => add(&mut known.records, kind.records),
                None => sum.repairs.push(kind),
            }
        }
        add(&mut sum.damaged_records, member.damaged_records);
        add(&mut sum.invalid_bytes, member.invalid_bytes);
        add(&mut sum.unmappable_characters, member.unmappable_characters);
        add(&mut sum.entities, member.entities);
        add(&mut sum.destroyed_characters, member.destroyed_characters);
        add(&mut sum.malformed_records, member.malformed_records);
        add(&mut sum.rejected_records, member.rejected_records);
        add(&mut sum.truncated_texts, member.truncated_texts);
        add(&mut sum.declarations, member.declarations);
    }
    InputReport { encodings: Encodings::new(encodings.into_iter().collect()), ..sum }
}
