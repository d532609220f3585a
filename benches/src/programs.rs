//! Builds or finds the programs to time. Cargo is asked every time, so that a stale binary is never measured.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

pub const LUA: &str = "lua5.4";

const BENCHES: &str = env!("CARGO_MANIFEST_DIR");

/// The command, unless `ABREAST` names another build of it.
pub fn abreast() -> Result<PathBuf> {
    if let Some(named) = env::var_os("ABREAST") {
        return Ok(named.into());
    }
    let target = target_folder()?;
    let workspace = Path::new(BENCHES).join("..");
    build(cargo(&workspace, &target).args(["--package", "abreast", "--features", "cli", "--bin", "abreast"]))?;
    Ok(target.join("release/abreast"))
}

/// The folder that holds one program for each workload. They are tuned to this processor, as generated code is,
/// unless `PEER_CPU` names another.
pub fn rust_baselines() -> Result<PathBuf> {
    let cpu = env::var("PEER_CPU").unwrap_or_else(|_| "native".to_owned());
    peer("workloads", &format!("-C target-cpu={cpu}"))
}

pub fn luau() -> Result<PathBuf> {
    Ok(peer("peers/luau", "")?.join("luau-run"))
}

/// Finds a program on `PATH` now, so that the search is not a part of its time.
pub fn installed(name: &str) -> Result<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let found = env::split_paths(&folders).map(|folder| folder.join(&file)).find(|path| path.is_file());
    Ok(found.ok_or_else(|| format!("`{name}` is not installed"))?)
}

/// The place in the build folder for the benchmarks' own files.
pub fn generated_folder() -> Result<PathBuf> {
    let folder = target_folder()?.join("benches");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Writes a script into the build folder, and returns its path.
pub fn generated_script(name: &str, text: &str) -> Result<PathBuf> {
    let path = generated_folder()?.join(name).with_extension("ab");
    fs::write(&path, text)?;
    Ok(path)
}

fn peer(folder: &str, rustflags: &str) -> Result<PathBuf> {
    let package = Path::new(BENCHES).join(folder);
    let target = package.join("target");
    build(cargo(&package, &target).env("RUSTFLAGS", rustflags))?;
    Ok(target.join("release"))
}

/// The folder that this program was built in, wherever Cargo was told to put that.
fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).ok_or("this program is not in a build folder")?.to_owned())
}

fn cargo(package: &Path, target: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(package).args(["build", "--release", "--target-dir"]).arg(target);
    command
}

fn build(cargo: &mut Command) -> Result<()> {
    if cargo.status()?.success() { Ok(()) } else { Err("the build failed".into()) }
}
