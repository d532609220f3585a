// Runs the chat commands of a game server through a table of handlers, and replies to bad ones with their errors.
use std::collections::HashMap;

const MESSAGES: usize = 600000;
const PLAYERS: i64 = 200;
const ITEMS: [&str; 6] = ["sword", "shield", "potion", "arrow", "bread", "unicorn"];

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

struct Player {
    name: String,
    gold: i64,
    items: HashMap<String, i64>,
}

impl Player {
    fn charge(&mut self, amount: i64) -> Result<(), String> {
        if self.gold < amount {
            return Err(format!("you need {} more gold", amount - self.gold));
        }
        self.gold -= amount;
        Ok(())
    }
}

type Command = fn(&mut Server, usize, &[&str]) -> Result<String, String>;

#[derive(Default)]
struct Server {
    prices: HashMap<&'static str, i64>,
    players: Vec<Player>,
    ids: HashMap<String, usize>,
    commands: HashMap<&'static str, Command>,
}

impl Server {
    fn player_named(&self, name: &str) -> Result<usize, String> {
        self.ids.get(name).copied().ok_or_else(|| format!("nobody is called {name}"))
    }

    fn price_of(&self, item: &str) -> Result<i64, String> {
        self.prices.get(item).copied().ok_or_else(|| format!("no {item} is sold here"))
    }

    fn run(&mut self, sender: &str, words: &[&str]) -> Result<String, String> {
        let command = *self.commands.get(words[0]).ok_or_else(|| format!("unknown command {}", words[0]))?;
        let id = self.player_named(sender)?;
        command(self, id, words)
    }

    fn reply(&mut self, sender: &str, message: &str) -> String {
        if !message.starts_with('/') {
            return format!("<{sender}> {message}");
        }
        let lower = message.to_lowercase();
        let words: Vec<&str> = lower.split_whitespace().collect();
        self.run(sender, &words).unwrap_or_else(|problem| format!("error: {problem}"))
    }
}

fn make_message(dice: &mut Dice) -> String {
    match dice.roll(40) {
        0..12 => format!("/buy {} {}", 1 + dice.roll(5), dice.pick(&ITEMS)),
        12..22 => format!("/Sell {}", dice.pick(&ITEMS[..5])),
        22..28 => format!("/pay Player{}  {}", dice.roll(PLAYERS + 10), dice.roll(20)),
        28..32 => "/bag".to_string(),
        32 => "/dance".to_string(),
        _ => format!("anyone selling a {}?", dice.pick(&ITEMS)),
    }
}

fn main() {
    let prices = HashMap::from([("sword", 30), ("shield", 25), ("potion", 8), ("arrow", 1), ("bread", 2)]);
    let mut server = Server { prices, ..Server::default() };
    server.commands.insert("/buy", |server, id, words| {
        let count: i64 = words[1].parse().unwrap();
        let cost = count * server.price_of(words[2])?;
        let player = &mut server.players[id];
        player.charge(cost)?;
        *player.items.entry(words[2].to_string()).or_default() += count;
        Ok(format!("{} buys {count} {}", player.name, words[2]))
    });
    server.commands.insert("/sell", |server, id, words| {
        let price = server.price_of(words[1])?;
        let player = &mut server.players[id];
        let earned = player.items.remove(words[1]).unwrap_or(0) * price;
        player.gold += earned;
        Ok(format!("{} earns {earned} gold", player.name))
    });
    server.commands.insert("/pay", |server, id, words| {
        let other = server.player_named(words[1])?;
        let amount = words[2].parse().unwrap();
        server.players[id].charge(amount)?;
        server.players[other].gold += amount;
        Ok(format!("{} pays {}", server.players[id].name, server.players[other].name))
    });
    server.commands.insert("/bag", |server, id, _| {
        let items = &server.players[id].items;
        let mut names: Vec<&String> = items.keys().collect();
        names.sort();
        Ok(names.iter().map(|&item| format!("{item} x{}", items[item])).collect::<Vec<_>>().join(", "))
    });
    for i in 0..PLAYERS as usize {
        server.ids.insert(format!("player{i}"), i);
        server.players.push(Player { name: format!("player{i}"), gold: 500, items: HashMap::new() });
    }
    let mut dice = Dice(19);
    let mut checksum = 0;
    for _ in 0..MESSAGES {
        let sender = format!("player{}", dice.roll(PLAYERS));
        checksum = (checksum * 31 + server.reply(&sender, &make_message(&mut dice)).len()) % 1000000007;
    }
    println!("{checksum}");
}
