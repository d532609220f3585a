//! Code that reads as linear copies no more than a linear number of bytes.

use abreast::Limits;

use crate::{TIERS, engine};

/// Each script runs 2,000 rounds, so a copy in every one would come to megabytes.
#[track_caller]
fn assert_few_copies(text: &str) {
    for tier in TIERS {
        let script = engine().tier(tier).keep_stats().compile("test.ab", text).unwrap().start(Limits::new()).unwrap();
        let copied: u64 = script.stats().copies.iter().map(|copy| copy.1).sum();
        assert!(copied <= 100_000, "{copied} bytes were copied on {tier:?}");
    }
}

#[test]
fn a_choice_of_arrays_is_not_kept_for_the_write() {
    assert_few_copies(
        "auto a = range(2000); auto b = range(2000);
        for (int i = 0; i < 2000; i++) { a[i] = (i % 2 == 0 ? a : b)[i] + 1; }",
    );
}

#[test]
fn a_temporary_is_not_kept_after_its_use() {
    assert_few_copies(
        "class Box { array<string> items = [`a`]; array<string> get() const { return items; } } Box box;
        for (int i = 0; i < 2000; i++) { box.items.push(box.get()[0]); box.items.push(`${box.get().size()}`); }",
    );
}

#[test]
fn a_const_reference_to_one_field_lets_another_be_written() {
    assert_few_copies(
        "class Pair { array<int> a; array<int> b; } auto pair = new Pair(range(2000), range(2000));
        int step(const Pair& seen, shared_ptr<Pair> live, int i) { live.b[i] = 1; return seen.a[i]; }
        int total = 0; for (int i = 0; i < 2000; i++) { total += step(*pair, pair, i); }",
    );
}

#[test]
fn an_argument_that_the_result_replaces_is_handed_over() {
    assert_few_copies(
        "array<int> add(array<int> a, int x) { a.push(x); return a; } class Bag { array<int> items; }
        void build() { array<int> a; Bag b; for (int i = 0; i < 2000; i++) { a = add(a, i); b.items = add(b.items, a.size()); } }
        build(); array<int> global; for (int i = 0; i < 2000; i++) { global = add(global, i); }",
    );
}

#[test]
fn the_last_use_of_a_local_moves_it() {
    assert_few_copies(
        "array<int> bumped(array<int> a) { a[0]++; return a; } class Bag { array<int> items; }
        int step(int i) { auto a = range(2000); auto b = bumped(a); Bag bag = Bag(b); return bumped(bag.items)[i]; }
        int total = 0; for (int i = 0; i < 50; i++) { total += step(i); }",
    );
}

/// The array takes 8 MB, and a block for each of its strings would take 64 MB more.
#[test]
fn a_string_of_one_byte_takes_no_memory() {
    let text = "array<string> a(1000000); for (int i = 0; i < a.size(); i++) { a[i] = `abc`.substr(i % 3, 1); }";
    for tier in TIERS {
        let program = engine().tier(tier).compile("test.ab", text).unwrap();
        assert!(program.start(Limits::new().memory_cap(16 << 20)).is_ok(), "it passed the cap on {tier:?}");
    }
}

/// A second string of the first one's length would pass the cap.
#[test]
fn text_is_added_in_place() {
    let cases = [
        ("string s;", "s", "s = s + x + 1;"),
        ("array<string> a(1);", "a[0]", "a[0] = `${a[0]}${x}`;"),
        ("var v;", "v", "v += x;"),
        ("var v; var w = x;", "v", "v += w; v = v + w;"),
        ("var m = {};", "m[x]", "m[x] += x;"),
    ];
    for (tier, (declaration, target, addition)) in TIERS.into_iter().flat_map(|tier| cases.map(|case| (tier, case))) {
        let text = format!(
            "string x = `x`; {declaration} {target} = x.repeat(1000000); {addition}
            string filler = x.repeat(1500000); for (int i = 0; i < 2000; i++) {{ {addition} }}"
        );
        let program = engine().tier(tier).compile("test.ab", &text).unwrap();
        assert!(program.start(Limits::new().memory_cap(4_200_000)).is_ok(), "{addition} on {tier:?}");
    }
}
