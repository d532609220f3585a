//! Calls between a host and a script, and what a script costs before its first call.

use std::any::Any;
use std::time::Instant;

use abreast::Limits;

use crate::table::Table;
use crate::timing::{Contender, compare, contender};
use crate::{Result, engine, luau};

const CALLS: i64 = 200_000;

const ABREAST: &str = "int step(int a, int b) { return a + b; }
    int many(int n) { int sum = 0; for (int i = 0; i < n; i++) { sum = host(sum, 1); } return sum; }";
const LUAU: &str = "function step(a, b) return a + b end
    function many(n) local sum, host = 0, host for i = 1, n do sum = host(sum, 1) end return sum end";
const RHAI: &str = "fn step(a, b) { a + b }
    fn many(n) { let sum = 0; for i in 0..n { sum = host(sum, 1); } sum }";

fn host(a: i64, b: i64) -> i64 {
    std::hint::black_box(a + b)
}

fn abreast_engine() -> abreast::Engine {
    let mut engine = engine(1);
    engine.function("host", host);
    engine
}

fn luau_script(is_native: bool) -> Result<mlua::Lua> {
    let lua = luau(is_native);
    lua.globals().set("host", lua.create_function(|_, (a, b)| Ok(host(a, b)))?)?;
    lua.load(LUAU).exec()?;
    Ok(lua)
}

fn rhai_engine() -> rhai::Engine {
    let mut engine = rhai::Engine::new();
    engine.register_fn("host", host);
    engine
}

fn counted(sum: i64) -> Result {
    if sum == CALLS { Ok(()) } else { Err(format!("the sum is {sum}").into()) }
}

fn stepping<'c>(name: &'static str, mut step: impl FnMut(i64) -> Result<i64> + 'c) -> Contender<'c> {
    contender(name, move || counted((0..CALLS).try_fold(0, |sum, _| step(sum))?))
}

pub fn calls() -> Result {
    let mut script = crate::start(&abreast_engine(), ABREAST)?;
    let (step, many) = (script.function::<(i64, i64), i64>("step")?, script.function::<i64, i64>("many")?);
    let luas = [("luau", luau_script(false)?), ("luau, native", luau_script(true)?)];
    let rhai = rhai_engine();
    let ast = rhai.compile(RHAI)?;
    let scale = 1e9 / CALLS as f64;

    let mut contenders = vec![contender("abreast", || counted(many.call(&mut script, CALLS)?))];
    for (name, lua) in &luas {
        let many: mlua::Function = lua.globals().get("many")?;
        contenders.push(contender(name, move || counted(many.call(CALLS)?)));
    }
    contenders.push(contender("rhai", || counted(rhai.call_fn(&mut rhai::Scope::new(), &ast, "many", (CALLS,))?)));
    compare("script to host", "ns", scale, 15, contenders)?;

    let mut contenders = vec![stepping("abreast", |sum| Ok(step.call(&mut script, (sum, 1))?))];
    for (name, lua) in &luas {
        let step: mlua::Function = lua.globals().get("step")?;
        contenders.push(stepping(name, move |sum| Ok(step.call((sum, 1))?)));
    }
    contenders.push(stepping("rhai", |sum| Ok(rhai.call_fn(&mut rhai::Scope::new(), &ast, "step", (sum, 1i64))?)));
    compare("host to script", "ns", scale, 15, contenders)
}

struct World {
    step: i64,
}

/// Luau's function borrows the world for the call through a scope.
pub fn world() -> Result {
    let mut engine = engine(1);
    engine.world::<World>().function("host", |world: &mut World, a: i64, b: i64| host(a, b * world.step));
    let mut script = crate::start(&engine, ABREAST)?;
    let many = script.function::<i64, i64>("many")?;
    let mut world = World { step: 1 };
    let mut contenders = vec![contender("abreast", || counted(many.call(&mut script.lend(&mut world), CALLS)?))];
    for (name, is_native) in [("luau", false), ("luau, native", true)] {
        let (lua, mut world) = (luau_script(is_native)?, World { step: 1 });
        let many: mlua::Function = lua.globals().get("many")?;
        contenders.push(contender(name, move || {
            let world = &mut world;
            counted(lua.scope(|scope| {
                lua.globals()
                    .set("host", scope.create_function_mut(|_, (a, b): (i64, i64)| Ok(host(a, b * world.step)))?)?;
                many.call(CALLS)
            })?)
        }));
    }
    compare("script to host, with the world", "ns", 1e9 / CALLS as f64, 15, contenders)
}

/// The mean time and resident memory of many that live at once, each of which has been called.
pub fn start() -> Result {
    const COUNT: usize = 500;
    let (engine, rhai) = (abreast_engine(), rhai_engine());
    let program = engine.compile("bench.ab", ABREAST)?;
    let started = |program: &abreast::Program| -> Result<Box<dyn Any>> {
        let mut script = program.start(Limits::new())?;
        script.function::<i64, i64>("many")?.call(&mut script, 1)?;
        Ok(Box::new(script))
    };
    let rhai_script = |rhai: &rhai::Engine| -> Result<Box<dyn Any>> {
        let (ast, mut scope) = (rhai.compile(RHAI)?, rhai::Scope::new());
        rhai.call_fn::<i64>(&mut scope, &ast, "many", (1i64,))?;
        Ok(Box::new((ast, scope)))
    };
    type Maker<'m> = (&'m str, &'m dyn Fn() -> Result<Box<dyn Any>>);
    let makers: [Maker<'_>; 6] = [
        ("abreast, new engine", &|| started(&abreast_engine().compile("bench.ab", ABREAST)?)),
        ("abreast, new program", &|| started(&engine.compile("bench.ab", ABREAST)?)),
        ("abreast, new script", &|| started(&program)),
        ("luau, new state", &|| {
            let lua = luau_script(false)?;
            lua.globals().get::<mlua::Function>("many")?.call::<i64>(1)?;
            Ok(Box::new(lua))
        }),
        ("rhai, new engine", &|| {
            let rhai = rhai_engine();
            Ok(Box::new((rhai_script(&rhai)?, rhai)))
        }),
        ("rhai, new program", &|| rhai_script(&rhai)),
    ];
    let resident = || memory_stats::memory_stats().map_or(f64::NAN, |stats| stats.physical_mem as f64);
    let (table, mut kept) = (Table::start("start-up", &["µs".to_owned(), "KiB".to_owned()]), Vec::new());
    for (name, make) in makers {
        let (before, start) = (resident(), Instant::now());
        kept.push((0..COUNT).map(|_| make()).collect::<Result<Vec<_>>>()?);
        let totals = [start.elapsed().as_secs_f64() * 1e6, (resident() - before) / 1024.0];
        table.row(name, &totals.map(|total| format!("{:.1}", total / COUNT as f64)));
    }
    Ok(())
}
