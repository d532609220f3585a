//! Modules across reloads, the errors of broken text, and the index that editors use.

use abreast::{Code, Engine, LoadError, Loaded, Loader, Pool, Script, Span};
use abreast_compiler::Indexed;

struct Texts(Vec<(&'static str, &'static str)>);

impl Loader for Texts {
    fn load(&self, _: &str, path: &str) -> Result<Loaded, String> {
        let (name, text) = self.0.iter().find(|(name, _)| *name == path).ok_or("no such file")?;
        Ok(Loaded { name: name.to_string(), identity: name.to_string(), text: text.to_string() })
    }
}

fn call(script: &mut Script, name: &str) -> i64 {
    script.function::<(), i64>(name).unwrap().call(script, ()).unwrap()
}

#[test]
fn modules_with_the_same_names_survive_snapshots_and_reloads() {
    let mut engine = Engine::new();
    let counter = "class Item { int n; } Item item; auto step = () => ++item.n; int next() { return step(); }";
    engine.loader(Texts(vec![("a", counter), ("b", counter)]));
    let program = engine.compile("main", r#"import "a" as a; import "b" as b; a::item.n = 10;"#).unwrap();
    let mut script = program.start(Default::default()).unwrap();
    let snapshot = script.snapshot().unwrap();
    assert_eq!(call(&mut script, "a::next"), 11);
    script.restore(&snapshot).unwrap();
    let swapped = engine.compile("main", r#"import "b" as b; import "a" as a;"#).unwrap();
    assert_eq!(script.reload(&swapped).unwrap(), []);
    assert_eq!(["a::next", "b::next"].map(|name| call(&mut script, name)), [11, 1]);
}

/// The code and the line of each error.
fn errors(text: &str) -> Vec<(Code, u32)> {
    match Engine::new().check("main", text) {
        Err(LoadError::Rejected { diagnostics, sources }) => {
            diagnostics.iter().map(|found| (found.code, sources.position(found.span).line)).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn a_module_keeps_its_state_under_another_name() {
    let counter = "enum Kind { plain, odd } class Item { int n; Kind kind; static int made; } class Box<T> { T value; }
        namespace inner { Box<Item> box; } var held = Item(100, Kind::odd);
        coroutine int count() { for (int i = 0; ; i += 1000) { yield i; } } auto counting = count();
        function<int(int)> twice = x => 2 * x;
        int next() { counting.next(); return twice(++inner::box.value.n) + Item::made++ + held.n + counting.value(); }";
    let mut engine = Engine::new();
    engine.loader(Texts(vec![("a", counter), ("b", counter), ("outer", r#"import "a" as deep; "#)]));
    let compile = |text: &str| engine.compile("main", text).unwrap();
    let mut script = compile(r#"import "a" as a;"#).start(Default::default()).unwrap();
    let steps = [
        (r#"import "a" as a;"#, "a::next"),
        (r#"import "a" as renamed;"#, "renamed::next"),
        (r#"import "a";"#, "next"),
        (r#"import "outer" as outer;"#, "outer::deep::next"),
        (r#"import "b" as a; import "a" as b;"#, "b::next"),
        (r#"import "a" as a; import "b" as b;"#, "a::next"),
    ];
    for (round, (text, next)) in (0..).zip(steps) {
        let (program, save) = (compile(text), script.save().unwrap());
        let mut loaded = program.instantiate(Default::default());
        assert_eq!(loaded.load(&save).unwrap(), [], "{text}");
        assert_eq!(script.reload(&program).unwrap(), [], "{text}");
        assert_eq!([call(&mut script, next), call(&mut loaded, next)], [102 + 1003 * round; 2], "{text}");
    }

    // The module that takes over a name does not get the state of the one that had it.
    let losses = script.reload(&compile(r#"import "b" as a;"#)).unwrap();
    assert!(losses.iter().any(|loss| loss.to_string() == "global '(old)::a::held' is gone"), "{losses:?}");
    assert_eq!(call(&mut script, "a::next"), 102);
}

#[test]
fn checking_goes_on_after_a_syntax_error_without_echoing_it() {
    let text = "int total = 1 +;
        int f() { return 1 +; }
        class P { int x; P(int a : x(a) { } }
        print(total, f(), P(1, 2).x);
        string s = 3;
        if (total +) { print(totl); }";
    let syntax = |line| (Code::UnexpectedToken, line);
    let mut found = errors(text);
    found.retain(|&(code, _)| code != Code::UnclosedBracket);
    assert_eq!(found, [syntax(1), syntax(2), syntax(3), (Code::TypeMismatch, 5), syntax(6), (Code::UnknownName, 6)]);
}

#[test]
fn an_overload_that_is_not_chosen_leaves_no_trace() {
    let overloads = "void f<T>(T x, map<T, int> m) { } void f<T>(T x, int n) { }";
    assert_eq!(errors(&format!("{overloads} f(1.5, 2);")), []);
    assert_eq!(errors(&format!("{overloads} f(1.5, {{}});")), [(Code::InvalidKey, 1)]);
}

#[test]
fn a_large_set_of_overloads_chooses_as_a_small_one_does() {
    let many: String = (0..40).map(|n| format!("class C{n} {{ }} int f(C{n} c, float x) {{ return {n}; }}")).collect();
    let text = format!(
        "{many} class D : C7 {{ }} class Raw {{ }} class Made {{ Made(Raw raw) {{ }} }}
        int f(Made m, float x) {{ return 50; }} int f(var v, bool x) {{ return 60; }} int f<T>(T t, string x) {{ return 70; }}
        array<int> chosen = [f(C3(), 1.0), f(C4(), 1), f(D(), 1), f(Raw(), 1), f(C5(), true), f(C6(), \"\")];"
    );
    let mut script = Engine::new().compile("main", &text).unwrap().start(Default::default()).unwrap();
    assert_eq!(script.get::<Vec<i64>>("chosen").unwrap(), [3, 4, 7, 50, 60, 70]);
}

/// The index of a text in which `@` marks the cursor, and the cursor.
fn index(marked: &str) -> (Indexed, Span) {
    let at = marked.find('@').unwrap() as u32;
    let cursor = Span { start: at, end: at, ..Span::default() };
    let main = Loaded { name: "main".into(), identity: "main".into(), text: marked.replace('@', "") };
    (abreast_compiler::index(main, &Texts(Vec::new()), Engine::new().library(), |_| None), cursor)
}

#[test]
fn each_name_leads_to_its_definition_and_its_uses() {
    let cases = [
        ("void unused<T>(T x) { float sum = 0; print(s@um, x); }", "float sum", 2),
        ("int f(int a) { return 1; } int f(string s) { return 2; } f(1); @f(\"\");", "int f(string s)", 2),
        ("class A { int n; A() : n(1) { n++; } } print(A().@n);", "int A::n", 4),
        ("class A { A() { } ~A() { } } class B : @A { B() : A() { } }", "class A", 5),
        ("class A { void f() { } } class B : A { void f() override { } } B().@f();", "void B::f()", 3),
        ("namespace n { enum E { a = 2 } } using n::E; print(E::@a);", "a = 2", 2),
        ("void f() { const int k = 1; auto g = [k](x) { return x + @k; }; }", "const int k", 3),
        ("int broken = ; print([1].@sum());", "auto array::sum<T>()", 1),
    ];
    for (text, signature, uses) in cases {
        let (Indexed { index, .. }, cursor) = index(text);
        let found = index.at(cursor).first().unwrap_or_else(|| panic!("nothing in {text}")).definition;
        assert_eq!((&*index.definitions[found].signature, index.references(found).len()), (signature, uses), "{text}");
    }
}

#[test]
fn a_body_whose_locals_each_use_the_last_one_twice_loads() {
    let chain = |link: fn(usize, usize) -> String| (1..=60).map(|next| link(next - 1, next)).collect::<String>();
    for (body, is_admitted) in [
        (format!("int h0 = n; {} out[i] = h60;", chain(|a, b| format!("int h{b} = h{a} ^ h{a} << 13;"))), true),
        (format!("int h0 = n; {} out[i] = h60;", chain(|a, b| format!("int h{b} = h{a} > 0 ? h{a} : 1;"))), true),
        (
            format!("float f0 = n; {} out[i] = f60 > 1 ? 1 : 0;", chain(|a, b| format!("float f{b} = f{a} * f{a};"))),
            true,
        ),
        (format!("int k0 = i; {} out[k60] = 1;", chain(|a, b| format!("int k{b} = k{a} / 2 + k{a} % 3;"))), false),
        (
            format!(
                "int j0 = 0; {} out[i * 99 + j60] = 1; {}",
                chain(|a, b| format!("for (int j{b} = j{a}; j{b} < j{a} + 2; j{b}++) {{")),
                "}".repeat(60)
            ),
            true,
        ),
    ] {
        let text = format!("array<int> out(999); int n = 1; parallel_for (int i = 0; i < 2; i++) {{ {body} }}");
        let found = crate::engine().check("chain.ab", &text).unwrap().diagnostics;
        assert_eq!(found.iter().all(|found| !found.message.starts_with("parallel_for")), is_admitted, "{found:?}");
    }
}

#[test]
fn methods_of_a_var_that_give_new_types_make_few_functions() {
    let text = "var words = [`a`]; var open = {};
        for (auto [key, value] : open) { print(words.chunks(1), words.enumerate(), open.to_array(), open.front()); }";
    let listing = crate::engine().compile("loose.ab", text).unwrap().dump_ir();
    let functions = listing.lines().filter(|line| line.starts_with("function")).count();
    assert!(functions < 2000, "{functions}");
}

#[test]
fn a_large_program_compiles_to_the_same_code_on_any_pool() {
    let section = |at: usize| {
        let earlier = at / 2;
        format!(
            "int f{at}(int n) {{ int sum = n > 0 ? f{earlier}(n - 1) : 0;
                for (int i = 0; i < n; i++) {{ sum += cast<int>(i * 0.1 * {at}); }} return sum; }}
            print(f{at}(3));"
        )
    };
    let text: String = (0..600).map(section).collect();
    let pools = [Pool::new(1), Pool::new(3), Pool::with_stress(4, 1)];
    let [alone, others @ ..] =
        pools.map(|pool| Engine::new().pool(pool).compile("test.ab", &text).unwrap().disassemble());
    assert!(others.iter().all(|code| *code == alone));
}
