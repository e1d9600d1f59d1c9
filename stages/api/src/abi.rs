//! The C interface of a plugin, as in `include/hanpipe_plugin.h`, and the plugin's side of it.
//!
//! Text crosses as borrowed bytes and is copied by the receiver, so each side frees only its own memory.
#![allow(unsafe_code)]

use crate::{Build, Context, Event, Hint, Outcome, Reject, Setup, Stage, catch_panic};
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::ffi::c_void;
use std::path::Path;

/// The version of this interface. A host loads only plugins of its own version.
pub const VERSION: u32 = 1;
/// The name of the one exported function, which returns a pointer to a [`Plugin`].
pub const ENTRY: &str = "hanpipe_plugin_entry";

/// From `apply`: the text stays.
pub const UNCHANGED: i32 = 0;
/// From `apply`: the sink holds the new text.
pub const CHANGED: i32 = 1;
/// From `apply`: the sink holds the reason to reject the record.
pub const REJECT: i32 = 2;
/// From `apply`: the sink holds the reason to fail the input.
pub const FAIL: i32 = 3;

/// UTF-8, borrowed for the length of a call. It has no closing NUL.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text {
    /// The first byte.
    pub bytes: *const u8,
    /// The number of bytes.
    pub length: usize,
}

impl Text {
    /// Lends `text`, which must outlive the call that receives it.
    pub fn new(text: &str) -> Self {
        Self { bytes: text.as_ptr(), length: text.len() }
    }

    /// # Safety
    /// `self` must come from [`Text::new`] on a string that is still alive.
    unsafe fn as_str<'a>(self) -> &'a str {
        // SAFETY: the caller's promise.
        unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(self.bytes, self.length)) }
    }
}

/// A buffer of the host's, to which a plugin appends.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sink {
    /// The first argument of `write`.
    pub buffer: *mut c_void,
    /// Appends a copy of the text.
    pub write: unsafe extern "C" fn(buffer: *mut c_void, text: Text),
}

impl Sink {
    /// # Safety
    /// `self` must be an argument of the call in progress.
    unsafe fn push(self, text: &str) {
        // SAFETY: the host keeps the buffer alive during the call, and copies the text.
        unsafe { (self.write)(self.buffer, Text::new(text)) }
    }
}

/// `hanpipe_context`: what a plugin sees of a record's [`Context`]. That may grow, but this stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Counts {
    /// Those of [`Counts::EVENTS`].
    pub events: [u64; 6],
    /// Not zero if [`Context::has_raw_bytes`].
    pub has_raw_bytes: u64,
}

// Compiled plugins rely on these layouts.
const _: () = {
    use std::mem::offset_of;
    const WORD: usize = size_of::<usize>();
    assert!(size_of::<Counts>() == 56 && offset_of!(Counts, events) == 0 && offset_of!(Counts, has_raw_bytes) == 48);
    assert!(size_of::<Text>() == 2 * WORD && offset_of!(Text, length) == WORD);
    assert!(size_of::<Sink>() == 2 * WORD && offset_of!(Sink, write) == WORD);
    assert!(size_of::<Plugin>() == 6 * WORD && offset_of!(Plugin, apply) == 3 * WORD);
};

impl Counts {
    /// The events that cross the interface, in the order of the C fields.
    pub const EVENTS: [Event; 6] =
        [Event::InvalidByte, Event::Unmappable, Event::Entity, Event::Destroyed, Event::Malformed, Event::Rejected];

    /// Adds to `cx` what these have beyond it. So a plugin can add to a record's counts, but take nothing back.
    #[inline]
    pub fn add_news_to(&self, cx: &mut Context) {
        for (event, count) in Self::EVENTS.into_iter().zip(self.events) {
            cx.count(event, count.saturating_sub(cx.counted(event)) as usize);
        }
        if self.has_raw_bytes != 0 {
            cx.note_raw_bytes();
        }
    }
}

impl From<&Context> for Counts {
    #[inline]
    fn from(cx: &Context) -> Self {
        Self { events: Self::EVENTS.map(|event| cx.counted(event)), has_raw_bytes: cx.has_raw_bytes().into() }
    }
}

/// A plugin's functions. All but `apply` may be null.
#[repr(C)]
pub struct Plugin {
    /// [`VERSION`], as it was when the plugin was compiled. It stays the first field in every version.
    pub abi_version: u32,
    /// Makes a stage from options in JSON. On failure it returns null, with the reason in the sink.
    pub create:
        Option<unsafe extern "C" fn(options: Text, output_encoding: Text, folder: Text, error: Sink) -> *mut c_void>,
    /// Frees a stage.
    pub destroy: Option<unsafe extern "C" fn(stage: *mut c_void)>,
    /// [`Stage::apply`]. Several threads call it at once.
    pub apply: Option<unsafe extern "C" fn(stage: *const c_void, text: Text, out: Sink, counts: *mut Counts) -> i32>,
    /// [`Stage::hint`]: not zero for a trigger.
    pub triggers: Option<unsafe extern "C" fn(stage: *const c_void, code_point: u32) -> i32>,
    /// [`Stage::trigger_pairs`]: writes the characters of all pairs, one after another.
    pub trigger_pairs: Option<unsafe extern "C" fn(stage: *const c_void, out: Sink)>,
}

