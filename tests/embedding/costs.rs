//! Code that reads as linear copies no more than a linear number of bytes.

use abreast::{Code, Limits};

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
fn a_loop_that_leaves_a_container_early_does_not_copy_it() {
    assert_few_copies(
        "set<int> open = set<int>(range(2000)); deque<int> line; for (int x : open) { line.push_back(x); }
        while (!open.empty()) { for (int x : open) { open.erase(x); break; } }
        while (!line.empty()) { line.pop_front(); for (int x : line) { break; } }
        auto xs = range(2000); while (!xs.empty()) { for (int x : xs) { xs.pop(); break; } }",
    );
}

#[test]
fn a_loop_that_leaves_a_map_in_a_var_early_does_not_list_all_its_keys() {
    let text = "var work = {}; for (int i = 0; i < 4000; i++) { work[i] = i; }
        void drain() { while (!work.empty()) { var first; for (auto [key, _] : work) { first = key; break; } work.erase(first); } }";
    let mut script = engine().count_steps().compile("test.ab", text).unwrap().start(Limits::new()).unwrap();
    script.set_steps(4000 * 200).unwrap();
    script.function::<(), ()>("drain").unwrap().call(&mut script, ()).unwrap();
}

#[test]
fn a_loop_that_leaves_a_var_early_neither_copies_nor_lists_what_it_holds() {
    assert_few_copies(
        "var named = {}; var numbered = {}; var list = range(2000); deque<int> line;
        for (int i = 0; i < 2000; i++) { named[`${i}`] = i; numbered[i] = i; line.push_back(i); }
        while (!named.empty()) { for (auto [key, _] : named) { named.erase(key); break; } }
        while (!numbered.empty()) { for (auto [key, _] : numbered) { numbered.erase(key); break; } }
        while (!list.empty()) { for (auto x : list) { list.pop(); break; } }
        while (!line.empty()) { for (int x : line) { line.pop_front(); break; } }",
    );
    let text = "var work = set<int>(range(4000));
        void drain() { while (!work.empty()) { for (auto first : work) { work.erase(first); break; } } }";
    let mut script = engine().count_steps().compile("test.ab", text).unwrap().start(Limits::new()).unwrap();
    script.set_steps(4000 * 200).unwrap();
    script.function::<(), ()>("drain").unwrap().call(&mut script, ()).unwrap();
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

const ADD: &str = "array<T> add<T>(array<T> a, T x) { a.push(x); return a; }
    array<T> checked<T>(array<T> a, T x) { if (a.size() < 0) { throw `no`; } a.push(x); return a; }";

/// The warnings about copied arguments, in a script that has `add`, which cannot raise, and `checked`, which can.
fn copy_warnings(text: &str) -> Vec<String> {
    let program = engine().compile("test.ab", &format!("{ADD}{text}")).unwrap();
    let warnings = program.warnings().iter().filter(|warning| warning.code == Code::CopiedArgument);
    warnings.map(|warning| warning.message.clone()).collect()
}

#[test]
fn an_argument_is_handed_over_wherever_nothing_can_see_its_old_value() {
    for text in [
        "void f() { array<int> a; REPEAT { try { a = add(a, i); } catch (e) { } } assert(a.size() == 2000); } f();",
        "void f() { array<int> a; try { REPEAT { a = checked(a, i); } assert(a.size() == 2000); } catch (e) { } } f();",
        "void f() { for (int n : [1, 2]) { try { array<int> a; REPEAT { a = checked(a, n); } } catch (e) { } } } f();",
        "array<int> a; try { REPEAT { a = add(a, i); } } catch (e) { }",
        "array<int> a; int size() { return a.size(); } REPEAT { a = checked(a, size()); }",
        "void f() { array<int> a; auto size = () => a.size(); REPEAT { a = checked(a, size()); } } f();",
        "void f() { array<int> a; auto put = [&](int x) { a = add(a, x); }; REPEAT { put(i); } } f();",
        "class N { int n; } void f() { array<shared_ptr<N>> a; REPEAT { a = checked(a, new N(i)); } } f();",
        "class N { int n; ~N() { } } void f() { array<shared_ptr<N>> a; REPEAT { a = add(a, new N(i)); } } f();",
        "void f() { array<function<int()>> a; function<int()> g = () => 1; REPEAT { a = add(a, g); } } f();",
    ] {
        let text = text.replace("REPEAT", "for (int i = 0; i < 2000; i++)");
        assert_few_copies(&format!("{ADD}{text}"));
        assert_eq!(copy_warnings(&text), [""; 0], "{text}");
    }
}

#[test]
fn an_argument_that_must_be_copied_again_and_again_gets_a_warning() {
    for (text, reason) in [
        ("void f() { array<int> a; REPEAT { try { a = checked(a, i); } catch (e) { } } }", "may be read after a catch"),
        ("array<int> a; void f(int x) { a = add(a, x); }", "must outlast an error in the call"),
        (
            "function<void()> f() { array<int> a; return [&]() { a = add(a, 1); }; }",
            "must outlast an error in the call",
        ),
        (
            "array<int> a; array<int> grown(array<int> b) { b.push(a.size()); return b; } REPEAT { a = grown(a); }",
            "may read its old value in another way",
        ),
        (
            "class N { ~N() { } } void f() { array<shared_ptr<N>> a; REPEAT { a = checked(a, new N()); } }",
            "must live until the call ends",
        ),
    ] {
        let warnings = copy_warnings(&text.replace("REPEAT", "for (int i = 0; i < 2000; i++)"));
        assert!(matches!(&warnings[..], [only] if only.ends_with(reason)), "{text}: {warnings:?}");
    }
    let once = "void f() { array<int> a; try { a = checked(a, 1); } catch (e) { } print(a); }";
    let beside = "class P { string name; int hp; } P hurt(P p) { p.hp--; return p; } P p; void f() { p = hurt(p); }";
    assert_eq!([copy_warnings(once), copy_warnings(beside)], [[""; 0]; 2]);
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

#[test]
fn keeping_an_object_alive_for_a_call_takes_no_lease() {
    let text = "class Link { shared_ptr<Link> next; void cut(shared_ptr<Link> owner) { owner.next = null; } }
        void tick(shared_ptr<Link> link) { link.next.cut(link); }";
    let listing = engine().compile("test.ab", text).unwrap().dump_ir();
    assert!(listing.contains("Retain") && !listing.contains("OpenLease"), "{listing}");
}

#[test]
fn a_write_through_an_accessor_pins_nothing() {
    let text = "class Grid { array<int> cells = array<int>(9); int& at(int index) { return cells[index]; } }
        int work(int index) { Grid grid; deque<int> line; line.push_back(1); grid.at(index) += 2; line[0] -= 1; return line[0]; }
        print(parallel_tabulate(9, work));";
    let code = engine().compile("test.ab", text).unwrap().dump_ir();
    assert!(code.contains("Unshare") && !code.contains("OpenLease") && !code.contains("Claim"), "{code}");
}
