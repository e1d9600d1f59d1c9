//! An ETL job: reads a CSV file in any mix of encodings through a pipeline, and adds up its amounts by city.
//!
//! `cargo run --example etl -- examples/orders.csv`

use hanpipe::Pipeline;
use hanpipe::stages::{halfwidth::Halfwidth, simplify::Simplify};
use std::collections::BTreeMap;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: etl ORDERS.csv")?;
    let pipeline = Pipeline::builder().stage(Halfwidth::default()).stage(Simplify::default()).build()?;

    let mut rows = csv::Reader::from_reader(pipeline.open(path)?);
    let mut cleaned = csv::Writer::from_writer(std::io::stdout());
    let mut totals = BTreeMap::<String, u64>::new();
    cleaned.write_record(rows.headers()?)?;
    for row in rows.records() {
        let row = row?;
        let (_id, city, _item, amount): (u64, &str, &str, u64) = row.deserialize(None)?;
        *totals.entry(city.into()).or_default() += amount;
        cleaned.write_record(&row)?;
    }
    cleaned.flush()?;
    eprintln!("{totals:?}, {} damaged rows", rows.get_ref().report().damaged_records.count);
    Ok(())
}
