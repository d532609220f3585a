//! Extending a script as a REPL does, which copies no value that it need not.

use abreast::{Engine, Limits, Script};

struct Console {
    engine: Engine,
    text: String,
    script: Script,
}

impl Console {
    fn new(limits: Limits) -> Self {
        let mut engine = Engine::new();
        let script = engine.interactive().compile("console", "").unwrap().start(limits).unwrap();
        Self { engine, text: String::new(), script }
    }

    /// Tells whether the entry has worked.
    fn enter(&mut self, entry: &str) -> bool {
        self.replace(&self.text.clone(), entry)
    }

    /// The same, after another text than that of the entries so far.
    fn replace(&mut self, earlier: &str, entry: &str) -> bool {
        let text = format!("{earlier}{entry}\n");
        let program = self.engine.compile("console", &text).unwrap();
        let has_worked = self.script.extend(&program, earlier.len() as u32).is_ok();
        if has_worked {
            self.text = text;
        }
        has_worked
    }
}

const STATE: &str = "class Item { string name; array<int> marks; } enum Side { left, right }
    auto numbers = range(300000); auto items = range(900).map(i => Item(i % 2 == 0 ? \"constant\" : `item ${i}`, [i]));
    map<string, Side> sides = {\"a\": Side::right}; var held = range(1000); var boxed = Item(\"boxed\", []);";

#[test]
fn an_entry_leaves_large_values_where_they_are() {
    // The cap has no room for a second copy.
    let mut console = Console::new(Limits::new().memory_cap(4 << 20));
    assert!(console.enter(STATE));
    let place = console.script.slice::<i64>("numbers").unwrap().as_ptr();
    for round in 0..6 {
        assert!(
            console.enter(&format!(
                "string seen{round} = `${{items[0].name}} ${{items[1].name}} ${{sides}} ${{held[7]}}`;"
            ))
        );
    }
    assert_eq!(console.script.get::<String>("seen5").unwrap(), "constant item 1 {\"a\": right} 7");
    assert_eq!(console.script.slice::<i64>("numbers").unwrap().as_ptr(), place);
}

#[test]
fn an_entry_that_fails_changes_nothing_and_leaks_nothing() {
    let mut console = Console::new(Limits::new());
    assert!(
        console.enter(STATE)
            && console.enter("class Ring { shared_ptr<Ring> next; } auto ring = new Ring(); ring.next = ring;")
    );
    let (hash, bytes) = (console.script.hash().unwrap(), console.script.live_bytes());
    assert!(!console.enter("{ numbers[0] = 5; items[3].marks.push(1); sides.clear(); ring.next = null; throw 1; }"));
    assert_eq!((console.script.hash().unwrap(), console.script.live_bytes()), (hash, bytes));
    assert!(console.enter("items[3].marks.push(1); int marks = items[3].marks.size();"));
    assert_eq!(console.script.get::<i64>("marks").unwrap(), 2);
    assert_eq!(console.script.leaked_bytes(), 0);
}

#[test]
fn values_of_a_changed_type_are_still_converted() {
    let mut console = Console::new(Limits::new());
    assert!(console.enter(STATE));
    // This numbers the types anew.
    assert!(
        console.replace(
            &format!("class First {{ }} var first = [First()]; {}", console.text),
            "string text = `${boxed}`;"
        )
    );
    assert_eq!(console.script.get::<String>("text").unwrap(), "Item{name: \"boxed\", marks: []}");
    let snapshot = console.enter("int one = 1;").then(|| console.script.snapshot().unwrap()).unwrap();
    console.script.restore(&snapshot).unwrap();
    let changed = console.text.replace("marks; }", "marks; int age = 3; }").replace("left, right", "right, left");
    assert!(console.replace(&changed, "string seen = `${items[2]} ${sides}`;"));
    assert_eq!(
        console.script.get::<String>("seen").unwrap(),
        "Item{name: \"constant\", marks: [2], age: 3} {\"a\": right}"
    );
}
