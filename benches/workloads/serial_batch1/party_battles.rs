// Plays turn-based battles between two parties, with roles, turn order and status effects, to test their balance.
const BATTLES: usize = 8000;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, sides: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % sides
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.roll(items.len() as i64) as usize]
    }
}

#[derive(Clone, Copy)]
enum Role {
    Knight,
    Rogue,
    Mage,
    Healer,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Poisoned,
    Stunned,
    Shielded,
}

struct Effect {
    status: Status,
    turns: i64,
}

struct Fighter {
    id: i64,
    team: i64,
    role: Role,
    health: i64,
    power: i64,
    speed: i64,
    effects: Vec<Effect>,
}

impl Fighter {
    fn has(&self, status: Status) -> bool {
        self.effects.iter().any(|effect| effect.status == status)
    }

    fn hurt(&mut self, damage: i64) {
        self.health -= if self.has(Status::Shielded) { damage / 2 } else { damage };
    }

    fn end_turn(&mut self) {
        for effect in &mut self.effects {
            if effect.status == Status::Poisoned {
                self.health -= 3;
            }
            effect.turns -= 1;
        }
        self.effects.retain(|effect| effect.turns != 0);
    }
}

fn living(fighters: &mut [Fighter], team: i64) -> Vec<&mut Fighter> {
    fighters.iter_mut().filter(|other| other.team == team && other.health > 0).collect()
}

fn weakest(fighters: Vec<&mut Fighter>) -> &mut Fighter {
    fighters.into_iter().min_by_key(|fighter| fighter.health).unwrap()
}

fn act(actor: usize, fighters: &mut [Fighter], dice: &mut Dice) {
    let Fighter { team, role, power, .. } = fighters[actor];
    let mut foes = living(fighters, 1 - team);
    if foes.is_empty() {
        return;
    }
    match role {
        Role::Knight => {
            let index = dice.roll(foes.len() as i64) as usize;
            let target = &mut foes[index];
            target.hurt(power + dice.roll(6));
            if dice.roll(4) == 0 {
                target.effects.push(Effect { status: Status::Stunned, turns: 1 });
            }
        }
        Role::Rogue => {
            let victim = weakest(foes);
            victim.hurt(power);
            victim.effects.push(Effect { status: Status::Poisoned, turns: 3 });
        }
        Role::Mage => {
            for foe in foes {
                foe.hurt(power / 3 + dice.roll(3));
            }
        }
        Role::Healer => {
            let patient = weakest(living(fighters, team));
            patient.health += power / 2;
            patient.effects.push(Effect { status: Status::Shielded, turns: 2 });
        }
    }
}

fn battle(dice: &mut Dice) -> i64 {
    let mut fighters: Vec<Fighter> = (0..10)
        .map(|id| Fighter {
            id,
            team: id % 2,
            role: dice.pick(&[Role::Knight, Role::Rogue, Role::Mage, Role::Healer]),
            health: 60 + dice.roll(40),
            power: 8 + dice.roll(8),
            speed: dice.roll(20),
            effects: Vec::new(),
        })
        .collect();
    fighters.sort_by_key(|fighter| (-fighter.speed, fighter.id));
    let mut rounds = 0;
    while rounds < 40 && fighters.iter().any(|f| f.team == 0) && fighters.iter().any(|f| f.team == 1) {
        for i in 0..fighters.len() {
            if fighters[i].health <= 0 {
                continue;
            }
            if !fighters[i].has(Status::Stunned) {
                act(i, &mut fighters, dice);
            }
            fighters[i].end_turn();
        }
        fighters.retain(|fighter| fighter.health > 0);
        rounds += 1;
    }
    rounds + fighters.iter().map(|fighter| fighter.health * (fighter.id + 1)).sum::<i64>()
}

fn main() {
    let mut dice = Dice(23);
    let mut checksum = 0;
    for _ in 0..BATTLES {
        checksum = (checksum * 31 + battle(&mut dice)) % 1000000007;
    }
    println!("{checksum}");
}
