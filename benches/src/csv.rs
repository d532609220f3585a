//! The `csv` report: a summary by key of a large CSV file, beside the same in mawk.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use crate::table::Table;
use crate::trial::{self, Trial};
use crate::{Result, programs};

const BYTES: usize = 200_000_000;

pub fn report(runs: usize) -> Result<()> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/orders_by_city");
    let orders = programs::generated_folder()?.join("orders.csv");
    write_orders(&orders)?;
    let (mut abreast, mut mawk) = (Command::new(programs::abreast()?), Command::new(programs::installed("mawk")?));
    abreast.arg(script.with_extension("ab")).arg(&orders);
    mawk.arg("-f").arg(script.with_extension("awk")).arg(&orders);

    let summary = String::from_utf8(mawk.output()?.stdout)?.trim().to_owned();
    let trial = |command| Trial { command, expected: Some(summary.clone()), times_itself: false };
    let times = trial::fastest(&mut [abreast, mawk].map(trial), runs)?;
    std::fs::remove_file(orders)?;

    let table = Table::start(&format!("{} MB of CSV", BYTES / 1_000_000), &["ms".into()]);
    table.row("abreast", &[format!("{:.0}", times[0])]);
    table.row("mawk", &[format!("{:.0}", times[1])]);
    table.row("abreast / mawk", &[format!("{:.2}", times[0] / times[1])]);
    Ok(())
}

fn write_orders(path: &Path) -> Result<()> {
    let mut state = 1u64;
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % limit
    };
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "id,date,city,product,quantity,price")?;
    let (mut id, mut written) = (0, 0);
    while written < BYTES {
        let [month, day, city, product, quantity, cents] = [12, 28, 1000, 5000, 20, 99_999].map(|most| 1 + below(most));
        let price = cents as f64 / 100.0;
        let line = format!("{id},2026-{month:02}-{day:02},city{city},product{product},{quantity},{price:.2}\n");
        file.write_all(line.as_bytes())?;
        written += line.len();
        id += 1;
    }
    Ok(file.flush()?)
}
