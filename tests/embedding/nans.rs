//! However a NaN was made, and whichever way it reaches the host, it has the same bits.

use std::sync::{Arc, Mutex};

use abreast::{Callback, Engine, Plain, Script};

use crate::{TIERS, engine, start};

const NAN: u64 = 0x7ff8 << 48;
const NAN_32: u32 = 0x7fc0 << 16;

#[derive(Clone, Copy, Default, Plain)]
struct Body {
    id: u8,
    x: f32,
    y: f32,
    z: f32,
    mass: f64,
}

impl Body {
    fn is_standard(&self) -> bool {
        (self.z.to_bits(), self.mass.to_bits(), self.x) == (NAN_32, NAN, 1.0)
    }
}

/// `odd(0)` has the other sign than the standard NaN, and `odd(1)` a payload that depends on the tier.
const ODD: &str = "float odd(int i) { return i % 2 == 0 ? -math::NAN : math::min(1.1 * i, math::NAN); }
    Body body(int i) { Body made; made.x = 1; made.z = odd(i); made.mass = odd(i + 1); return made; }";

fn on_each_tier(engine: &mut Engine, text: &str, mut check: impl FnMut(&mut Script)) {
    engine.class::<Body>();
    for tier in TIERS {
        check(&mut start(engine.tier(tier), &format!("{ODD}{text}")));
    }
}

#[test]
fn results_and_globals() {
    let text = "float32 single() { return odd(0); } var boxed = odd(0);
        auto floats = range(100).map(odd); auto bodies = range(100).map(body);";
    on_each_tier(&mut engine(), text, |script| {
        for i in 0..2 {
            assert_eq!(script.function::<i64, f64>("odd").unwrap().call(script, i).unwrap().to_bits(), NAN);
            assert!(script.function::<i64, Body>("body").unwrap().call(script, i).unwrap().is_standard());
        }
        assert_eq!(script.function::<(), f32>("single").unwrap().call(script, ()).unwrap().to_bits(), NAN_32);
        assert_eq!(script.get::<f64>("boxed").unwrap().to_bits(), NAN);
        assert!(script.get::<Vec<f64>>("floats").unwrap().iter().all(|x| x.to_bits() == NAN));
        assert!(script.slice::<f64>("floats").unwrap().iter().all(|x| x.to_bits() == NAN));
        assert!(script.slice_mut::<Body>("bodies").unwrap().iter().all(Body::is_standard));
    });
}

#[test]
fn the_arguments_of_the_hosts_functions() {
    let (seen, mut engine) = (Arc::new(Mutex::new(Vec::new())), engine());
    let note = {
        let seen = seen.clone();
        move |is_standard: bool| seen.lock().unwrap().push(is_standard)
    };
    let [a, b, c, d, e, f, g] = [(); 7].map(|()| note.clone());
    engine.class::<Body>();
    engine
        .function("number", move |x: f64, y: f32| a((x.to_bits(), y.to_bits()) == (NAN, NAN_32)))
        .function("in_place", move |x: &mut f64| b(x.to_bits() == NAN))
        .function("copied", move |body: Body| c(body.is_standard()))
        .function("read", move |body: &Body| d(body.is_standard()))
        .function("written", move |body: &mut Body| e(body.is_standard()))
        .function("read_all", move |bodies: &[Body]| f(bodies.iter().all(Body::is_standard)))
        .function("write_all", move |floats: &mut [f64]| g(floats.iter().all(|x| x.to_bits() == NAN)));
    let text =
        "float x = odd(0); Body one = body(0); auto floats = range(9).map(odd); auto bodies = range(9).map(body);
        number(x, odd(0)); in_place(x); copied(one); read(one); written(one); write_all(floats);
        parallel_for (int i = 0; i < 4; i++) { read_all(bodies); }";
    on_each_tier(&mut engine, text, |_| assert_eq!(std::mem::take(&mut *seen.lock().unwrap()), [true; 10]));
}

