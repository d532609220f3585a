//! The ways to run a workload: Abreast's tiers and its peers, each with a number of threads.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use crate::workload::Workload;
use crate::{Result, programs};

#[derive(Clone, Copy)]
enum Engine {
    Abreast,
    Rust,
    Luau { options: &'static [&'static str] },
    Lua { program: &'static str, options: &'static [&'static str] },
}

pub struct Contender {
    /// The word that named it, such as `auto:2`.
    pub label: String,
    name: String,
    engine: Engine,
    threads: NonZero<usize>,
}

impl Contender {
    /// Reads `NAME` or `NAME:THREADS`. Returns `None` if there is no contender of that name.
    pub fn parse(word: &str) -> Result<Option<Self>> {
        let (name, threads) = word.split_once(':').map_or((word, None), |(name, threads)| (name, Some(threads)));
        let engine = match name {
            "interpreter" | "lanes" | "native" | "auto" => Engine::Abreast,
            "rust" => Engine::Rust,
            "luau" => Engine::Luau { options: &[] },
            "luau-native" => Engine::Luau { options: &["--native"] },
            "luajit" => Engine::Lua { program: "luajit", options: &[] },
            "luajit-off" => Engine::Lua { program: "luajit", options: &["-joff"] },
            "lua" => Engine::Lua { program: programs::LUA, options: &[] },
            _ => return Ok(None),
        };
        let threads = match threads {
            Some(text) => text.parse().map_err(|_| format!("in `{word}`, the threads must be a number above 0"))?,
            None => thread::available_parallelism()?,
        };
        Ok(Some(Self { label: word.to_owned(), name: name.to_owned(), engine, threads }))
    }

    pub fn is_peer(&self) -> bool {
        !matches!(self.engine, Engine::Abreast)
    }

    /// Whether it can run every one of these workloads. A twin in Lua is optional, and a table has no gaps.
    pub fn can_run(&self, workloads: &[Workload]) -> bool {
        match self.engine {
            Engine::Abreast | Engine::Rust => true,
            Engine::Luau { .. } | Engine::Lua { .. } => workloads.iter().all(Workload::has_lua_twin),
        }
    }

    /// Builds or finds what it runs, and returns the path to give to [`command`](Self::command).
    pub fn prepare(&self) -> Result<PathBuf> {
        match self.engine {
            Engine::Abreast => programs::abreast(),
            Engine::Rust => programs::rust_baselines(),
            Engine::Luau { .. } => programs::luau(),
            Engine::Lua { program, .. } => programs::installed(program),
        }
    }

    pub fn command(&self, prepared: &Path, workload: &Workload) -> Command {
        let threads = self.threads.to_string();
        let mut command = match self.engine {
            Engine::Rust => Command::new(prepared.join(&workload.name)),
            _ => Command::new(prepared),
        };
        match self.engine {
            Engine::Abreast => {
                command.args(["run", "--tier", &self.name, "--threads", &threads]).arg(workload.source("ab"))
            }
            Engine::Rust => command.env("RAYON_NUM_THREADS", threads),
            Engine::Luau { options } | Engine::Lua { options, .. } => command.args(options).arg(workload.source("lua")),
        };
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lua_needs_a_lua_twin() {
        let workload = |group: &str, name: &str| Workload { group: group.to_owned(), name: name.to_owned() };
        let with_twin = [workload("serial", "fib")];
        let mixed = [workload("serial", "fib"), workload("kernels", "pagerank")];
        for (word, needs_twin) in [("auto", false), ("rust", false), ("luau", true), ("luajit", true)] {
            let contender = Contender::parse(word).unwrap().unwrap();
            assert!(contender.can_run(&with_twin), "{word}");
            assert_eq!(contender.can_run(&mixed), !needs_twin, "{word}");
        }
    }
}
