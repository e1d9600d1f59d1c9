//! The fast paths by name, so that tests and benchmarks can switch each off, and see that it ran.

/// A way to the same output as the record path's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastPath {
    /// One kernel takes many plain lines from bytes to bytes.
    Lines,
    /// The same for records with syntax, under their format's guard.
    Guarded,
    /// Two kernels do all before and after the one stage that must see the lines.
    AroundStage,
    /// In the record path, kernels decode, run the stages and encode.
    Tables,
    /// A kernel from UTF-8 to UTF-8 with no stages validates and copies, with no table.
    Verbatim,
}

impl FastPath {
    /// Every fast path, in the order of its number.
    pub const ALL: [Self; 5] = [Self::Lines, Self::Guarded, Self::AroundStage, Self::Tables, Self::Verbatim];
}

/// When fast paths are used.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// By [`FastPath`].
    pub enabled: [bool; FastPath::ALL.len()],
    /// Whether a kernel is built at once, rather than when there has been enough work to pay for it.
    pub is_eager: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self { enabled: [true; _], is_eager: false }
    }
}

impl Policy {
    #[inline]
    pub(crate) fn allows(&self, path: FastPath) -> bool {
        self.enabled[path as usize]
    }
}

/// How many bytes each fast path has taken. Only a build for testing counts them.
#[derive(Default)]
pub struct Usage(#[cfg(feature = "testing")] [std::sync::atomic::AtomicUsize; FastPath::ALL.len()]);

impl Usage {
    #[inline]
    #[cfg_attr(not(feature = "testing"), expect(unused_variables))]
    pub fn add(&self, path: FastPath, bytes: usize) {
        #[cfg(feature = "testing")]
        self.0[path as usize].fetch_add(bytes, std::sync::atomic::Ordering::Relaxed);
    }

    #[cfg(feature = "testing")]
    pub fn of(&self, path: FastPath) -> usize {
        self.0[path as usize].load(std::sync::atomic::Ordering::Relaxed)
    }
}
