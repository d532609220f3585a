//! Generates parallel bodies that rewire handles through calls. One that is admitted must leave shared objects alone.

use abreast::{Engine, Limits, Pool, Tier};
use proptest::prelude::*;

/// Every handle of a node from `made` leads somewhere, so no body raises. Each element leads to the `shared` nodes.
const PRELUDE: &str = "
class Node { int key; shared_ptr<Node> left; shared_ptr<Node> right; array<shared_ptr<Node>> children; }
class Wrapper { shared_ptr<Node> node; }
shared_ptr<Node> made() {
    auto one = new Node();
    auto other = new Node(0, one, one, [one]);
    one.left = other; one.right = one; one.children.push(other);
    return one;
}
auto shared = made();
auto beyond = shared.left;
array<shared_ptr<Node>> elements = [new Node(0, shared, shared, [shared])];
bool is_untouched() {
    return shared.key == 0 && shared.left == beyond && shared.right == shared && shared.children == [beyond]
        && beyond.key == 0 && beyond.left == shared && beyond.right == shared && beyond.children == [shared];
}
bool is_admitted = true;
";

struct Generator<'c> {
    choices: std::slice::Iter<'c, u8>,
    functions: usize,
    /// The handles that the code at this point can name.
    handles: Vec<String>,
}

impl Generator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.choices.next().map_or(0, |&choice| usize::from(choice) % bound)
    }

    fn handle(&mut self) -> String {
        let at = self.below(self.handles.len());
        let mut handle = self.handles[at].clone();
        for _ in 0..self.below(4).saturating_sub(1) {
            handle += [".left", ".right", ".children[0]"][self.below(3)];
        }
        handle
    }

    fn source(&mut self) -> String {
        match self.below(8) {
            0 | 1 => "made()".to_owned(),
            2 => "shared".to_owned(),
            _ => self.handle(),
        }
    }

    /// Declares a local, from which `way` leads to a handle.
    fn declare(&mut self, value: &str, way: &str) -> String {
        let name = format!("local{}", self.handles.len());
        self.handles.push(format!("{name}{way}"));
        format!("auto {name} = {value}; ")
    }

    fn statement(&mut self) -> String {
        let (handle, source) = (self.handle(), self.source());
        match self.below(9) {
            0 | 1 => format!("{handle}.key++; "),
            2 => format!("{handle}.left = {source}; "),
            3 => format!("{handle}.right = {source}; "),
            4 => format!("{handle}.children.insert(0, {source}); "),
            5 => self.declare(&format!("Wrapper({source})"), ".node"),
            6 => self.declare(&format!("[{source}]"), "[0]"),
            _ if self.functions == 0 => self.declare(&source, ""),
            _ => {
                let function = self.below(self.functions);
                self.declare(&format!("f{function}({handle}, {source})"), "")
            }
        }
    }

    fn statements(&mut self, handles: &[&str]) -> String {
        self.handles = handles.iter().map(|&handle| handle.to_owned()).collect();
        (0..=self.below(4)).map(|_| self.statement()).collect()
    }

    fn program(&mut self) -> String {
        let mut text = PRELUDE.to_owned();
        for function in 0..self.below(4) {
            let (body, result) = (self.statements(&["p", "q"]), self.source());
            text += &format!(
                "shared_ptr<Node> f{function}(shared_ptr<Node> p, shared_ptr<Node> q) {{ {body}return {result}; }}\n"
            );
            self.functions += 1;
        }
        let body = self.statements(&["own", "own", "own", "element"]);
        text + &format!(
            "try {{ parallel_for (auto& element : elements) {{ auto own = made(); {body}}} }} catch (e) {{ is_admitted = false; }}
             bool is_safe = is_untouched();"
        )
    }
}

#[test]
fn admitted_bodies_write_no_shared_object() {
    let mut engine = Engine::new();
    engine.tier(Tier::Interpreter).pool(Pool::new(1)).skip_optimizer();
    let admitted = std::cell::Cell::new(0);
    let outcome = crate::runner(600).run(&proptest::collection::vec(any::<u8>(), 150), |choices| {
        let text = Generator { choices: choices.iter(), functions: 0, handles: Vec::new() }.program();
        let mut script = engine.compile("handles.ab", &text).unwrap().start(Limits::new()).unwrap();
        admitted.set(admitted.get() + usize::from(script.get::<bool>("is_admitted").unwrap()));
        prop_assert!(script.get::<bool>("is_safe").unwrap(), "{text}");
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(admitted.get() > 0, "every body was refused");
}
