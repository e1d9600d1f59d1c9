//! Writing a tar archive.

use super::frames::Frames;
use super::{Contents, Repacker};
use crate::engine::archive::tar::{Entry, Reader};
use crate::engine::{Compression, Names, Stream};
use crate::message::lossless;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use tar::Builder;

/// The room for a name in a header.
const NAME_FIELD: usize = 100;

type Entries<'a> = Reader<BufReader<Stream<&'a File>>>;

pub fn repack(repacker: &mut Repacker, original: &File, output: &File) -> io::Result<()> {
    let (mut entries, _) = open(original)?;
    let mut paths = Vec::new();
    while let Some(entry) = entries.next_entry()? {
        repacker.control.check()?;
        paths.push(entry.member.path);
    }
    let names = repacker.names(&paths)?;

    let (mut entries, compression) = open(original)?;
    let mut builder = Builder::new(Frames::new(output, compression, repacker.threads, repacker.control));
    let mut left_out = HashSet::new();
    while let Some(entry) = entries.next_entry()? {
        let is_hard_link = entry.header.entry_type().is_hard_link();
        let lost_target = entry.link_target.as_deref().filter(|target| is_hard_link && left_out.contains(*target));
        match (repacker.contents(&entry.member, &names.decode(&entry.member.path))?, lost_target) {
            (Contents::LeftOut, _) if !entry.header.entry_type().is_pax_global_extensions() => {
                left_out.insert(entry.member.path);
            }
            (_, Some(target)) => {
                let link = lossless(&entry.member.path);
                let target = lossless(target);
                return Err(io::Error::other(format!("{link} is a hard link to {target}, which is left out")));
            }
            (Contents::Converted(text), _) => append(&mut builder, &entry, &names, text.limit(), text)?,
            _ => append(&mut builder, &entry, &names, entry.size, entry.sparse_map.chain(&mut entries))?,
        }
    }
    builder.into_inner()?.flush()
}

fn open(mut file: &File) -> io::Result<(Entries<'_>, Option<Compression>)> {
    let mut start = Vec::new();
    file.rewind()?;
    file.take(16).read_to_end(&mut start)?;
    file.rewind()?;
    let compression = Compression::of_content(&start);
    let mut stream = Stream::Plain(file);
    compression.map_or(Ok(()), |compression| stream.decompress(compression, Vec::new()))?;
    Ok((Reader::new(BufReader::with_capacity(64 << 10, stream)), compression))
}

/// Appends `entry` with new names and data. `Builder::append_data` would refuse or tidy some names, such as `../a`.
fn append(
    builder: &mut Builder<impl Write>,
    entry: &Entry,
    names: &Names,
    size: u64,
    data: impl Read,
) -> io::Result<()> {
    let mut header = entry.header.clone();
    let path = names.decode(&entry.member.path);
    let target = entry.link_target.as_deref().map(|target| match header.entry_type().is_hard_link() {
        true => names.decode(target),
        false => names.decode_target(target),
    });
    let is_rewritten = |key: &str| matches!(key, "path" | "linkpath" | "size");
    let kept = entry.pax_records.iter().filter(|(key, _)| !is_rewritten(key));
    let mut records: Vec<(&str, &[u8])> = kept.map(|(key, value)| (&**key, &**value)).collect();
    if *header.path_bytes() != *path {
        header.as_ustar_mut().into_iter().for_each(|ustar| ustar.prefix.fill(0));
        records.extend(set_name(&mut header.as_old_mut().name, &path).map(|path| ("path", path)));
    }
    if let Some(target) = &target {
        records.extend(set_name(&mut header.as_old_mut().linkname, target).map(|target| ("linkpath", target)));
    }
    header.set_size(size);
    header.set_cksum();
    builder.append_pax_extensions(records)?;
    builder.append(&header, data)
}

/// Returns `name` if it needs an extended header as well: it is too long, or only that says that it is UTF-8.
fn set_name<'a>(field: &mut [u8; NAME_FIELD], name: &'a [u8]) -> Option<&'a [u8]> {
    let len = name.len().min(NAME_FIELD);
    field.fill(0);
    field[..len].copy_from_slice(&name[..len]);
    (len < name.len() || (!name.is_ascii() && str::from_utf8(name).is_ok())).then_some(name)
}
