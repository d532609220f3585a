// Drives a village with one shared behaviour tree, whose leaves are lambdas: villagers flee, eat, sleep, chop and sell.
const TICKS: usize = 8000;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }
}

#[derive(PartialEq)]
enum Outcome {
    Success,
    Failure,
    Running,
}

struct Villager {
    place: i64,
    hunger: i64,
    tiredness: i64,
    wood: i64,
    coins: i64,
}

struct World {
    dice: Dice,
    wolf: i64,
}

enum Node {
    Leaf(Box<dyn Fn(&mut Villager, &mut World) -> Outcome>),
    Sequence(Vec<Node>),
    Selector(Vec<Node>),
}

impl Node {
    fn tick(&self, villager: &mut Villager, world: &mut World) -> Outcome {
        let (children, go_on) = match self {
            Node::Leaf(run) => return run(villager, world),
            Node::Sequence(children) => (children, Outcome::Success),
            Node::Selector(children) => (children, Outcome::Failure),
        };
        children.iter().map(|child| child.tick(villager, world)).find(|result| *result != go_on).unwrap_or(go_on)
    }
}

fn when(test: impl Fn(&Villager, &World) -> bool + 'static) -> Node {
    Node::Leaf(Box::new(move |v, world| if test(v, world) { Outcome::Success } else { Outcome::Failure }))
}

fn act(action: impl Fn(&mut Villager, &mut Dice) + 'static) -> Node {
    Node::Leaf(Box::new(move |v, world| {
        action(v, &mut world.dice);
        Outcome::Success
    }))
}

fn walk_to(goal: i64) -> Node {
    Node::Leaf(Box::new(move |v, _| {
        if v.place == goal {
            return Outcome::Success;
        }
        v.place += if v.place < goal { 1 } else { -1 };
        Outcome::Running
    }))
}

fn main() {
    let brain = Node::Selector(vec![
        Node::Sequence(vec![when(|v, world| v.place == world.wolf), act(|v, dice| v.place += dice.roll(5) - 2)]),
        Node::Sequence(vec![
            when(|v, _| v.hunger > 80 && v.coins >= 3),
            walk_to(8),
            act(|v, dice| {
                v.coins -= 3;
                v.hunger = dice.roll(10);
            }),
        ]),
        Node::Sequence(vec![when(|v, _| v.tiredness > 60), walk_to(2), act(|v, _| v.tiredness = 0)]),
        Node::Sequence(vec![
            when(|v, _| v.wood >= 20),
            walk_to(10),
            act(|v, _| {
                v.coins += v.wood / 4;
                v.wood = 0;
            }),
        ]),
        Node::Sequence(vec![
            walk_to(18),
            act(|v, dice| {
                v.wood += 1 + dice.roll(3);
                v.tiredness += 2;
            }),
        ]),
    ]);
    let mut dice = Dice(5);
    let mut village: Vec<Villager> = (0..500)
        .map(|_| Villager { place: dice.roll(20), hunger: dice.roll(80), tiredness: dice.roll(60), wood: 0, coins: 0 })
        .collect();
    let mut world = World { dice, wolf: 0 };
    let mut walking = 0;
    for _ in 0..TICKS {
        world.wolf = world.dice.roll(60);
        for villager in &mut village {
            villager.hunger += 1;
            if brain.tick(villager, &mut world) == Outcome::Running {
                walking += 1;
            }
        }
    }
    let checksum = village.iter().fold(walking, |sum, v| (sum * 31 + v.coins + v.hunger) % 1000000007);
    println!("{checksum}");
}
