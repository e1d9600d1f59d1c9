//! The texts in one input: the input itself, or each member if it is an archive.

use super::archive::{Archive, Member, MemberKind, Members, Reopen};
use super::blocks::{Cut, Cutter, Worker};
use super::compression::Compression;
use super::filter::Filter;
use super::names::Names;
use super::opening::{Expected, Opener};
use super::task::{End, IfBinary};
use crate::message::lossless;
use crate::plan::{Format, Plan};
use crate::report::Error;
use std::io::{self, Read};
use std::path::Path;

/// Cuts the blocks of each text in turn. Between them it may pass from worker to worker.
pub struct Unpacker<R: Read> {
    name: String,
    format: Format,
    filter: Filter,
    reopen: Option<Reopen>,
    names: Names,
    state: State<R>,
    /// The name of the text in hand, until a step has told it.
    untold: Option<String>,
    /// The number of the member in hand, or of the last one.
    member: Option<usize>,
}

enum State<R: Read> {
    Whole(Box<Cutter<R>>),
    InMember(Box<Cutter<Members<R>>>),
    BetweenMembers(Box<Members<R>>),
    Done,
}

/// A stretch of one text. From a slow input, and at the end of an archive, it may be empty.
#[derive(Default)]
pub struct Step {
    /// The text's name, if this is its first step. That of a member is like `logs.zip/app/1.log`.
    pub starts: Option<String>,
    pub cut: Option<Cut>,
    /// How the text ended, if this is its last step.
    pub end: Option<End>,
    /// The number of its member, if it is one.
    pub member: Option<usize>,
    /// What the text itself was compressed with.
    pub compression: Option<Compression>,
}

impl<R: Read> Unpacker<R> {
    /// The extension of `name` settles a `format` of `Auto`, and tells an archive. Under [`IfBinary::Process`] the name
    /// is not a file's, and the content tells.
    pub fn new(reader: R, name: String, format: Format, if_binary: IfBinary) -> Self {
        let expected = match Archive::of_name(name.as_ref()) {
            Some(archive) => Expected::Archive(archive),
            None if if_binary == IfBinary::Process => Expected::Either,
            None => Expected::Text,
        };
        let opener = Opener { name: name.clone(), format: format_of(format, &name), if_binary, expected };
        let cutter = Cutter::new(reader, opener);
        Self {
            untold: Some(name.clone()),
            name,
            format,
            filter: Filter::default(),
            reopen: None,
            names: Names::default(),
            state: State::Whole(cutter.into()),
            member: None,
        }
    }

    pub fn reopened_by(self, reopen: Option<Reopen>) -> Self {
        Self { reopen, ..self }
    }

    /// Leaves out the members that `filter` does not take.
    pub fn filtered(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    pub fn is_done(&self) -> bool {
        matches!(self.state, State::Done)
    }

    /// Reads the next block into `worker`.
    pub fn next(&mut self, plan: &Plan, worker: &mut Worker) -> Step {
        let (cut, end, compression) = match &mut self.state {
            State::Whole(cutter) => {
                let (cut, end) = cutter.cut(plan, worker);
                if let Some(archive) = cutter.archive() {
                    return self.open(plan, archive).map_or_else(|error| self.fail(error), |()| Step::default());
                }
                (cut, end, cutter.compression())
            }
            State::InMember(cutter) => {
                let (cut, end) = cutter.cut(plan, worker);
                (cut, end, cutter.compression())
            }
            State::BetweenMembers(members) => {
                return match members.next_member() {
                    Ok(Some(member)) => self.start_member(plan, member),
                    // An archive with nothing to read is told of by its own name.
                    Ok(None) if self.member.is_none() => self.stop(End::Done),
                    Ok(None) => {
                        self.state = State::Done;
                        Step::default()
                    }
                    Err(error) => self.fail(error),
                };
            }
            State::Done => return Step::default(),
        };
        match end {
            Some(end) => Step { cut, compression, ..self.end_text(end) },
            None if cut.is_none() => Step::default(),
            None => Step { starts: self.untold.take(), cut, end: None, member: self.member, compression },
        }
    }

    /// Ends the text in hand, whether or not it has been read, and goes on to the next.
    pub fn end_text(&mut self, end: End) -> Step {
        self.state = match std::mem::replace(&mut self.state, State::Done) {
            State::InMember(cutter) => {
                cutter.into_inner().map_or(State::Done, |members| State::BetweenMembers(members.into()))
            }
            between @ State::BetweenMembers(_) => between,
            State::Whole(_) | State::Done => State::Done,
        };
        Step { starts: self.untold.take(), end: Some(end), member: self.member, ..Step::default() }
    }

    /// Ends the whole input.
    pub fn stop(&mut self, end: End) -> Step {
        if matches!(self.state, State::BetweenMembers(_)) {
            self.untold = Some(self.name.clone());
            self.member = None;
        }
        self.state = State::Done;
        self.end_text(end)
    }

    fn fail(&mut self, error: io::Error) -> Step {
        self.stop(End::Failed(Error::io("read", &self.name, error)))
    }

    fn open(&mut self, plan: &Plan, archive: Archive) -> io::Result<()> {
        let State::Whole(cutter) = std::mem::replace(&mut self.state, State::Done) else { return Ok(()) };
        let reopen = if cutter.compression().is_none() { self.reopen.take() } else { None };
        let members = Members::open(archive, cutter.into_contents()?, reopen)?;
        self.names.learn(plan, members.paths().iter());
        self.state = State::BetweenMembers(members.into());
        Ok(())
    }

    fn start_member(&mut self, plan: &Plan, member: Member) -> Step {
        self.names.learn(plan, [&member.path].into_iter());
        let path = lossless(&self.names.decode(&member.path));
        if member.kind == MemberKind::Folder || !self.filter.takes(path.as_ref()) {
            return Step::default();
        }
        let name = format!("{}/{}", self.name, path.trim_start_matches("./"));
        self.untold = Some(name.clone());
        self.member = Some(member.index);
        let unopened = |reason| End::Unopened(Error::Input { input: name.clone(), reason });
        match member.kind {
            MemberKind::Other(reason) => self.end_text(End::NotText(reason.into())),
            MemberKind::Unreadable(reason) => self.end_text(unopened(format!("{reason}; unpack it first"))),
            // macOS keeps the attributes of `a.zip` in `._a.zip`.
            _ if Archive::of_name(path.as_ref()).is_some() && !name.contains("/._") => {
                self.end_text(unopened("an archive inside an archive is not opened; unpack the outer one first".into()))
            }
            _ => {
                if let State::BetweenMembers(members) = std::mem::replace(&mut self.state, State::Done) {
                    let format = format_of(self.format, &path);
                    let opener = Opener { name, format, if_binary: IfBinary::Skip, expected: Expected::Text };
                    self.state = State::InMember(Cutter::new(*members, opener).into());
                }
                Step::default()
            }
        }
    }
}

fn format_of(format: Format, name: &str) -> Format {
    format.for_path(Compression::inner_name(Path::new(name)))
}
