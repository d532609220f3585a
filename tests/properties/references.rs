//! Takes a reference in each way, then lets go of what it leads into in each way, and reads through it.

use abreast::{Engine, Limits, Tier};

/// `churn` makes strings as long as an item's, which take the memory of one that has been freed.
const PRELUDE: &str = r#"
string name(int i) { return `a name that is too long to be kept short: ${i}`; }
void churn() { array<array<string>> names; for (int i = 0; i < 30; i++) { names.push([name(8), name(9)]); } }
class Item { string text = name(1); }
class Lid { Item item; }
class Hinge { shared_ptr<Lid> lid = new Lid(); }
class Box {
    Item one;
    array<Item> items = [Item()];
    map<int, Item> keyed = {1: Item()};
    deque<Item> line = deque<Item>([Item()]);
    var any = [Item()];
    shared_ptr<Hinge> hinge = new Hinge();
    const Item& at(int i) const { return items[i]; }
    Item& element(int i) { return items[i]; }
    Item& own() { return one; }
    Item& far() { return hinge.lid.item; }
}
class Shelf { shared_ptr<Box> box = new Box(); }
Item& same(Item& item) { return item; }
Item& first_of(Box& box) { auto& items = box.items; return same(items[0]); }
void clear(shared_ptr<Box>& handle) { handle = null; }
shared_ptr<Box> global;
"#;

/// Statements, the handle that they leave as a box's only owner, and another way to let go of it.
const OWNERS: [(&str, &str, &str); 7] = [
    ("", "passed", "passed = new Box();"),
    ("auto local = new Box();", "local", "local = new Box();"),
    ("global = new Box();", "global", "global = new Box();"),
    ("global = new Box(); auto local = global; global = null;", "local", "local = global;"),
    ("auto boxes = [new Box()];", "boxes[0]", "boxes = [];"),
    ("auto shelf = new Shelf();", "shelf.box", "shelf = null;"),
    ("auto pair = (new Box(), 1);", "pair[0]", "pair = (new Box(), 2);"),
];

/// Each binds `x` for the block that follows. `H` is the handle.
const REFERENCES: [&str; 32] = [
    "const auto& x = H.one;",
    "const auto& x = H.items[0];",
    "const auto& x = H.keyed[1];",
    "const auto& x = H.line[0];",
    "const auto& x = H.any[0];",
    "const auto& x = H.hinge.lid.item;",
    "const auto& x = H.at(0);",
    "const auto& x = H.far();",
    "auto& x = H.one;",
    "auto& x = H.items[0];",
    "auto& x = H.line[0];",
    "auto& x = H.any[0];",
    "auto& x = H.hinge.lid.item;",
    "auto& x = H.element(0);",
    "auto& x = H.far();",
    "auto& x = first_of(*H);",
    "var held = H; auto& x = held.hinge.lid.item;",
    "var held = H; const auto& x = cast<Item&>(held.hinge.lid.item);",
    "auto& box = *H; auto& x = box.own();",
    "auto& box = *H; auto& x = box.element(0);",
    "auto& box = *H; auto& x = box.far();",
    "auto& box = *H; const auto& x = box.one;",
    "auto& box = *H; const auto& x = box.at(0);",
    "auto& item = H.items[0]; auto& x = same(same(item));",
    "const auto& box = *H; const auto& x = box.one;",
    "const auto& handle = H; const auto& x = handle.one;",
    "auto& handle = H; auto& x = handle.own();",
    "for (const auto& x : H.items)",
    "for (auto& x : H.items)",
    "for (const auto& [_, x] : H.keyed)",
    "for (const auto& x : H.line)",
    "for (const auto& x : H.any)",
];

const RELEASES: [&str; 7] = [
    "H = null;",
    "clear(H);",
    "auto forget = () => { H = null; }; forget();",
    "shared_ptr<Box> other; swap(other, H); other = null;",
    "H.hinge = null;",
    "H.hinge.lid = null;",
    "H.items.clear(); H.keyed.clear(); H.line.clear(); H.any.clear();",
];

#[test]
fn no_reference_outlives_what_it_leads_into() {
    // A handle in a `var` makes the analysis more careful with the whole program, so those cases have their own.
    let (in_vars, typed): (Vec<_>, Vec<_>) = REFERENCES.into_iter().partition(|text| text.starts_with("var"));
    check(&typed);
    check(&in_vars);
}

fn check(references: &[&str]) {
    for (setup, handle, own_release) in OWNERS {
        let mut text = PRELUDE.to_owned();
        let releases = || RELEASES.into_iter().chain([own_release]);
        let cases = references.iter().flat_map(|reference| releases().map(move |release| (reference, release)));
        for (number, (reference, release)) in cases.enumerate() {
            let body = format!("{setup} {reference} {{ {release} churn(); assert(x.text == name(1)); }}");
            // A container that a reference leads into may refuse to change instead.
            text += &format!(
                "void case{number}(shared_ptr<Box> passed) {{ {body} }}
                try {{ case{number}(new Box()); }} catch (e) {{ assert(e.message.starts_with(\"cannot resize\"), `{body}`); }}\n",
                body = body.replace('H', handle),
            );
        }
        let mut engine = Engine::new();
        let program =
            engine.tier(Tier::Interpreter).compile("test.ab", &text).unwrap_or_else(|error| panic!("{error}"));
        program.start(Limits::new()).unwrap_or_else(|error| panic!("{error}"));
    }
}
