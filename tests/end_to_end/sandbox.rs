//! A temporary folder to run commands in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub const BINARY: &str = env!("CARGO_BIN_EXE_hanpipe");

/// Under tools/test-windows, the folder of a `hanpipe` that runs the Windows build.
pub fn wine_folder() -> Option<PathBuf> {
    std::env::var_os("HANPIPE_UNDER_WINE").map(PathBuf::from)
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// All of `text` in the encoding with this WHATWG label.
pub fn encoded(label: &str, text: &str) -> Vec<u8> {
    let units = text.encode_utf16();
    match label {
        "utf-16le" => units.flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => units.flat_map(u16::to_be_bytes).collect(),
        _ => {
            let (bytes, _, is_lossy) = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text);
            assert!(!is_lossy, "{label} lacks some of {text}");
            bytes.into()
        }
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub struct Sandbox(tempfile::TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// For very many files, which a disk can take minutes to delete.
    #[cfg(target_os = "linux")]
    pub fn in_memory() -> Self {
        Self(tempfile::tempdir_in("/dev/shm").unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The paths of all files, hidden ones too.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(&self.0).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        files.map(|entry| entry.path().strip_prefix(&self.0).unwrap().to_string_lossy().into()).collect()
    }

    /// What a Python program prints. It is the other side's reader and writer of many formats.
    #[track_caller]
    pub fn python(&self, program: &str) -> String {
        self.run(&format!("PYTHONUTF8=1 python3 - <<'END'\n{program}\nEND")).text()
    }

    /// Starts a bash script with `hanpipe` on its path, and pipes on all three streams.
    pub fn spawn(&self, script: &str) -> Child {
        let folder = wine_folder().unwrap_or_else(|| Path::new(BINARY).parent().unwrap().into());
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-eo", "pipefail", "-c", script]).env("PATH", path).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, script: &str) -> Ran {
        Ran::from(self.spawn(script))
    }
}

impl From<Child> for Ran {
    fn from(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self { status: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }
}

impl Ran {
    /// The output of a command that succeeded.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// Checks the exit status, and that standard error has each of `parts`.
    #[track_caller]
    pub fn ends(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "{part:?} is not in: {}", self.stderr));
        self
    }
}

/// Builds a target of the workspace, and returns its executable or shared library.
pub fn cargo_build(target: &[&str]) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--message-format=json"]).args(target).current_dir(in_project(""));
    let messages = Ran::from(cargo.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()).text();
    let artifact = messages.lines().rfind(|line| line.contains("compiler-artifact")).unwrap();
    let artifact: serde_json::Value = serde_json::from_str(artifact).unwrap();
    let mut files = artifact["filenames"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    files.find(|name| !name.ends_with(".rlib")).unwrap().into()
}
