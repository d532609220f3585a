//! Generates loops whose indexes are safe or racy, in many spellings. One that runs must do what its serial twin does,
//! and the twin, which records who touches each slot, must find no slot that one element writes and another touches.

use abreast::{Engine, Limits, Pool, Tier};
use proptest::prelude::*;

const PRELUDE: &str = "
class Grid {
    array<int> cells = range(400);
    int get(int at) const { return cells[at]; }
    void add(int at, int amount) { cells[at] += amount; }
}
int same(int value) { return value; }
int W = 4;
int p = 9;
array<int> order = [3, 0, 5, 1, 4, 2, 7, 6, 3];
Grid grid;
Grid twin;
array<int> writer(400, -1);
array<int> user(400, -1);
bool has_race = false;
void touch(int at, int element, bool writes) {
    if (user[at] != -1 && user[at] != element) { user[at] = -2; } else { user[at] = element; }
    if (writes) { writer[at] = element; }
    if (writer[at] != -1 && user[at] == -2) { has_race = true; }
}
bool has_run = true;
";

const HEADERS: &[&str] =
    &["int i = 0; i < 4; i++", "int i = 1; i < 9; i++", "int i = 2; i < 9; i += 3", "int i = 8; i >= 0; i -= W"];
const INDEXES: &[&str] = &[
    "i",
    "20 - i",
    "i + j",
    "i * W + j",
    "(i * 2 + j % 2) * 3 + j",
    "(9 - i) * W + j",
    "j * W + i",
    "order[i]",
    "order[i] * W + j",
    "i * W + i",
    "i / 2 + j",
    "p * W + j",
    "p",
];
const SHIFTS: &[&str] = &["", "", "", "", " + 1", " + W", " + j"];

fn program(choices: &[u8]) -> String {
    let mut choices = choices.iter().map(|&choice| usize::from(choice));
    let mut below = |count: usize| choices.next().unwrap_or(0) % count;
    let (header, rounds, usual) = (HEADERS[below(HEADERS.len())], 1 + below(5), below(INDEXES.len()));
    let (mut body, mut serial) = (String::new(), String::new());
    for number in 0..=below(3) {
        let form = if below(4) == 0 { below(INDEXES.len()) } else { usual };
        let index = format!("{}{}", INDEXES[form], SHIFTS[below(SHIFTS.len())]);
        let (spelled, writes) = (below(3), number == 0 || below(2) == 0);
        let at = [index.clone(), format!("at{number}"), format!("same({index})")][spelled].clone();
        body += &format!("int at{number} = {index}; ");
        body += &match (writes, below(2) == 0) {
            (true, true) => format!("grid.add({at}, total); "),
            (true, false) => format!("grid.cells[{at}] += total; "),
            (false, true) => format!("total += grid.get({at}) % 7; "),
            (false, false) => format!("total += grid.cells[{at}] % 7; "),
        };
        serial += &format!("touch({index}, i, {writes}); ");
        serial += &match writes {
            true => format!("twin.cells[{index}] += total; "),
            false => format!("total += twin.cells[{index}] % 7; "),
        };
    }
    let around =
        |body: &str| format!("({header}) {{ int total = i + 1; for (int j = 0; j < {rounds}; j++) {{ {body}}} }}");
    format!(
        "{PRELUDE}try {{ parallel_for {} }} catch (e) {{ has_run = false; }}
         for {}
         bool is_right = !has_run || (!has_race && grid.cells == twin.cells);",
        around(&body),
        around(&serial)
    )
}

#[test]
fn admitted_indexes_never_meet() {
    let mut engine = Engine::new();
    engine.tier(Tier::Interpreter).pool(Pool::new(1)).skip_optimizer();
    let (admitted, racy) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let outcome = crate::runner(600).run(&proptest::collection::vec(any::<u8>(), 24), |choices| {
        let text = program(&choices);
        let mut script = engine.compile("ownership.ab", &text).unwrap().start(Limits::new()).unwrap();
        admitted.set(admitted.get() + usize::from(script.get::<bool>("has_run").unwrap()));
        racy.set(racy.get() + usize::from(script.get::<bool>("has_race").unwrap()));
        prop_assert!(script.get::<bool>("is_right").unwrap(), "{text}");
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(admitted.get() > 0 && racy.get() > 0, "{admitted:?} loops ran, and {racy:?} were racy");
}
