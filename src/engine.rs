//! What scripts may use of their host, and how they run.

use std::any::Any;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use abreast_compiler::interface::{Interface, Library};
use abreast_compiler::{Findings, Options};
use abreast_vm::host::debug::Observer;
use abreast_vm::host::{Bindings, Number};
use abreast_vm::{DefaultFloats, Settings, Watcher};

use crate::load::NoImports;
use crate::{AsObject, AsStruct, Class, Description, Files, IntoFunction, LoadError, Loaded, Loader};
use crate::{Entry, FileId, Plain, Pool, Profiler, Program, ScriptType, Span, Tier, Vectors};

/// Compiles scripts against the library and the host's bindings. A program keeps the engine as it was at the time.
#[derive(Clone)]
pub struct Engine {
    bindings: Bindings,

    pub(crate) loader: Arc<dyn Loader + Send + Sync>,
    /// Made when it is first needed, and shared with clones.
    pool: Arc<OnceLock<Arc<Pool>>>,
    tier: Tier,
    vectors: Vectors,
    options: Options,
    forces_lanes: bool,
    keeps_stats: bool,
    ends_on_error: bool,
    keeps_nan_bits: bool,
    watcher: Option<Watcher>,
    profiler: Option<Profiler>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

/// # Settings
impl Engine {
    /// An engine with the library, whose scripts reach no file, clock or entropy.
    pub fn new() -> Self {
        Self {
            bindings: abreast_stdlib::library(),

            loader: Arc::new(NoImports),
            pool: Arc::default(),
            tier: Tier::Auto,
            vectors: Vectors::default(),
            options: Options::default(),
            forces_lanes: false,
            keeps_stats: false,
            ends_on_error: false,
            keeps_nan_bits: false,
            watcher: None,
            profiler: None,
        }
    }

    /// Lets scripts use files, the clock and entropy, and import files. `arguments` are what `io::args()` gives.
    pub fn grant_io(&mut self, arguments: Vec<String>) -> &mut Self {
        abreast_stdlib::grant_io(&mut self.bindings, arguments);
        self.loader(Files)
    }

    /// Serves `import` statements, which otherwise fail.
    pub fn loader(&mut self, loader: impl Loader + Send + Sync + 'static) -> &mut Self {
        self.loader = Arc::new(loader);
        self
    }

    /// The threads for parallel loops. By default an engine has its own, and leaves one core to the host.
    pub fn pool(&mut self, pool: impl Into<Arc<Pool>>) -> &mut Self {
        self.pool = Arc::new(OnceLock::from(pool.into()));
        self
    }

    pub fn tier(&mut self, tier: Tier) -> &mut Self {
        self.tier = tier;
        self.options.vectorizes = matches!(tier, Tier::Lanes | Tier::Auto);
        self
    }

    /// Which vector instructions to use. By default they are the widest that the processor has.
    pub fn vectors(&mut self, vectors: Vectors) -> &mut Self {
        self.vectors = vectors;
        self
    }

    /// Has every loop that can run on lanes do so at once, to test them on short loops.
    #[doc(hidden)]
    pub fn force_lanes(&mut self) -> &mut Self {
        self.forces_lanes = true;
        self
    }

    /// Has scripts count their steps, so that [`Limits::steps`](crate::Limits::steps) can give each call a budget.
    pub fn count_steps(&mut self) -> &mut Self {
        self.options.counts_steps = true;
        self
    }

    /// Leaves the bits of NaNs as they are in lent slices, plain structs and the arrays that the host reads in place.
    /// That spares a pass over such data at each call, but those bits may then differ by tier and by processor.
    pub fn keep_nan_bits(&mut self) -> &mut Self {
        self.keeps_nan_bits = true;
        self
    }

    /// Has scripts measure their parallel loops and copies, for [`Script::stats`](crate::Script::stats).
    pub fn keep_stats(&mut self) -> &mut Self {
        self.keeps_stats = true;
        self
    }

    /// For a host that drops a script at its first uncaught error and calls [`flush`](crate::flush) at its end: `print`
    /// gathers its output, and a failed loop need not put back its writes unless the script could see them.
    pub fn run_once(&mut self) -> &mut Self {
        abreast_stdlib::buffer_output();
        self.ends_on_error = true;
        self
    }

    /// Compiles for [`Script::extend`](crate::Script::extend): a reference at the top level ends with its last use, and
    /// not with the program.
    pub fn interactive(&mut self) -> &mut Self {
        self.options.is_interactive = true;
        self
    }

    /// Compiles for a test runner: a failed `assert` of a comparison tells both of its values.
    pub fn for_tests(&mut self) -> &mut Self {
        self.options.is_for_tests = true;
        self
    }

