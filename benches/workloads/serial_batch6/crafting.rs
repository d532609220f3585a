// Fills orders at a workshop by crafting each missing ingredient from its recipe, and keeps the leftovers in stock.
use std::collections::HashMap;

struct Dice(i64);

impl Dice {
    fn roll(&mut self, n: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Ingredient {
    item: String,
    count: i64,
}

struct Recipe {
    makes: i64,
    seconds: i64,
    needs: Vec<Ingredient>,
}

#[derive(Default)]
struct Workshop<'a> {
    stock: HashMap<&'a str, i64>,
    gathered: HashMap<&'a str, i64>,
    seconds: i64,
}

impl<'a> Workshop<'a> {
    fn take(&mut self, recipes: &'a HashMap<String, Recipe>, item: &'a str, count: i64) {
        let have = self.stock.entry(item).or_default();
        if *have >= count {
            *have -= count;
            return;
        }
        let missing = count - *have;
        let Some(recipe) = recipes.get(item) else {
            *self.gathered.entry(item).or_default() += missing;
            *have = 5;
            return;
        };
        let batches = (missing + recipe.makes - 1) / recipe.makes;
        for need in &recipe.needs {
            self.take(recipes, &need.item, need.count * batches);
        }
        self.seconds += recipe.seconds * batches;
        self.stock.insert(item, batches * recipe.makes - missing);
    }
}

fn main() {
    let mut dice = Dice(1);
    let materials = ["oak", "iron", "copper", "glass", "steel", "silver", "gold", "mithril"];
    let forms = ["rod", "plate", "gear", "wire", "ring", "frame", "spring", "lens", "bolt", "chain"];
    let mut recipes = HashMap::new();
    let mut items: Vec<String> = Vec::new();
    for (tier, material) in materials.iter().enumerate() {
        let known = items.len() as i64;
        for form in forms {
            let item = format!("{material} {form}");
            items.push(item.clone());
            if tier == 0 {
                continue;
            }
            let mut recipe = Recipe { makes: 1 + dice.roll(4), seconds: 1 + dice.roll(30), needs: Vec::new() };
            for _ in 0..2 + dice.roll(3) {
                let item = items[(known - 1 - dice.roll(known.min(20))) as usize].clone();
                recipe.needs.push(Ingredient { item, count: 1 + dice.roll(3) });
            }
            recipes.insert(item, recipe);
        }
    }

    let mut checksum = 0;
    for _ in 0..8000 {
        let mut shop = Workshop::default();
        for _ in 0..50 {
            shop.take(&recipes, &items[dice.roll(items.len() as i64) as usize], 1 + dice.roll(5));
        }
        let mut worth = shop.seconds;
        worth += shop.gathered.iter().map(|(item, count)| item.len() as i64 * count).sum::<i64>();
        worth += shop.stock.values().sum::<i64>();
        checksum = (checksum * 31 + worth) % 1000000007;
    }
    println!("{checksum}");
}
