//! Choosing the best vector that the processor has.

/// Tests can turn an instruction set off for their thread, to reach the code for the others.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn is_allowed(_name: &str) -> bool {
    #[cfg(any(test, feature = "testing"))]
    return !FORBIDDEN.get().contains(&_name);
    #[cfg(not(any(test, feature = "testing")))]
    true
}

#[cfg(any(test, feature = "testing"))]
thread_local!(static FORBIDDEN: std::cell::Cell<&'static [&'static str]> = const { std::cell::Cell::new(&[]) });

/// Runs `test` on each kind of vector that the processor has.
#[cfg(any(test, feature = "testing"))]
pub fn on_each_vector(mut test: impl FnMut()) {
    for forbidden in [&["Avx512", "Avx2", "Ssse3"][..], &["Avx512", "Avx2"], &["Avx512"], &[]] {
        FORBIDDEN.set(forbidden);
        test();
    }
}

/// Evaluates `$work` with `$vector` bound to the best [`Vector`](crate::Vector) that the processor has. Only what is inlined
/// into it is compiled for those instructions.
#[macro_export]
macro_rules! with_best_vector {
    ($vector:ident => $work:expr) => {
        'best: {
            #[cfg(target_arch = "x86_64")]
            if let Some($vector) = $crate::x86::Avx512::detect() {
                break 'best $vector.run(
                    #[inline(always)]
                    || $work,
                );
            }
            #[cfg(target_arch = "x86_64")]
            if let Some($vector) = $crate::x86::Avx2::detect() {
                break 'best $vector.run(
                    #[inline(always)]
                    || $work,
                );
            }
            #[cfg(target_arch = "x86_64")]
            if let Some($vector) = $crate::x86::Ssse3::detect() {
                break 'best $vector.run(
                    #[inline(always)]
                    || $work,
                );
            }
            let $vector = $crate::Baseline;
            break 'best $vector.run(
                #[inline(always)]
                || $work,
            );
        }
    };
}
