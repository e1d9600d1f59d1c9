//! The account of one input.

use super::task::End;
use crate::plan::Plan;
use crate::record::Processed;
use crate::report::{Error, InputReport, Strip, Tally};

/// Adds up what became of an input's blocks, which must come in order.
#[derive(Default)]
pub struct Ledger {
    pub name: String,
    pub tally: Tally,
    /// The first failure.
    pub error: Option<Error>,
    skipped: Option<String>,
    pub(super) strip: Option<Box<Strip>>,
    pub(super) changed_records: u64,
}

impl Ledger {
    pub fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn add(&mut self, processed: Processed) {
        if let Some(refused) = processed.failure {
            self.error.get_or_insert(refused.into_error(&self.name, self.tally.lines));
        }
        self.tally.append(&processed.tally);
    }

    pub fn end(&mut self, plan: &Plan, end: End) {
        match end {
            _ if self.error.is_some() => {}
            End::Done => {}
            End::Skipped(reason) | End::NotText(reason) => self.skipped = Some(reason),
            End::Failed(error) | End::Unopened(error) => self.error = Some(error),
            End::TooLong => {
                let reason = format!(
                    "the record is longer than {} bytes; if that is right, raise `max_record` under [input]",
                    plan.input.max_record
                );
                self.error = Some(Error::Input { input: format!("{}:{}", self.name, self.tally.lines + 1), reason });
            }
        }
    }

    pub fn into_report(mut self, plan: &Plan, counts_changes: bool) -> InputReport {
        let changes = counts_changes.then(|| self.tally.changes(plan.stages.iter().map(|stage| &*stage.name)));
        if let Some(strip) = &mut self.strip {
            strip.lines = self.tally.lines;
        }
        InputReport {
            skipped: self.skipped,
            error: self.error,
            changes,
            strip: self.strip,
            changed_records: self.changed_records,
            ..self.tally.to_report(self.name)
        }
    }
}
