//! Tests of the `hanpipe` binary, as people use it. They are one crate so that they link once.
#![cfg(all(unix, feature = "cli"))]

mod archives;
mod binaries;
mod chinese;
mod commands;
mod databases;
mod detection;
mod diff;
mod documents;
mod faults;
mod files;
mod layers;
mod limits;
mod manual;
mod mojibake;
mod plugins;
mod records;
mod reports;
mod sandbox;
mod unix;
