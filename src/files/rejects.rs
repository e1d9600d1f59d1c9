//! The rejects file.
//!
//! It is a log, added to just before each output is made final. So after any crash, every output that exists has its
//! rejected records in here, and a resumed run can go on adding.

use super::atomic::{AtomicFile, check_is_replaceable, folder_of, open_direct};
use super::platform::{Readers, is_special};
use crate::engine::Rejects;
use crate::message::{PrintableJson, name_of};
use crate::record::{Refusal, Refused};
use crate::report::Error;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use tempfile::SpooledTempFile;

#[derive(serde::Serialize)]
struct Line<'a> {
    input: &'a str,
    line: u64,
    stage: &'a str,
    reason: &'a str,
    hex: String,
}

pub struct RejectsFile {
    path: PathBuf,
    readers: Readers,
    keeps_earlier: bool,
    log: Mutex<Option<Log>>,
}

struct Log {
    file: File,
    is_direct: bool,
    len: u64,
    /// Which task wrote each part.
    parts: Vec<(usize, Range<u64>)>,
}

impl RejectsFile {
    /// An earlier file stays as it is until there is an output that this one belongs to.
    pub fn new(path: PathBuf, readers: Readers, keeps_earlier: bool) -> Self {
        Self { path, readers, keeps_earlier, log: Mutex::new(None) }
    }

    /// Finds a bad path now, rather than after hours of work.
    pub fn check_is_writable(&self) -> Result<(), Error> {
        check_is_replaceable(&self.path).map_err(|error| self.failure(error))?;
        if self.path.is_dir() || !(self.path.exists() || is_special(&self.path)) {
            AtomicFile::create(&self.path, self.readers).map_err(|error| self.failure(error))?;
        }
        Ok(())
    }

    pub fn spool(&self, task: usize) -> RejectsSpool<'_> {
        let folder = if is_special(&self.path) { std::env::temp_dir() } else { folder_of(&self.path).into() };
        RejectsSpool { file: self, task, lines: tempfile::spooled_tempfile_in(1 << 20, folder) }
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io("write", name_of(&self.path), error)
    }

    fn open(&self) -> io::Result<Log> {
        if let Some(file) = open_direct(&self.path)? {
            return Ok(Log { file, is_direct: true, len: 0, parts: Vec::new() });
        }
        if !self.path.exists() {
            AtomicFile::create(&self.path, self.readers)?.commit()?;
        }
        let mut file = OpenOptions::new().read(true).write(true).truncate(!self.keeps_earlier).open(&self.path)?;
        let mut len = file.seek(SeekFrom::End(0))?;
        // A killed run may have left half a line.
        if let Some(last) = len.checked_sub(1) {
            let mut byte = [0];
            file.seek(SeekFrom::Start(last)).and_then(|_| file.read_exact(&mut byte))?;
            len += if byte == *b"\n" { 0 } else { file.write(b"\n")? as u64 };
        }
        Ok(Log { file, is_direct: false, len, parts: vec![(0, 0..len)] })
    }

    fn append(&self, task: usize, lines: &mut impl Read) -> io::Result<()> {
        let mut slot = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        let log = slot.take().map_or_else(|| self.open(), Ok)?;
        let log = slot.insert(log);
        let start = log.len;
        log.len += io::copy(lines, &mut log.file)
            .inspect_err(|_| _ = log.file.set_len(start).and_then(|()| log.file.seek(SeekFrom::End(0))))?;
        // A power cut must not spare an output and take its rejects.
        if log.len > start && !log.is_direct {
            log.file.sync_data()?;
        }
        match log.parts.last_mut() {
            Some((last, part)) if *last == task => part.end = log.len,
            _ if log.len > start => log.parts.push((task, start..log.len)),
            _ => {}
        }
        Ok(())
    }

    /// Tasks finish in any order. This puts their lines in the order of the inputs.
    pub fn put_in_order(&self) -> Result<(), Error> {
        let log = self.log.lock().unwrap_or_else(PoisonError::into_inner).take();
        let Some(mut log) = log else { return Ok(()) };
        if log.is_direct || log.parts.is_sorted_by_key(|part| part.0) {
            return Ok(());
        }
        log.parts.sort_by_key(|part| part.0);
        let rewritten = AtomicFile::create(&self.path, self.readers).and_then(|mut sorted| {
            for (_, part) in log.parts {
                log.file.seek(SeekFrom::Start(part.start))?;
                io::copy(&mut (&log.file).take(part.end - part.start), &mut sorted)?;
            }
            sorted.commit()
        });
        rewritten.map_err(|error| self.failure(error))
    }
}

/// One task's rejected records, until its output is final.
pub struct RejectsSpool<'a> {
    file: &'a RejectsFile,
    task: usize,
    lines: SpooledTempFile,
}

impl Rejects for RejectsSpool<'_> {
    fn add(&mut self, input: &str, lines_before: u64, rejected: &[(Refused, Vec<u8>)]) -> Result<(), Error> {
        let mut json = Vec::new();
        for (Refused { line, refusal: Refusal { stage, reject } }, bytes) in rejected {
            let line =
                Line { input, line: lines_before + line, stage, reason: reject.reason(), hex: hex::encode(bytes) };
            serde_json::to_writer(PrintableJson(&mut json), &line).map_err(|error| self.file.failure(error.into()))?;
            json.push(b'\n');
        }
        self.lines.write_all(&json).map_err(|error| self.file.failure(error))
    }

    /// Moves the lines into the rejects file.
    fn flush(&mut self) -> Result<(), Error> {
        let lines = &mut self.lines;
        let moved = lines
            .rewind()
            .and_then(|()| self.file.append(self.task, lines))
            .and_then(|()| lines.set_len(0))
            .and_then(|()| lines.rewind());
        moved.map_err(|error| self.file.failure(error))
    }
}
