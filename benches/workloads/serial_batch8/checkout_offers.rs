// Prices shopping carts at a till, where each cart gets the best three of the shop's special offers.
struct Rng(usize);
impl Rng {
    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

struct Line {
    product: usize,
    aisle: usize,
    price: usize,
    count: usize,
}

trait Offer {
    fn saving(&self, cart: &[Line]) -> usize;
}

struct MultiBuy {
    product: usize,
    group: usize,
}
impl Offer for MultiBuy {
    fn saving(&self, cart: &[Line]) -> usize {
        cart.iter().find(|line| line.product == self.product).map_or(0, |line| line.count / self.group * line.price)
    }
}

struct AisleSale {
    aisle: usize,
    percent: usize,
}
impl Offer for AisleSale {
    fn saving(&self, cart: &[Line]) -> usize {
        let spent: usize =
            cart.iter().filter(|line| line.aisle == self.aisle).map(|line| line.price * line.count).sum();
        spent * self.percent / 100
    }
}

struct CheapestFree {
    aisle: usize,
}
impl Offer for CheapestFree {
    fn saving(&self, cart: &[Line]) -> usize {
        let prices: Vec<usize> = cart.iter().filter(|line| line.aisle == self.aisle).map(|line| line.price).collect();
        if prices.len() >= 3 { *prices.iter().min().unwrap() } else { 0 }
    }
}

fn main() {
    let mut rng = Rng(2024);
    let prices: Vec<usize> = (0..120).map(|_| 50 + rng.below(900)).collect();
    let mut offers: Vec<Box<dyn Offer>> = Vec::new();
    for _ in 0..24 {
        offers.push(match rng.below(3) {
            0 => Box::new(MultiBuy { product: rng.below(120), group: 2 + rng.below(3) }),
            1 => Box::new(AisleSale { aisle: rng.below(12), percent: 5 + rng.below(20) }),
            _ => Box::new(CheapestFree { aisle: rng.below(12) }),
        });
    }

    let (mut takings, mut saved) = (0, 0);
    for _ in 0..100000 {
        let mut cart: Vec<Line> = Vec::new();
        for _ in 0..1 + rng.below(24) {
            let (product, count) = (rng.below(120), 1 + rng.below(3));
            match cart.iter_mut().find(|line| line.product == product) {
                Some(line) => line.count += count,
                None => cart.push(Line { product, aisle: product / 10, price: prices[product], count }),
            }
            takings += prices[product] * count;
        }
        let mut savings: Vec<usize> = offers.iter().map(|offer| offer.saving(&cart)).filter(|&s| s > 0).collect();
        savings.sort_by(|a, b| b.cmp(a));
        saved += savings.iter().take(3).sum::<usize>();
    }
    println!("{} {saved}", takings - saved);
}
