//! Reading tables.

use crate::operations::GROUP;

/// The words of `table` at `places`, or its last for a place beyond it.
#[inline(always)]
pub fn gather(table: &[u32], places: &[u32; GROUP]) -> [u32; GROUP] {
    assert!((1..1 << 31).contains(&table.len()));
    let mut words = *places;
    for word in &mut words {
        *word = (*word).min(table.len() as u32 - 1);
    }
    for word in &mut words {
        // SAFETY: the place is in the table now.
        *word = unsafe { *table.get_unchecked(*word as usize) };
    }
    words
}

/// Starts to bring `value` into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let address = std::ptr::from_ref(value);
    // SAFETY: a prefetch changes nothing, and every processor of the architecture has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
    };
}
