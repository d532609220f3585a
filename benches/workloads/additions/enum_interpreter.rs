//! An interpreter whose instructions are an enum with payloads. Its program sums squares modulo a prime.

use std::hint::black_box;

#[derive(Clone, Copy)]
enum Op {
    Push(i64),
    Load(usize),
    Store(usize),
    Add,
    Multiply,
    Modulo(i64),
    JumpIfLess(usize),
    Halt,
}

fn run(code: &[Op]) -> Option<i64> {
    let (mut stack, mut slots, mut at) = (Vec::new(), vec![0; 2], 0);
    loop {
        at += 1;
        match code[at - 1] {
            Op::Push(value) => stack.push(value),
            Op::Load(slot) => stack.push(slots[slot]),
            Op::Store(slot) => slots[slot] = stack.pop()?,
            Op::Add => {
                let sum = stack.pop()? + stack.pop()?;
                stack.push(sum);
            }
            Op::Multiply => {
                let product = stack.pop()? * stack.pop()?;
                stack.push(product);
            }
            Op::Modulo(divisor) => {
                let rest = stack.pop()? % divisor;
                stack.push(rest);
            }
            Op::JumpIfLess(target) => {
                if stack.pop()? > stack.pop()? {
                    at = target;
                }
            }
            Op::Halt => return Some(slots[1]),
        }
    }
}

fn main() {
    use Op::*;
    let body = [Load(0), Load(0), Multiply, Load(1), Add, Modulo(1_000_000_007), Store(1)];
    let step = [Load(0), Push(1), Add, Store(0), Load(0), Push(10_000_000), JumpIfLess(0), Halt];
    println!("{}", run(black_box(&[&body[..], &step].concat())).expect("the program keeps its stack"));
}
