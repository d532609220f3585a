// Replays a day of orders on an exchange: each stock has a book, in which buyers and sellers meet by price and time.
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const STOCKS: i64 = 280;
const ORDERS: usize = 40_000;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Buy,
    Sell,
}

struct Order {
    side: Side,
    price: i64,
    shares: i64,
}

struct Feed {
    seed: i64,
    fair: i64,
}

impl Feed {
    fn draw(&mut self, limit: i64) -> i64 {
        self.seed = (self.seed * 1103515245 + 12345) & 0x7FFFFFFF;
        (self.seed >> 8) % limit
    }

    fn next(&mut self) -> Order {
        self.fair += self.draw(3) - 1;
        let side = if self.draw(2) == 0 { Side::Buy } else { Side::Sell };
        let patience = self.draw(24) - 8;
        let price = if side == Side::Buy { self.fair - patience } else { self.fair + patience };
        Order { side, price, shares: 10 * (1 + self.draw(30)) }
    }
}

#[derive(Default)]
struct Book {
    bids: BinaryHeap<Reverse<(i64, usize)>>,
    asks: BinaryHeap<Reverse<(i64, usize)>>,
    unfilled: Vec<i64>,
    trades: i64,
    turnover: i64,
}

impl Book {
    fn submit(&mut self, order: &Order) {
        let (own, waiting, limit) = match order.side {
            Side::Buy => (&mut self.bids, &mut self.asks, order.price),
            Side::Sell => (&mut self.asks, &mut self.bids, -order.price),
        };
        let mut shares = order.shares;
        while shares > 0
            && let Some(&Reverse((rank, id))) = waiting.peek()
        {
            if rank > limit {
                break;
            }
            let traded = shares.min(self.unfilled[id]);
            shares -= traded;
            self.unfilled[id] -= traded;
            self.trades += 1;
            self.turnover += traded * rank.abs();
            if self.unfilled[id] == 0 {
                waiting.pop();
            }
        }
        if shares > 0 {
            own.push(Reverse((-limit, self.unfilled.len())));
        }
        self.unfilled.push(shares);
    }
}

struct Summary {
    trades: i64,
    turnover: i64,
    waiting: i64,
}

fn main() {
    let summaries: Vec<Summary> = (0..STOCKS)
        .into_par_iter()
        .map(|stock| {
            let mut feed = Feed { seed: stock * 7919 + 1, fair: 10_000 };
            let mut book = Book::default();
            for _ in 0..ORDERS {
                book.submit(&feed.next());
            }
            Summary {
                trades: book.trades,
                turnover: book.turnover,
                waiting: (book.bids.len() + book.asks.len()) as i64,
            }
        })
        .collect();
    println!("{}", summaries.iter().map(|day| day.turnover + day.trades * 7 + day.waiting).sum::<i64>());
}
