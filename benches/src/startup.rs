//! The `startup` report: a process that prints one number, beside the same in Lua.

use std::process::Command;

use crate::table::Table;
use crate::trial::{self, Trial};
use crate::{Result, programs};

pub fn report(runs: usize) -> Result<()> {
    let mut abreast = Command::new(programs::abreast()?);
    abreast.arg("run").arg(programs::generated_script("startup", "print(1);\n")?);
    let mut commands = vec![abreast];
    match programs::installed(programs::LUA) {
        Ok(path) => {
            let mut lua = Command::new(path);
            lua.args(["-e", "print(1)"]);
            commands.push(lua);
        }
        Err(error) => println!("Skipped lua: {error}."),
    }
    let trials = commands.into_iter().map(|command| Trial { command, expected: Some("1".into()), times_itself: false });
    let times = trial::fastest(&mut trials.collect::<Vec<_>>(), runs)?;

    let table = Table::start("startup", &["ms".into()]);
    for (name, time) in ["abreast", "lua"].into_iter().zip(&times) {
        table.row(name, &[format!("{time:.2}")]);
    }
    if let [abreast, lua] = times[..] {
        table.row("abreast / lua", &[format!("{:.2}", abreast / lua)]);
    }
    Ok(())
}
