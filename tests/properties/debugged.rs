//! A program does the same under a debugger that looks at every variable of every call, at every statement and error.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use abreast::Sources;
use abreast_compiler::ir::marks::Point;
use abreast_vm::host::debug::{Failure, Moment, Observer};
use abreast_vm::host::{Contents, View};
use proptest::prelude::*;

use crate::{differential, generate, runner};

#[derive(Default)]
struct Onlooker {
    values_seen: AtomicUsize,
}

impl Onlooker {
    fn look_around(&self, moment: &Moment<'_>) {
        let locals = (0..moment.call_count()).rev().take(3).flat_map(|call| moment.locals(call));
        for value in locals.chain(moment.globals()).filter_map(|binding| binding.value) {
            self.look_at(value, 2);
        }
    }

    fn look_at(&self, value: View<'_>, depth: u32) {
        self.values_seen.fetch_add(1, Relaxed);
        match value.contents().expect("a debugger may look at anything") {
            _ if depth == 0 => {}
            Contents::Array(parts) | Contents::Map(parts) | Contents::Instance(_, parts) => {
                parts.take(2).for_each(|part| self.look_at(part, depth - 1));
            }
            Contents::Handle(_, object) => self.look_at(object, depth - 1),
            _ => {}
        }
    }
}

impl Observer for Onlooker {
    fn compiled(&self, _: &Sources, _: &mut dyn Iterator<Item = Point>) {}

    fn is_watching(&self) -> bool {
        true
    }

    fn statement(&self, moment: &Moment<'_>, _: bool) {
        self.look_around(moment);
    }

    fn error(&self, moment: &Moment<'_>, _: Failure<'_>) {
        self.look_around(moment);
    }
}

#[test]
fn generated_programs_do_the_same_under_a_debugger() {
    let onlooker = Arc::<Onlooker>::default();
    let outcome = runner(60).run(&proptest::collection::vec(any::<u8>(), 40..400), |choices| {
        let text = generate::program(&choices).replace("PARALLEL_FOR", "parallel_for");
        let debugged = differential::run(&text, 0, |engine| engine.observer(onlooker.clone()));
        prop_assert_eq!(debugged, differential::run(&text, 0, |engine| engine), "in\n{}", text);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(onlooker.values_seen.load(Relaxed) > 0);
}
