//! Tuples, optionals and enums with payloads in a reload.

use crate::reload::reload;
use crate::{call, engine, start};

#[test]
fn a_member_and_its_payload_are_found_by_name() {
    let show = "string show() { return `${events} ${any} ${last}`; }";
    let mut script = start(
        &engine(),
        &format!(
            "enum Event {{ tick, died(int id, int turn), hit(int id, int damage), said(string text) }}
            array<Event> events = [Event::tick, Event::died(1, 2), Event::hit(3, 5), Event::said(\"hi\")];
            var any = events[2]; auto last = new Event(events[1]); map<Event, int> counts = {{Event::tick: 1}}; {show}"
        ),
    );
    let losses = reload(
        &mut script,
        &format!(
            "enum Event {{ born(string name), hit(string damage, bool is_fatal, int id), died(int id), tick }}
            array<Event> events; var any = Event::tick; shared_ptr<Event> last; map<Event, int> counts; {show}"
        ),
    );
    assert_eq!(call(&mut script, "show"), r#"[tick, died(1), hit("", false, 3), born("")] hit("", false, 3) died(1)"#);
    let expected = [
        "a member of the enum Event is gone, so its values are now the first",
        "global 'counts' starts afresh: its type map<Event, int> has changed too much",
        "payload 'Event::died(turn)' is gone",
        "payload 'Event::hit(damage)' starts afresh: it was int and is now string",
    ];
    assert_eq!(losses, expected);
}

#[test]
fn what_lies_inside_follows_its_class() {
    let rest = "enum Slot { empty, full(Item item) } optional<Item> some; optional<Item> none; Slot slot;
        map<tuple<int, optional<string>>, tuple<Item, int>> table; optional<optional<int>> twice;
        void fill() { some = Item(1); slot = Slot::full(Item(2)); table[(1, null)] = (Item(3), 4); twice = optional<int>(5); }
        string show() { return `${some} ${none} ${slot} ${table} ${twice}`; }";
    let shown = |more: &str| {
        format!("Item{{id: 1{more}}} null full(Item{{id: 2{more}}}) {{(1, null): (Item{{id: 3{more}}}, 4)}} 5")
    };
    let mut script = start(&engine(), &format!("class Item {{ int id; }} {rest} fill();"));
    for (class, more, lost) in [
        ("class Item { int id; int uses = 9; ~Item() { } }", ", uses: 9", &[][..]),
        ("class Item { int id; int uses; } class Sword : Item { }", ", uses: 9", &[]),
        ("class Item { int id; }", "", &["field 'Item::uses' is gone"]),
    ] {
        let losses = reload(&mut script, &format!("{class} {rest}"));
        assert_eq!(
            (call(&mut script, "show"), &losses[..]),
            (shown(more), &lost.iter().map(|&it| it.to_owned()).collect::<Vec<_>>()[..])
        );
    }
}

#[test]
fn a_tuple_or_an_optional_of_other_types_starts_afresh() {
    let mut script = start(&engine(), "auto pair = (1, 2); optional<int> best = 3;");
    let expected = [
        "global 'best' starts afresh: it was optional<int> and is now optional<float>",
        "global 'pair' starts afresh: it was tuple<int, int> and is now tuple<int, int, int>",
    ];
    assert_eq!(reload(&mut script, "auto pair = (1, 2, 3); optional<float> best;"), expected);
}

#[test]
fn a_coroutine_keeps_what_its_patterns_have_bound() {
    let text = "enum Order { wait, walk(int steps, string way) }
        coroutine string inner(Order order) {
            auto [count, unit] = (0, \"m\");
            switch (order) {
                case Order::walk(steps, way): while (count++ < steps) { yield `${way} ${count}${unit}`; }
                default: yield \"waiting\";
            }
        }
        coroutine string outer() { for (auto [at, way] : [\"n\", \"e\"].enumerate()) { for (auto s : inner(Order::walk(at + 3, way))) { yield s; } } }
        auto walk = outer(); string next() { walk.next(); return walk.value(); }";
    let mut script = start(&engine(), text);
    assert_eq!([(); 2].map(|()| call(&mut script, "next")), ["n 1m", "n 2m"]);
    let edited =
        text.replace("wait, walk", "run(int steps), wait, walk").replace("${way} ${count}", "${way}: ${count}");
    assert_eq!(reload(&mut script, &edited), [""; 0]);
    assert_eq!([(); 2].map(|()| call(&mut script, "next")), ["n: 3m", "e: 1m"]);
}

#[test]
fn a_new_field_that_is_a_generator_can_be_drawn_from() {
    let mut script = start(&engine(), "enum Die { plain(int sides) } Die die = Die::plain(3);");
    let text = "enum Die { plain(int sides, random rng) } Die die;
        string roll() { switch (die) { case Die::plain(sides, rng): return `${rng.next_int(1, sides) <= 3}`; } }";
    assert_eq!(reload(&mut script, text), [""; 0]);
    assert_eq!(call(&mut script, "roll"), "true");
}
