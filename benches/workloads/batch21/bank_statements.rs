// Reconciles each firm's bank statement with its open invoices, by the numbers in the memo or else by the amount.
use rayon::prelude::*;
use std::collections::HashMap;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

struct Invoice {
    number: String,
    customer: usize,
    cents: i64,
    is_paid: bool,
}

struct Payment {
    memo: String,
    customer: usize,
    cents: i64,
}

#[derive(Default)]
struct Firm {
    invoices: Vec<Invoice>,
    payments: Vec<Payment>,
    by_memo: usize,
    by_amount: usize,
}

fn make_firm(id: usize) -> Firm {
    let mut firm = Firm::default();
    for i in 0..400 + scramble(id) % 800 {
        let seed = (id * 2048 + i) * 4;
        let number = format!("INV-{}", 10_000 + i * 7);
        let (customer, cents) = (scramble(seed) % 60, 500 * (1 + scramble(seed + 1) % 300) as i64);
        let mut pay = |memo, cents| firm.payments.push(Payment { memo, customer, cents });
        match scramble(seed + 2) % 6 {
            0 | 1 => pay(format!("Payment of {number} with thanks"), cents),
            2 => pay(format!("ref {} order {seed}", number.to_lowercase()), cents),
            3 => pay("bank transfer".to_string(), cents),
            4 => pay(format!("part of {number}"), cents / 2),
            _ => {}
        }
        firm.invoices.push(Invoice { number, customer, cents, is_paid: false });
    }
    firm.payments.sort_by_cached_key(|payment| scramble(payment.cents as usize + payment.customer));
    firm
}

fn reconcile(firm: &mut Firm) {
    let mut by_number = HashMap::new();
    let mut by_debt: HashMap<_, Vec<usize>> = HashMap::new();
    for (i, invoice) in firm.invoices.iter().enumerate() {
        by_number.insert(invoice.number.clone(), i);
        by_debt.entry((invoice.customer, invoice.cents)).or_default().push(i);
    }
    for payment in &firm.payments {
        if let Some(&index) = payment.memo.to_uppercase().split_whitespace().find_map(|word| by_number.get(word)) {
            let invoice = &mut firm.invoices[index];
            invoice.cents -= payment.cents;
            invoice.is_paid = invoice.cents <= 0;
            firm.by_memo += 1;
        } else if let Some(debts) = by_debt.get(&(payment.customer, payment.cents))
            && let Some(&index) = debts.iter().find(|&&i| !firm.invoices[i].is_paid)
        {
            firm.invoices[index].cents -= payment.cents;
            firm.invoices[index].is_paid = true;
            firm.by_amount += 1;
        }
    }
}

fn main() {
    let mut firms: Vec<_> = (0..800).into_par_iter().map(make_firm).collect();
    firms.par_iter_mut().for_each(reconcile);
    let owed: i64 = firms
        .par_iter()
        .flat_map_iter(|firm| &firm.invoices)
        .filter(|invoice| !invoice.is_paid)
        .map(|invoice| invoice.cents)
        .sum();
    let by_memo: usize = firms.iter().map(|firm| firm.by_memo).sum();
    println!("{by_memo} {} {owed}", firms.iter().map(|firm| firm.by_amount).sum::<usize>());
}