    /// Compiles programs that tell the profiler where they spend their time.
    pub fn profiler(&mut self, profiler: &Profiler) -> &mut Self {
        self.profiler = Some(profiler.clone());
        self
    }

    /// Compiles programs that the debugger can stop and look into. They give the same results, but are not optimized,
    /// run on one thread, and have no timeout.
    #[cfg(feature = "debugger")]
    pub fn debugger(&mut self, debugger: &crate::Debugger) -> &mut Self {
        self.observer(debugger.observer())
    }

    /// The same, for any debugger.
    #[doc(hidden)]
    pub fn observer(&mut self, observer: Arc<dyn Observer>) -> &mut Self {
        self.watcher = Some(Watcher::new(observer));
        self
    }

    /// Turns the optimizer off, which gives a reference to test it against.
    #[doc(hidden)]
    pub fn skip_optimizer(&mut self) -> &mut Self {
        self.options.optimizes = false;
        self
    }

    /// For tests of the compiler: runs each parallel statement from its last element to its first, and ends the run if two
    /// elements touch one address that either writes. It is very slow.
    #[doc(hidden)]
    pub fn check_races(&mut self) -> &mut Self {
        self.options.checks_races = true;
        self
    }
}

/// # Bindings
impl Engine {
    /// Binds a closure that parallel bodies may call. Several may share a name, as overloads.
    ///
    /// A returned `Err` and a panic both become errors in the script.
    ///
    /// ```
    /// let mut engine = abreast::Engine::new();
    /// engine.function("text::parse", |text: &str| text.parse::<i64>());
    /// let mut script = engine.compile("a.ab", r#"int n = text::parse("42");"#)?.start(Default::default())?;
    /// assert_eq!(script.get::<i64>("n")?, 42);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn function<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.bindings.function(name, function);
        self
    }

    /// Binds a closure that runs only on the calling thread, in program order. No parallel body may call it.
    pub fn serial_function<Signature>(&mut self, name: &str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.bindings.serial_function(name, function);
        self
    }

    pub fn constant(&mut self, name: &str, value: impl Number) -> &mut Self {
        self.bindings.constant(name, value);
        self
    }

    /// Makes a `&W` or a `&mut W` among the parameters of later closures mean the world that the host
    /// [lends](crate::Script::lend). Scripts do not pass it, and a closure that takes `&mut W` is serial.
    ///
    /// ```
    /// struct World { gold: i64 }
    ///
    /// let mut engine = abreast::Engine::new();
    /// engine.world::<World>().function("earn", |world: &mut World, gold: i64| world.gold += gold);
    /// let mut script = engine.compile("a.ab", "void tick() { earn(5); }")?.start(Default::default())?;
    ///
    /// let mut world = World { gold: 0 };
    /// script.function::<(), ()>("tick")?.call(&mut script.lend(&mut world), ())?;
    /// assert_eq!(world.gold, 5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If the type has been declared as something else, or an earlier closure takes it.
    pub fn world<W: Any + Send + Sync>(&mut self) -> &mut Self {
        self.bindings.world::<W>();
        self
    }

    /// Declares a type that derives [`ScriptValue`](crate::ScriptValue) or [`Plain`](trait@Plain), with the types of
    /// its fields. Binding a closure does this for what the closure takes or gives by value.
    pub fn declare<T: ScriptType>(&mut self) -> &mut Self {
        T::declare_types(&mut self.bindings);
        self
    }

    /// Declares a plain struct, with those that it holds, and lets the host add members to it.
    ///
    /// # Panics
    /// If a field that is marked `described` has a type that has not been declared.
    pub fn class<T: Plain>(&mut self) -> Class<'_, T, AsStruct> {
        self.describe(&T::describe())
    }

    /// Declares a plain struct of another crate's. See [`field!`](crate::field).
    ///
    /// # Panics
    /// If a field is no number, bool or declared struct.
    pub fn describe<T>(&mut self, description: &Description<T>) -> Class<'_, T, AsStruct>
    where
        T: Copy + Default + Send + Sync + 'static,
    {
        self.bindings.describe(description)
    }

    /// Declares a type whose values stay the host's. Scripts hold them, share them and call their methods.
    pub fn object<T: Any + Send + Sync>(&mut self, name: &str) -> Class<'_, T, AsObject> {
        self.bindings.object(name)
    }

    /// For a host whose types are known only at run time, which is what the C API is.
    #[doc(hidden)]
    pub fn bindings(&mut self) -> &mut Bindings {
        &mut self.bindings
    }

    /// All that scripts can name without declaring it, for tools that work with the compiler itself.
    #[doc(hidden)]
    pub fn library(&self) -> &Library {
        self.bindings.library()
    }

    /// The host's bindings as JSON, for `abreast check --bindings` of the same version.
    pub fn export_bindings(&self) -> String {
        let added = self.bindings.interface().beyond(Self::new().grant_io(Vec::new()).bindings.interface());
        serde_json::to_string_pretty(&added).expect("an interface has no maps, so it is always JSON")
    }

    /// Declares what [`Self::export_bindings`] gave, so that scripts can be checked. Calling any of it raises.
    pub fn declare_bindings(&mut self, json: &str) -> Result<&mut Self, serde_json::Error> {
        let declared = serde_json::from_str::<Interface>(json.trim_start_matches('\u{feff}'))?;
        self.bindings.declare_only(declared).map_err(<serde_json::Error as serde::de::Error>::custom)?;
        Ok(self)
    }
}

