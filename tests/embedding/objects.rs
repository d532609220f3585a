use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use abreast::{Engine, Object};

use crate::{failure, start};

#[derive(Clone)]
pub struct Meter(pub i64);

type Drops = Arc<Mutex<Vec<(i64, ThreadId)>>>;

/// It notes where and in what order it is dropped.
struct Sprite(i64, Drops);

impl Drop for Sprite {
    fn drop(&mut self) {
        self.1.lock().unwrap().push((self.0, thread::current().id()));
    }
}

pub fn engine() -> (Engine, Drops) {
    let (mut engine, drops, global) = (crate::engine(), Drops::default(), Object::new(Meter(100)));
    let log = drops.clone();
    engine
        .object::<Meter>("Meter")
        .constructor(|level: i64| Meter(level))
        .property("level", |meter: &Meter| meter.0, |meter: &mut Meter, level: i64| meter.0 = level)
        .method("add", |meter: &mut Meter, more: i64| meter.0 += more)
        .serial_method("publish", |_: &mut Meter| {})
        .operator("+", |meter: &Meter, other: &Meter| meter.0 + other.0)
        .static_method("unit", || "volt")
        .serial_static_method("reset", || {})
        .cloneable();
    engine.object::<Sprite>("Sprite").serial_only_constructor(move |id: i64| Sprite(id, log.clone()));
    engine.function("global_meter", move || global.clone());
    (engine, drops)
}

#[test]
fn classes_have_members_and_script_classes_derive_from_them() {
    let text = "class Gauge : Meter { int step = 2; Gauge() : super(1) { } void tick() { add(step); level *= 10; } }
        Gauge gauge; gauge.tick();
        array<Meter> meters = [Meter(1), Meter(2)];
        parallel_for (auto& m : meters) { Meter own = Meter(5); own.add(1); m.add(own.level + global_meter().level); }
        auto total = parallel_reduce([1, 2, 3, 4], Meter(0), (Meter& m, int x) => { m.add(x); }, (Meter& a, const Meter& b) => { a.add(b.level); });
        string s = `${gauge.level} ${meters[0] + meters[1]} ${Meter::unit()} ${total.level}`;";
    let mut script = start(&engine().0, text);
    assert_eq!(script.get::<String>("s").unwrap(), "30 215 volt 10");
    assert_eq!(script.get::<Object<Meter>>("total").unwrap().read().0, 10);
}

#[test]
fn each_refusal_of_the_contract_has_its_text() {
    let cases = [
        (
            "Sprite s = Sprite(1);",
            "parallel_for: host class 'Sprite' is marked serial_only_constructor() and cannot be constructed in a parallel body at 3:12",
        ),
        (
            "Glowing g = Glowing();",
            "parallel_for: class 'Glowing' has a host base 'Sprite' marked serial_only_constructor() and cannot be constructed in a parallel body at 3:13",
        ),
        (
            "Meter::reset();",
            "parallel_for: host static method 'Meter::reset' is marked serial_static_method() and cannot be called in a parallel body at 3:1",
        ),
        (
            "Meter m = Meter(1); m.publish();",
            "host method 'publish' of 'Meter' is marked serial_method() and cannot be called in a parallel body",
        ),
        (
            "global_meter().add(1);",
            "host method 'add' of 'Meter' changes an object this parallel body did not make (only its const methods may run on it)",
        ),
        (
            "Meter m = global_meter(); m.level = 1;",
            "host property 'level' of 'Meter' is stored on an object this parallel body did not make (only an object it made takes stores)",
        ),
        (
            "captured.add(1);",
            "host method 'add' of 'Meter' changes an object this parallel body did not make (only its const methods may run on it)",
        ),
    ];
    for (body, expected) in cases {
        let text = format!(
            "class Glowing : Sprite {{ Glowing() : super(1) {{ }} }} Meter captured = Meter(0);\nparallel_for (int x : [1, 2]) {{\n{body} }}"
        );
        assert_eq!(failure(&engine().0, &text), expected);
    }
    let shared = failure(
        &engine().0,
        "Meter m = Meter(1); array<Meter> ms = [m, m]; parallel_for (auto& one : ms) { one.add(1); }",
    );
    assert!(shared.starts_with("parallel_for: elements 0 and 1 share one 'Meter'"), "{shared}");
}

#[test]
fn a_serial_object_that_dies_in_a_body_is_released_by_the_caller_in_element_order() {
    let (engine, drops) = engine();
    let text = "array<array<Sprite>> cells(40); for (int i = 0; i < 40; i++) { cells[i].push(Sprite(i)); }
        parallel_for (auto& cell : cells) { cell.clear(); }";
    let _script = start(&engine, text);
    assert_eq!(*drops.lock().unwrap(), (0..40).map(|id| (id, thread::current().id())).collect::<Vec<_>>());
}