#[test]
fn lent_data_even_after_an_error() {
    let text = "void spoil(array<Body>& bodies, array<float32>& floats) {
            parallel_for (int i = 0; i < bodies.size(); i++) { bodies[i] = body(i); }
            floats[floats.size() - 1] = odd(0);
            throw `stopped`;
        }
        function<void(array<float>&)> callback = [](array<float>& floats) { floats[0] = odd(0); };";
    on_each_tier(&mut engine(), text, |script| {
        let spoil = script.function::<(&mut [Body], &mut [f32]), ()>("spoil").unwrap();
        for length in [1, 2, 3, 4, 5, 33, 3000] {
            let (mut bodies, mut floats) = (vec![Body::default(); length], vec![0.0; length]);
            assert_eq!(spoil.call(script, (&mut bodies, &mut floats)).unwrap_err().message(), "stopped");
            assert!(bodies.iter().all(Body::is_standard) && floats[length - 1].to_bits() == NAN_32);
        }
        let mut floats = [0.0];
        script.get::<Callback<&mut [f64], ()>>("callback").unwrap().call(script, &mut floats).unwrap();
        assert_eq!(floats[0].to_bits(), NAN);
    });
}

#[test]
fn only_the_fields_that_a_call_may_write_are_looked_at() {
    let helpers = "void set(float32& z) { z = odd(0); } float32& z_of(Body& body) { return body.z; }
        function<void(Body&)> unknown = [](Body& body) { body.z = odd(0); };";
    let own = f64::from_bits(NAN | 77);
    for (statement, spares_mass) in [
        ("bodies[0].z = odd(0);", true),
        ("parallel_for (auto& body : bodies) { body.z = odd(0); }", true),
        ("set(bodies[0].z);", true),
        ("z_of(bodies[0]) = odd(0);", false),
        ("float32 z = odd(0); swap(z, bodies[0].z);", false),
        ("auto write = [&]() { bodies[0].z = odd(0); }; write();", false),
        ("function<void()> write = [&]() { bodies[0].z = odd(0); }; write();", false),
        ("unknown(bodies[0]);", false),
        ("parallel_for (auto& part : bodies.chunks(1)) { part[0].z = odd(0); }", false),
        ("bodies.fill(body(0));", false),
    ] {
        // A result in memory comes before the parameters.
        let text = format!("{helpers} string f(int unused, array<Body>& bodies) {{ {statement} return `done`; }}");
        let mut script = start(engine().declare::<Body>(), &format!("{ODD}{text}"));
        let mut bodies = [Body { mass: own, ..Body::default() }];
        script.function::<(i64, &mut [Body]), String>("f").unwrap().call(&mut script, (0, &mut bodies)).unwrap();
        assert_eq!(bodies[0].z.to_bits(), NAN_32, "{statement}");
        assert!(!spares_mass || bodies[0].mass.to_bits() == own.to_bits(), "{statement}");
    }
}

#[test]
fn a_host_can_keep_its_own_payloads() {
    let text = "void touch(array<float>& floats) { floats[0] = 1; } void look(array<float>& floats) { }";
    for (mut engine, name) in [(engine().keep_nan_bits().clone(), "touch"), (engine(), "look")] {
        on_each_tier(&mut engine, text, |script| {
            let mut floats = [0.0, f64::from_bits(NAN | 77)];
            script.function::<&mut [f64], ()>(name).unwrap().call(script, &mut floats).unwrap();
            assert_eq!(floats[1].to_bits(), NAN | 77);
        });
    }
}

#[test]
fn saves() {
    let text = "float x; var boxed; array<float32> floats(3); array<Body> bodies(2); map<int, float> table;
        void fill(int i) { x = odd(i); floats[2] = odd(i); boxed = floats[2]; bodies[1] = body(i); table[0] = odd(i); }";
    let mut saves = Vec::new();
    on_each_tier(&mut engine(), text, |script| {
        for i in 0..2 {
            script.function::<i64, ()>("fill").unwrap().call(script, i).unwrap();
            saves.push((script.save().unwrap(), script.hash().unwrap()));
        }
    });
    assert!(saves.iter().all(|save| *save == saves[0]));
}
