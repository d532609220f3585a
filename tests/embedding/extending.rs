//! Extending a script as a REPL does, which copies no value that it need not.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use abreast::{Engine, Limits, Script};

thread_local! {
    /// How many bytes this thread has ever asked for.
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the contract is the caller's own.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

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
fn the_bytes_that_an_entry_takes_do_not_grow_with_the_state() {
    let bytes_for_an_entry = |size: usize| {
        let mut console = Console::new(Limits::new());
        assert!(console.enter(&format!(
            "class World {{ string log; array<int> cells; set<int> seen; }} class Level : World {{ deque<string> names; }}
            enum Event {{ tick, said(string words) }}
            string text = \"ab\".repeat({size});
            World world = Level(); world.cells = range({size}); world.seen = set<int>(range({size}));
            auto level = new Level(); level.log = text + 1;
            for (int i : range({size})) {{ level.names.push_back(`name ${{i}}`); }}
            tuple<int, optional<string>> pair = (1, text + 2);
            auto events = range({size}).map(i => Event::said(`${{i}}`));
            var held = range({size});
            function<int()> later; {{ auto captured = range({size}); later = [captured]() {{ return captured[7]; }}; }}"
        )));
        let before = ALLOCATED.get();
        assert!(console.enter("int one = 1;"));
        let bytes = ALLOCATED.get().wrapping_sub(before);
        assert!(console.enter(
            "string seen = `${text[1]} ${world.seen.contains(5)} ${level.names[3]} ${events[4]} ${held[6]} ${later()}`;"
        ));
        assert_eq!(console.script.get::<String>("seen").unwrap(), "b true name 3 said(\"4\") 6 7");
        assert_eq!(console.script.leaked_bytes(), 0);
        bytes
    };
    let [small, large] = [1000, 50_000].map(bytes_for_an_entry);
    assert!(large < small + 50_000, "{small} bytes became {large}");
}

#[test]
fn an_entry_that_finds_no_room_for_the_state_leaks_nothing() {
    let mut console = Console::new(Limits::new().memory_cap(4 << 20));
    // The objects have to be copied, and take more than half of the cap.
    assert!(
        console.enter("class Box { int n; } auto numbers = range(9); auto boxes = range(30000).map(i => new Box(i));")
    );
    let hash = console.script.hash().unwrap();
    assert!(!console.enter("int one = 1;"));
    assert_eq!(console.script.hash().unwrap(), hash);
    assert_eq!(console.script.leaked_bytes(), 0);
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
