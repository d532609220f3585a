// Plans the cheapest chain of actions that takes a survivor to a goal, by an A* search over rules held as closures.
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

struct Dice(i64);
impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    wood: i64,
    ore: i64,
    food: i64,
    gold: i64,
    tools: i64,
}
type Test = fn(&State) -> bool;
struct Action {
    name: &'static str,
    cost: i64,
    is_allowed: Test,
    perform: Box<dyn Fn(State) -> State>,
}

fn action(name: &'static str, cost: i64, is_allowed: Test, perform: impl Fn(State) -> State + 'static) -> Action {
    Action { name, cost, is_allowed, perform: Box::new(perform) }
}

fn actions_for(skill: i64, price: i64) -> Vec<Action> {
    vec![
        action(
            "chop",
            2,
            |s| s.food > 0 && s.wood < 6,
            |s| State { wood: s.wood + 1 + s.tools, food: s.food - 1, ..s },
        ),
        action(
            "mine",
            4,
            |s| s.food > 0 && s.tools > 0 && s.ore < 4,
            move |s| State { ore: s.ore + skill, food: s.food - 1, ..s },
        ),
        action("forage", 3, |s| s.food < 4, move |s| State { food: s.food + skill, ..s }),
        action("craft", 5, |s| s.wood >= 3 && s.tools < 2, |s| State { wood: s.wood - 3, tools: s.tools + 1, ..s }),
        action("sell wood", 1, |s| s.wood >= 2 && s.gold < 12, |s| State { wood: s.wood - 2, gold: s.gold + 1, ..s }),
        action(
            "sell ore",
            1,
            |s| s.ore > 0 && s.gold < 12,
            move |s| State { ore: s.ore - 1, gold: s.gold + price, ..s },
        ),
        action("buy food", 1, |s| s.gold > 0 && s.food < 4, |s| State { gold: s.gold - 1, food: s.food + 2, ..s }),
    ]
}

#[derive(Clone, Copy)]
struct Step {
    state: State,
    cost: i64,
    parent: usize,
    name: &'static str,
}

// Gives the names of the plan's actions. `lack` is a lower bound on the cost that remains, and 0 at the goal.
fn plan(start: State, actions: &[Action], lack: impl Fn(&State) -> i64) -> Vec<&'static str> {
    let mut steps = vec![Step { state: start, cost: 0, parent: 0, name: "" }];
    let mut cheapest = HashMap::from([(start, 0)]);
    let mut open = BinaryHeap::from([Reverse((lack(&start), 0))]);
    while let Some(Reverse((_, id))) = open.pop() {
        let step = steps[id];
        if step.cost > cheapest[&step.state] {
            continue;
        } else if lack(&step.state) == 0 {
            let trail = std::iter::successors(Some(id), |&at| Some(steps[at].parent));
            let mut names: Vec<_> = trail.take_while(|&at| at > 0).map(|at| steps[at].name).collect();
            names.reverse();
            return names;
        }
        for action in actions.iter().filter(|action| (action.is_allowed)(&step.state)) {
            let (state, cost) = ((action.perform)(step.state), step.cost + action.cost);
            let best = cheapest.entry(state).or_insert(i64::MAX);
            if cost < *best {
                *best = cost;
                open.push(Reverse((cost + lack(&state), steps.len())));
                steps.push(Step { state, cost, parent: id, name: action.name });
            }
        }
    }
    Vec::new()
}

fn main() {
    let mut dice = Dice(2024);
    let (mut total, mut checksum) = (0, 0);
    for _ in 0..1000 {
        let actions = actions_for(1 + dice.roll(2), 2 + dice.roll(3));
        let start = State { wood: dice.roll(3), ore: 0, food: dice.roll(4), gold: dice.roll(3), tools: 0 };
        let (gold, tools) = (4 + dice.roll(8), dice.roll(3));
        let names = plan(start, &actions, |s| ((gold - s.gold).max(0) + 3) / 4 + 5 * (tools - s.tools).max(0));
        total += names.len();
        checksum = names.join(",").bytes().fold(checksum, |sum, c| (sum * 31 + c as i64) % 1000000007);
    }
    println!("{total} {checksum}");
}