impl Plugin {
    /// The functions for the stage that the options `O` build. [`export_stage!`](crate::export_stage) calls this.
    pub const fn of<O: Build + DeserializeOwned>() -> Self {
        Self {
            abi_version: VERSION,
            create: Some(create::<O>),
            destroy: Some(destroy),
            apply: Some(apply),
            triggers: Some(triggers),
            trigger_pairs: Some(trigger_pairs),
        }
    }
}

/// Makes this `cdylib` a plugin, for the stage (or the [`Build`] options) of the given type.
#[macro_export]
macro_rules! export_stage {
    ($options:ty) => {
        /// The entry point that hanpipe looks for.
        #[unsafe(no_mangle)]
        pub extern "C" fn hanpipe_plugin_entry() -> *const $crate::abi::Plugin {
            static PLUGIN: $crate::abi::Plugin = $crate::abi::Plugin::of::<$options>();
            &PLUGIN
        }
    };
}

unsafe extern "C" fn create<O: Build + DeserializeOwned>(
    options: Text,
    output_encoding: Text,
    folder: Text,
    error: Sink,
) -> *mut c_void {
    // SAFETY: the host lends strings.
    let [options, output_encoding, folder] = [options, output_encoding, folder].map(|text| unsafe { text.as_str() });
    let built = catch_panic(|| {
        // Through a Value, so that a message has no position in JSON that the user never wrote.
        let options = serde_json::from_str(options).and_then(serde_json::from_value::<O>);
        options.map_err(|error| error.to_string())?.build(&mut Setup::new(output_encoding, Path::new(folder)))
    });
    match built.flatten() {
        Ok(stage) => Box::into_raw(Box::new(stage)).cast(),
        Err(reason) => {
            // SAFETY: the sink is this call's.
            unsafe { error.push(&reason) };
            std::ptr::null_mut()
        }
    }
}

/// # Safety
/// `stage` must come from `create`, and not be destroyed yet.
unsafe fn borrow<'a>(stage: *const c_void) -> &'a dyn Stage {
    // SAFETY: the caller's promise.
    unsafe { &**stage.cast::<Box<dyn Stage>>() }
}

unsafe extern "C" fn destroy(stage: *mut c_void) {
    // SAFETY: the host hands back, once, what `create` returned.
    let _ = catch_panic(|| drop(unsafe { Box::from_raw(stage.cast::<Box<dyn Stage>>()) }));
}

unsafe extern "C" fn apply(stage: *const c_void, text: Text, out: Sink, counts: *mut Counts) -> i32 {
    thread_local!(static RESULT: RefCell<String> = const { RefCell::new(String::new()) });
    // SAFETY: the host passes a live stage, a string, and counts that nothing else is using.
    let (stage, text, counts) = unsafe { (borrow(stage), text.as_str(), &mut *counts) };
    let mut cx = Context::default();
    counts.add_news_to(&mut cx);
    RESULT.with_borrow_mut(|result| {
        result.clear();
        let applied = catch_panic(|| stage.apply(text, result, &mut cx)).map_err(Reject::Fail).flatten();
        *counts = Counts::from(&cx);
        let (status, payload) = match &applied {
            Ok(Outcome::Unchanged) => return UNCHANGED,
            Ok(Outcome::Changed) => (CHANGED, &*result),
            Err(Reject::Record(reason)) => (REJECT, reason),
            Err(Reject::Fail(reason)) => (FAIL, reason),
        };
        // SAFETY: the sink is this call's.
        unsafe { out.push(payload) };
        status
    })
}

unsafe extern "C" fn triggers(stage: *const c_void, code_point: u32) -> i32 {
    // SAFETY: the host passes a live stage.
    let stage = unsafe { borrow(stage) };
    let hint = catch_panic(|| char::from_u32(code_point).map(|ch| stage.hint(ch)));
    i32::from(hint != Ok(Some(Hint::Alone)))
}

unsafe extern "C" fn trigger_pairs(stage: *const c_void, out: Sink) {
    // SAFETY: the host passes a live stage.
    let stage = unsafe { borrow(stage) };
    // After a panic, half a pair tells the host that the list is no good.
    let pairs = catch_panic(|| stage.trigger_pairs().as_flattened().iter().collect()).unwrap_or(String::from("!"));
    // SAFETY: the sink is this call's.
    unsafe { out.push(&pairs) };
}