/// # Compiling
impl Engine {
    /// Compiles a script that messages will call `name`.
    pub fn compile(&self, name: &str, text: &str) -> Result<Program, LoadError> {
        self.compile_loaded(named(name, text))
    }

    /// Compiles a file. Its imports go through the [loader](Self::loader).
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Program, LoadError> {
        self.compile_loaded(read(path.as_ref())?)
    }

    /// Gives the errors, warnings and refusals that compiling a script would, and is quicker because it makes no code.
    ///
    /// ```
    /// let findings = abreast::Engine::new().check("a.ab", "int n; parallel_for (int x : [1, 2]) { n += x; }")?;
    /// assert!(findings.diagnostics[0].message.contains("writes enclosing state 'n'"));
    /// # Ok::<(), abreast::LoadError>(())
    /// ```
    pub fn check(&self, name: &str, text: &str) -> Result<Findings, LoadError> {
        self.check_loaded(named(name, text))
    }

    /// The same as [`Self::check`], for a file.
    pub fn check_file(&self, path: impl AsRef<Path>) -> Result<Findings, LoadError> {
        self.check_loaded(read(path.as_ref())?)
    }

    /// For a console: how far the `text` that has been typed has come, after the `earlier` program.
    pub fn classify(&self, name: &str, earlier: &str, text: &str) -> Entry {
        let program = named(name, &format!("{earlier}\n{text}"));
        Entry::of(text, program, &*self.loader, self.library())
    }

    /// For a console: the names that could finish the last word of a script which is being typed, in alphabetical order.
    ///
    /// ```
    /// assert_eq!(abreast::Engine::new().complete("a.ab", "class Ship { int fuel; }\nprint(Ship().fu"), ["fuel"]);
    /// ```
    pub fn complete(&self, name: &str, text: &str) -> Vec<String> {
        let word = text.rsplit(|character: char| character != '_' && !character.is_alphanumeric()).next().unwrap_or("");
        // One more letter makes a name of no word, and of a keyword.
        let (main, after) = (named(name, &format!("{text}x;")), "x;".len() as u32);
        let indexed = abreast_compiler::index(main, &*self.loader, self.library(), |sources| {
            let end = (sources.files().first()?.text.len() as u32).checked_sub(after)?;
            Some(Span { file: FileId(0), start: end, end })
        });
        let names = indexed.index.completions.into_iter().map(|definition| definition.name);
        names.filter(|name| name.starts_with(word)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn check_loaded(&self, main: Loaded) -> Result<Findings, LoadError> {
        let _floats = DefaultFloats::enter();
        Ok(abreast_compiler::check(main, &*self.loader, self.library(), self.options)?)
    }

    fn compile_loaded(&self, main: Loaded) -> Result<Program, LoadError> {
        let pool = self.pool.get_or_init(|| {
            Arc::new(Pool::new(std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1))))
        });
        let Self { tier, vectors, forces_lanes, keeps_stats, ends_on_error, keeps_nan_bits, .. } = *self;
        let (pool, watcher, profiler) = (pool.clone(), self.watcher.clone(), self.profiler.clone());
        let settings = Settings {
            pool,
            tier,
            vectors,
            forces_lanes,
            keeps_stats,
            ends_on_error,
            keeps_nan_bits,
            watcher,
            profiler,
        };
        Ok(Program::compile(main, &*self.loader, &self.bindings, self.options, settings)?)
    }
}

fn named(name: &str, text: &str) -> Loaded {
    Loaded { name: name.to_owned(), identity: name.to_owned(), text: text.to_owned() }
}

fn read(path: &Path) -> Result<Loaded, LoadError> {
    Files::read(path).map_err(|cause| LoadError::Unreadable { path: path.display().to_string(), cause })
}
