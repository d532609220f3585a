//! `random`. The generator itself is the machine's, since parallel loops give each element a stream of it.

use abreast_compiler::interface::HostEffect::Draw;
use abreast_compiler::interface::LanguageItem;
use abreast_vm::Random;
use abreast_vm::host::Bindings;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .generator_class()
        .pure_function("random", || Random::new(0))
        .pure_function("random", |seed: i64| Random::new(seed as u64))
        .function("random::seed", |random: &mut Random, seed: i64| *random = Random::new(seed as u64))
        .bind("random::next_int", Draw, |random: &mut Random, low: i64, high: i64| match low <= high {
            true => Ok(random.next_int(low, high)),
            false => Err(format!("next_int: no int lies from {low} to {high}")),
        })
        .bind("random::next_float", Draw, |random: &mut Random| random.next_float())
        .bind("random::next_float", Draw, |random: &mut Random, low: f64, high: f64| {
            low + random.next_float() * (high - low)
        })
        .bind("random::next_bool", Draw, |random: &mut Random| random.draw() >> 63 == 1);
    // SAFETY: these are the draws that the vectorizer spells out.
    #[expect(unsafe_code)]
    unsafe {
        bindings
            .mark("random::next_int", LanguageItem::DrawInt)
            .mark("random::next_float", LanguageItem::DrawFloat)
            .mark("random::next_bool", LanguageItem::DrawBool);
    }
}

pub fn bind_entropy(bindings: &mut Bindings) {
    bindings.serial_function("random::from_entropy", || getrandom::u64().map(Random::new));
}
