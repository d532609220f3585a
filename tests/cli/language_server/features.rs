//! Each thing that the server does for an editor.

use serde_json::{Value, json};

use super::client::{Editor, marked, shown};

const SHAPES: &str = "// A thing with an area.
class Shape {
    float width = 1.0;
    // How much it covers.
    float area(float scale = 1.0) const { return width * scale; }
private:
    int secret;
}
class Square : Shape { int side; }
enum Color { red, green }
";

fn texts(items: &Value, key: &str) -> Vec<String> {
    items.as_array().into_iter().flatten().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

/// Each as the name of its file and its range.
fn places(locations: &Value) -> Vec<String> {
    let place = |location: &Value| {
        format!("{} {}", location["uri"].as_str().unwrap().rsplit('/').next().unwrap(), shown(&location["range"]))
    };
    locations.as_array().unwrap().iter().map(place).collect()
}

fn edited_places(renamed: &Value) -> Vec<String> {
    let edits = renamed["changes"].as_object().unwrap().iter().flat_map(|(uri, edits)| {
        edits.as_array().unwrap().iter().map(move |edit| json!({ "uri": uri, "range": edit["range"] }))
    });
    places(&edits.collect())
}

#[test]
fn diagnostics_follow_edits_at_the_right_columns() {
    let mut editor = Editor::start(&[]);
    editor.open("größe 1.ab", "int a = ;\r\nprint(\"é😀\", größe);\r\n");
    let found = editor.diagnostics();
    let summary: Vec<_> = found.iter().map(|one| format!("{} {}", shown(&one["range"]), one["code"])).collect();
    assert_eq!(summary, ["0:8-9 \"unexpected-token\"", "1:13-18 \"unknown-name\""]);

    let at = |line: u32, character: u32| json!({ "line": line, "character": character });
    editor.change("größe 1.ab", json!({ "range": { "start": at(0, 8), "end": at(0, 8) }, "text": "1;\r\nint b = 2" }));
    editor.change("größe 1.ab", json!({ "range": { "start": at(2, 13), "end": at(2, 18) }, "text": "b" }));
    assert_eq!(editor.diagnostics(), [""; 0]);
}

#[test]
fn a_refused_loop_comes_with_its_chain_of_calls() {
    let mut editor = Editor::start(&[]);
    editor.open(
        "main.ab",
        "int n;\nvoid bump() { n++; }\nvoid step() { bump(); }\nparallel_for (int x : [1, 2]) { step(); }",
    );
    let found = editor.diagnostics();
    assert_eq!(found[0]["code"], "refused-loop");
    let related = found[0]["relatedInformation"].as_array().unwrap().iter().map(|note| &note["location"]["range"]);
    let lines: std::collections::BTreeSet<_> =
        related.chain([&found[0]["range"]]).map(|range| range["start"]["line"].as_u64().unwrap()).collect();
    assert_eq!(Vec::from_iter(lines), [1, 2, 3]);
}

#[test]
fn an_imported_file_is_checked_as_part_of_its_program() {
    let mut editor =
        Editor::start(&[("main.ab", "int rate = 2;\nimport \"part.ab\";\nprint(twice());"), ("part.ab", "")]);
    editor.open("part.ab", "int twice() { return rate * 2; }");
    assert_eq!(editor.diagnostics(), [""; 0]);
    editor.change("part.ab", json!({ "text": "int thrice() { return rate * 3; }" }));
    let is_mains = |message: &Value| message["params"]["uri"].as_str().is_some_and(|uri| uri.ends_with("main.ab"));
    assert_eq!(shown(&editor.wait_for(is_mains)["params"]["diagnostics"][0]["range"]), "2:6-11");
    editor.change("part.ab", json!({ "text": "int twice() { return 0; }" }));
    assert_eq!(editor.wait_for(is_mains)["params"]["diagnostics"], json!([]));
}

#[test]
fn hover_shows_signatures_types_and_comments() {
    let mut editor = Editor::start(&[]);
    let cases = [
        ("print(\"😀\", Square().ar@ea());", "float Shape::area(float scale = 1.0) const\n```\nHow much it covers."),
        ("Sha@pe s;", "class Shape\n```\nA thing with an area."),
        ("void f() { auto xs = [Color::red]; print(x@s); }", "array<Color> xs"),
        ("class Box<T> { T item; } print(Box<int>().it@em);", "T Box::item\n```\n\n\nHere it is `int`."),
        ("void unused<T>(T x) { Shape s; print(s.wid@th, x); }", "float Shape::width"),
        ("print(math::sq@rt(2.0)", "float math::sqrt(float x)\n```\nThe square root"),
        ("print(\"ab\".sub@str(1, 1));", "string::substr(int from, int count)\n```\nThe `count` bytes"),
        ("array<int> xs; xs.pu@sh(1);", "Adds a value at the end."),
        ("array<int> xs; xs.so@rt();", "Sorts the elements"),
        ("print(math::T@AU);", "A full turn"),
        ("// It is rare.\n[[cold]]\nvoid f() { }\n@f();", "It is rare."),
    ];
    for (code, wanted) in cases {
        let hover = editor.ask_at("hover", &format!("{SHAPES}{code}").replace('\n', "\r\n"), json!({}));
        assert!(hover["contents"]["value"].as_str().is_some_and(|text| text.contains(wanted)), "{code}: {hover}");
    }
}

#[test]
fn completion_works_in_half_typed_statements() {
    let mut editor = Editor::start(&[("tax.ab", "int rate; int total() { return 1; }")]);
    let mut labels = |code: &str| texts(&editor.ask_at("completion", &format!("{SHAPES}{code}"), json!({})), "label");
    for code in [
        "Square s; s.@",
        "void f(Square s) {\n    s.@\n    print(1);\n}",
        "void f(Square s) {\n    if (s.wi@\n}",
        "void f(array<Square> all) {\n    for (int i = 0; i < all[0].@\n}",
        "void f(Square s) { print(`${s.@}`); }",
        "void unused<T>(T x) { auto h = new Square(); print(x, h.@); }",
        "array<Square> all; all.map(s => s.@);",
    ] {
        assert_eq!(labels(code), ["area", "side", "width"], "{code}");
    }
    assert_eq!(labels("auto c = Color::@"), ["green", "red"]);
    assert_eq!(labels("import \"tax.ab\" as tax;\nprint(tax::@"), ["rate", "total"]);
    let methods = labels("[1].@");
    assert!(["push", "sort", "size"].iter().all(|name| methods.contains(&name.to_string())), "{methods:?}");

    let names = labels("void f(int first) { { int gone; } auto g = [](int inner) { return @; }; int later; }");
    assert_eq!(names[..2], ["inner", "first"]);
    let has = |name: &str| names.iter().any(|known| known == name);
    assert!(
        has("Shape") && has("print") && has("math") && has("while") && !has("gone") && !has("later") && !has("builtin")
    );
    assert!(labels("class C {\n    Squ@\n}").contains(&"Square".to_owned()));
    assert_eq!(labels("// Squ@"), [""; 0]);
}

#[test]
fn signature_help_lists_the_overloads_and_counts_the_arguments() {
    let mut editor = Editor::start(&[]);
    let cases = [
        ("void f(int a) { } void f(int a, string b) { }\nf([1, 2][0], @", "void f(int a, string b)", 1),
        ("Square s; print(s.area(1.0 + @));", "float Shape::area(float scale = 1.0) const", 0),
        ("class P { int x; int y; } auto p = P(1, @", "P(int x, int y)", 1),
        ("array<int> xs; xs.insert(\"a,b\".size(), @", "void array<int>::insert(int index, int value)", 1),
        ("auto n = cast<int>(@", "cast<T>(x)", 0),
    ];
    for (code, label, argument) in cases {
        let help = editor.ask_at("signatureHelp", &format!("{SHAPES}{code}"), json!({}));
        let active = &help["signatures"][help["activeSignature"].as_u64().unwrap_or(0) as usize];
        assert_eq!((&active["label"], &help["activeParameter"]), (&json!(label), &json!(argument)), "{code}");
    }
}

#[test]
fn definitions_lead_into_other_files_and_the_library() {
    let mut editor = Editor::start(&[("shapes.ab", SHAPES)]);
    let found = editor.ask_at("definition", "import \"shapes.ab\" as s;\nprint(s::Square().a@rea());", json!({}));
    assert_eq!(places(&found), ["shapes.ab 4:10-14"]);
    let found = editor.ask_at("definition", "deq@ue<int> d;", json!({}));
    let path = found[0]["uri"].as_str().unwrap().split_once("/.cache/").unwrap().1;
    let text = std::fs::read_to_string(editor.folder.path().join(".cache").join(path)).unwrap();
    let line = text.lines().nth(found[0]["range"]["start"]["line"].as_u64().unwrap() as usize);
    assert!(line.unwrap().starts_with("class deque<T>"));
}

#[test]
fn references_and_renaming_reach_every_program_that_imports_a_file() {
    let other =
        "import \"shapes.ab\";\r\nclass Disc : Shape { float area(float scale) const override { return 3.0; } }";
    let mut editor = Editor::start(&[("shapes.ab", SHAPES), ("other.ab", other), ("apart.ab", "float area;")]);
    let main = "import \"shapes.ab\" as s;\nfloat area = 0.0;\nprint(\"é😀\", s::Shape().ar@ea(), area);";
    let mut found = places(&editor.ask_at("references", main, json!({ "context": { "includeDeclaration": true } })));
    assert_eq!(found, ["main.ab 2:24-28", "other.ab 1:27-31", "shapes.ab 4:10-14"]);

    let renamed = editor.ask_at("rename", main, json!({ "newName": "surface" }));
    assert_eq!(edited_places(&renamed), found);

    found.pop();
    assert_eq!(
        places(&editor.ask_at("references", main, json!({ "context": { "includeDeclaration": false } }))),
        found
    );
}

#[test]
fn a_rename_sees_the_disk_as_it_is_now_but_not_the_folders_of_other_tools() {
    let user = "import \"fuel.ab\";\nprint(fuel);";
    let files = [("abreast.json", "{}"), ("fuel.ab", "int fuel;"), ("old.ab", user), ("target/copy.ab", user)];
    let mut editor = Editor::start(&files);
    let (main, position) = marked("import \"fuel.ab\";\nfu@el++;");
    editor.open("main.ab", &main);
    editor.ask("references", "main.ab", &position, json!({ "context": { "includeDeclaration": true } }));

    // The editor says nothing of these.
    std::fs::write(editor.folder.path().join("old.ab"), format!("\n\n{user}")).unwrap();
    std::fs::write(editor.folder.path().join("new.ab"), user).unwrap();
    let renamed = editor.ask("rename", "main.ab", &position, json!({ "newName": "energy" }));
    assert_eq!(edited_places(&renamed), ["fuel.ab 0:4-8", "main.ab 1:0-4", "new.ab 1:6-10", "old.ab 3:6-10"]);
}

#[test]
fn a_rename_that_would_change_a_meaning_is_refused() {
    let mut editor = Editor::start(&[]);
    let cases = [
        ("int total; void f(int @n) { print(n, total); }", "total", "already means something else"),
        ("int @n; print(range(n));", "range", "already means something else"),
        ("int @n; print(n +);", "m", "a syntax error"),
        ("void @a() {} void b() {}", "b", "would break"),
        ("class P { string to_@string() const { return \"p\"; } }", "show", "the language gives"),
        ("int @n;", "while", "cannot be a name"),
        ("print(ran@ge(2));", "upto", "the library's"),
        ("class A { Se@lf copy() { return *this; } }", "B", "the language gives"),
    ];
    for (text, name, why) in cases {
        let answer = editor.ask_at("rename", text, json!({ "newName": name }));
        assert!(answer["message"].as_str().is_some_and(|message| message.contains(why)), "{text}: {answer}");
    }
}

#[test]
fn symbols_outline_a_broken_file_and_search_the_project() {
    let mut editor = Editor::start(&[("shapes.ab", SHAPES)]);
    let outline = editor.ask_at("documentSymbol", &format!("@void f() {{\n    if (x) {{\n\n{SHAPES}"), json!({}));
    assert_eq!(texts(&outline, "name"), ["f", "Shape", "Square", "Color"]);
    assert_eq!(texts(&outline[1]["children"], "name"), ["width", "area", "secret"]);
    assert_eq!(texts(&editor.request("workspace/symbol", json!({ "query": "sqr" })), "name"), ["Square", "Square"]);
}

#[test]
fn formatting_keeps_line_ends_and_leaves_a_broken_file_alone() {
    let mut editor = Editor::start(&[]);
    let options = json!({ "options": { "tabSize": 8, "insertSpaces": false } });
    let edits = editor.ask_at("formatting", "@int  a=1;\r\nint b ;\r\n", options.clone());
    assert_eq!(edits[0]["newText"], "int a = 1;\r\nint b;\r\n");
    assert_eq!(editor.ask_at("formatting", "@int  a=;", options), Value::Null);
}

#[test]
fn each_loop_has_a_hint_on_how_it_will_run() {
    let mut editor = Editor::start(&[]);
    let (text, end) =
        marked("array<float> xs(1000);\nparallel_for (auto& x : xs) { x *= 2.0; }\nfor (float x : xs) { print(x); }@");
    editor.open("main.ab", &text);
    let hints = editor.ask(
        "inlayHint",
        "main.ab",
        &end,
        json!({ "range": { "start": { "line": 0, "character": 0 }, "end": end } }),
    );
    let [parallel, serial] = &texts(&hints, "label")[..] else { panic!("{hints}") };
    assert!(parallel.starts_with("on all cores; lanes: yes") && serial.starts_with("lanes: no, because of"), "{hints}");
    assert_eq!(hints[0]["position"], json!({ "line": 1, "character": 41 }));
}

#[test]
fn a_project_file_names_the_hosts_bindings() {
    let mut host = abreast::Engine::new();
    host.function("game::spawn", |count: i64| count)
        .object::<String>("Door")
        .getter("width", |door: &String| door.len() as i64);
    let mut editor = Editor::start(&[("abreast.json", r#"{ "bindings": "host.json" }"#)]);
    editor.open("main.ab", "game::spawn(1);");
    assert_eq!(editor.diagnostics().len(), 1);
    let problem =
        editor.wait_for(|message| message["params"]["uri"].as_str().is_some_and(|uri| uri.ends_with(".json")));
    assert!(problem.to_string().contains("cannot read"), "{problem}");

    std::fs::write(editor.folder.path().join("host.json"), host.export_bindings()).unwrap();
    editor.open("main.ab", "game::spawn(1);");
    assert_eq!(editor.diagnostics(), [""; 0]);
    assert_eq!(texts(&editor.ask_at("completion", "game::@", json!({})), "detail"), ["int game::spawn(int)"]);
    assert_eq!(
        texts(&editor.ask_at("completion", "void f(Door d) { d.@ }", json!({})), "label"),
        ["to_string", "width"]
    );
}
