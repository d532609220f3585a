//! A dispatcher on handles with downcasts: traders take messages from a queue, find out each one's class, and answer it.

use std::any::Any;
use std::hint::black_box;
use std::rc::Rc;

const TRADERS: usize = 64;
const REQUESTS: usize = 50;

struct Lehmer(i64);

impl Lehmer {
    fn next(&mut self) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0
    }

    fn below(&mut self, n: i64) -> i64 {
        self.next() % n
    }
}

#[derive(Clone, Copy)]
struct Route {
    sender: usize,
    receiver: usize,
}

impl Route {
    fn back(self) -> Route {
        Route { sender: self.receiver, receiver: self.sender }
    }
}

trait Message: Any {
    fn route(&self) -> Route;
}

struct Ask {
    route: Route,
    count: i64,
}

struct Offer {
    route: Route,
    count: i64,
    price: i64,
}

struct Payment {
    route: Route,
    amount: i64,
}

struct Refusal {
    route: Route,
}

impl Message for Ask {
    fn route(&self) -> Route {
        self.route
    }
}

impl Message for Offer {
    fn route(&self) -> Route {
        self.route
    }
}

impl Message for Payment {
    fn route(&self) -> Route {
        self.route
    }
}

impl Message for Refusal {
    fn route(&self) -> Route {
        self.route
    }
}

struct Trader {
    stock: i64,
    gold: i64,
    price: i64,
}

impl Trader {
    fn receive(&mut self, message: &dyn Any, outbox: &mut Vec<Rc<dyn Message>>) {
        if let Some(ask) = message.downcast_ref::<Ask>() {
            let route = ask.route.back();
            if self.stock >= ask.count {
                outbox.push(Rc::new(Offer { route, count: ask.count, price: self.price }));
            } else {
                self.stock += 15;
                self.price += 3;
                outbox.push(Rc::new(Refusal { route }));
            }
        } else if let Some(offer) = message.downcast_ref::<Offer>() {
            let (route, amount) = (offer.route.back(), offer.count * offer.price);
            if offer.price <= self.price + 2 && amount <= self.gold {
                self.gold -= amount;
                outbox.push(Rc::new(Payment { route, amount }));
            } else {
                outbox.push(Rc::new(Refusal { route }));
            }
        } else if let Some(payment) = message.downcast_ref::<Payment>() {
            self.gold += payment.amount;
            self.stock = 0.max(self.stock - 1 - payment.amount % 5);
        } else if message.is::<Refusal>() && self.price > 5 {
            self.price -= 1;
        }
    }
}

fn main() {
    let mut rng = Lehmer(1);
    let mut traders: Vec<_> = (0..TRADERS).map(|_| Box::new(Trader { stock: 20, gold: 1000, price: 10 })).collect();

    let mut inbox: Vec<Rc<dyn Message>> = Vec::new();
    let mut outbox: Vec<Rc<dyn Message>> = Vec::new();
    let mut checksum = 0;
    for tick in 0..black_box(46000) {
        for _ in 0..REQUESTS {
            let route = Route { sender: rng.next() as usize % TRADERS, receiver: rng.next() as usize % TRADERS };
            outbox.push(Rc::new(Ask { route, count: 1 + rng.below(6) }));
        }
        std::mem::swap(&mut inbox, &mut outbox);
        for message in &inbox {
            traders[message.route().receiver].receive(&**message, &mut outbox);
        }
        checksum += inbox.len() as i64 + traders[tick % TRADERS].gold;
        inbox.clear();
    }
    println!("{checksum}");
}
