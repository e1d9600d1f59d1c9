//! The `plugin` stage: the host's side of [`hanpipe_stage::abi`].
#![allow(unsafe_code)]

use hanpipe_stage::abi::{self, Sink, Text};
use hanpipe_stage::{Build, Context, Hint, Outcome, Reject, Setup, Stage};
use std::ffi::c_void;
use std::path::{Path, PathBuf};

manual! {
"Runs a stage from a shared library.

The library runs as native code with all your rights, so load only what you trust. It is loaded from
`path` alone, never from a search path.

| Option | Default | Meaning |
|---|---|---|
| `path` | required | The library, relative to the pipeline file. |
| `options` | none | A table for the plugin. |"
    pub struct Plugin {
        pub path: PathBuf,
        #[serde(default)]
        pub options: serde_json::Map<String, serde_json::Value>,
    }
}

impl Build for Plugin {
    fn build(self, setup: &mut Setup) -> Result<Box<dyn Stage>, String> {
        let name = format!("plugin {}", self.path.display());
        let loaded = Loaded::new(self, setup, name.clone()).map_err(|reason| format!("{name}: {reason}"))?;
        Ok(Box::new(loaded))
    }
}

struct Loaded {
    name: String,
    functions: &'static abi::Plugin,
    stage: *mut c_void,
    pairs: Vec<[char; 2]>,
}

// SAFETY: the interface requires that a stage can be used from any thread, and from several at once.
unsafe impl Send for Loaded {}
// SAFETY: as above.
unsafe impl Sync for Loaded {}

/// Lets `call` append to `buffer` through a sink.
fn with_sink<T>(buffer: &mut Vec<u8>, call: impl FnOnce(Sink) -> T) -> T {
    unsafe extern "C" fn write(buffer: *mut c_void, text: Text) {
        if text.length > 0 {
            // SAFETY: `buffer` is the vector below, borrowed for the call; the plugin vouches for its text.
            unsafe {
                (*buffer.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(text.bytes, text.length))
            }
        }
    }
    call(Sink { buffer: std::ptr::from_mut(buffer).cast(), write })
}

fn load(path: &Path) -> Result<&'static abi::Plugin, String> {
    // An absolute path keeps the system from searching for a library of that name.
    let path = path.canonicalize().map_err(|error| format!("cannot find {}: {error}", path.display()))?;
    let describe =
        |error: libloading::Error| std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
    // SAFETY: running the library's code is what the pipeline asks for. It is never unloaded, since it
    // may leave thread-local destructors behind.
    let library = Box::leak(Box::new(unsafe { libloading::Library::new(&path) }.map_err(describe)?));
    // SAFETY: the entry point has this type in every version of the interface.
    let entry = unsafe { library.get::<unsafe extern "C" fn() -> *const abi::Plugin>(abi::ENTRY) };
    // SAFETY: as above.
    let functions =
        unsafe { entry.map_err(|_| format!("not a hanpipe plugin, as it does not export {}", abi::ENTRY))?() };
    // SAFETY: in every version the table starts with its number; the rest is read only if that is ours.
    match unsafe { functions.cast::<u32>().as_ref() } {
        // SAFETY: as above, and the library stays loaded.
        Some(&abi::VERSION) => Ok(unsafe { &*functions }),
        Some(other) => Err(format!(
            "built for plugin ABI version {other}, but this hanpipe has version {}; rebuild it",
            abi::VERSION
        )),
        None => Err(format!("{} returned null", abi::ENTRY)),
    }
}

impl Loaded {
    fn new(plugin: Plugin, setup: &Setup, name: String) -> Result<Self, String> {
        let functions = load(&setup.folder.join(&plugin.path))?;
        functions.apply.ok_or("it has no apply function")?;
        let mut stage = std::ptr::null_mut();
        let mut written = Vec::new();
        if let Some(create) = functions.create {
            let options = serde_json::Value::from(plugin.options).to_string();
            let folder = setup.folder.to_string_lossy();
            let [options, output, folder] = [&*options, &setup.output_encoding, &folder].map(Text::new);
            // SAFETY: the texts and the sink outlive the call.
            stage = with_sink(&mut written, |error| unsafe { create(options, output, folder, error) });
            if stage.is_null() {
                return Err(String::from_utf8_lossy(&written).into());
            }
        } else if !plugin.options.is_empty() {
            return Err("it takes no options".into());
        }
        let mut loaded = Self { name, functions, stage, pairs: Vec::new() };
        written.clear();
        if let Some(trigger_pairs) = functions.trigger_pairs {
            // SAFETY: the stage is live, and the sink outlives the call.
            with_sink(&mut written, |out| unsafe { trigger_pairs(stage, out) });
        }
        let chars: Option<Vec<char>> = str::from_utf8(&written).ok().map(|text| text.chars().collect());
        let chars =
            chars.filter(|chars| chars.len() % 2 == 0).ok_or("its trigger pairs are not whole pairs of UTF-8")?;
        loaded.pairs = chars.as_chunks().0.into();
        Ok(loaded)
    }
}

impl Stage for Loaded {
    fn apply(&self, text: &str, out: &mut String, cx: &mut Context) -> Result<Outcome, Reject> {
        let Some(apply) = self.functions.apply else { return Ok(Outcome::Unchanged) };
        let mut written = std::mem::take(out).into_bytes();
        let mut counts = abi::Counts::from(&*cx);
        // SAFETY: the stage is live; the text, the sink and the counts outlive the call.
        let status = with_sink(&mut written, |sink| unsafe { apply(self.stage, Text::new(text), sink, &mut counts) });
        counts.add_news_to(cx);
        if !written.is_empty() && simdutf8::basic::from_utf8(&written).is_err() {
            return Err(Reject::Fail(format!("{} wrote invalid UTF-8", self.name)));
        }
        // SAFETY: just checked.
        *out = unsafe { String::from_utf8_unchecked(written) };
        match status {
            abi::UNCHANGED => Ok(Outcome::Unchanged),
            abi::CHANGED => Ok(Outcome::Changed),
            abi::REJECT => Err(Reject::Record(format!("{}: {out}", self.name))),
            abi::FAIL => Err(Reject::Fail(format!("{}: {out}", self.name))),
            _ => Err(Reject::Fail(format!("{} returned the unknown status {status}", self.name))),
        }
    }

    fn hint(&self, ch: char) -> Hint {
        let Some(triggers) = self.functions.triggers else { return Hint::Trigger };
        // SAFETY: the stage is live.
        Hint::trigger_if(unsafe { triggers(self.stage, ch.into()) } != 0)
    }

    fn trigger_pairs(&self) -> Vec<[char; 2]> {
        self.pairs.clone()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if !self.stage.is_null()
            && let Some(destroy) = self.functions.destroy
        {
            // SAFETY: the stage came from this plugin's `create`, and is not used again.
            unsafe { destroy(self.stage) }
        }
    }
}
