//! What lets a built-in stage give exact offsets with the code that does its work.

/// `Stage::apply` and `Stage::apply_aligned`, for a stage with a method `edit` that takes the offsets as an `Option`.
macro_rules! apply_by_edit {
    () => {
        fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
            self.edit(text, out, cx, None)
        }

        fn apply_aligned(
            &self,
            text: &str,
            out: &mut String,
            cx: &mut Context,
            offsets: &mut Offsets,
        ) -> Result<Outcome, Reject> {
            self.edit(text, out, cx, Some(offsets))
        }
    };
}
