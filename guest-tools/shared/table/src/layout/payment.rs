//! The end of a receipt or an invoice. Its total is followed by how it was paid, and those rows have
//! the same money in them again.

use super::amounts::{Amounts, is_near};

/// A total that has more rows after it is in the middle of a table.
pub const MAX_ROWS: u64 = 30;
const PAYMENT_WORDS: [&str; 30] = [
    "cash",
    "tender",
    "tendered",
    "paid",
    "payment",
    "card",
    "visa",
    "mastercard",
    "maestro",
    "amex",
    "paypal",
    "bar",
    "bargeld",
    "gegeben",
    "bezahlt",
    "karte",
    "kartenzahlung",
    "girocard",
    "espèces",
    "carte",
    "efectivo",
    "tarjeta",
    "contanti",
    "contant",
    "наличными",
    "现金",
    "实收",
    "現金",
    "お預り",
    "お預かり",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Data,
    /// It is called a total, but the rows before it give another sum. One of them may be misread.
    NamedTotal,
    Sum,
}

/// One of a table's last rows.
pub struct Line {
    pub place: u64,
    pub number: u64,
    /// Its first cell of words.
    pub label: String,
    pub amounts: Amounts,
    pub role: Role,
    /// How many rows of data come before it.
    pub items: u64,
}

impl Line {
    fn names_payment(&self) -> bool {
        let label = self.label.to_lowercase();
        let mut words = label.split(|c: char| !c.is_alphabetic());
        words.any(|word| PAYMENT_WORDS.contains(&word))
    }
}

/// The lines from the bill's total on, if they show that it was paid.
pub fn closing(lines: &[Line]) -> Option<&[Line]> {
    // Rows that a later total adds up are data, such as the tax after a subtotal.
    let last_sum = lines.iter().rposition(|line| line.role == Role::Sum);
    let start = (last_sum.unwrap_or(0)..lines.len()).find(|&index| {
        let total = &lines[index];
        total.role != Role::Data && is_paid(total, &lines[..index], &lines[index + 1..])
    })?;
    Some(&lines[start..])
}

/// A word alone does not tell, since "Cash" is also an account, so the amounts must fit too.
fn is_paid(total: &Line, before: &[Line], after: &[Line]) -> bool {
    let Some((column, due)) = total.amounts.last_key_value() else {
        return false;
    };
    // In a list of expenses, "Card" is the label of many rows, on both sides of a subtotal.
    let is_new = |line: &&Line| before.iter().all(|item| item.label != line.label);
    let after = Vec::from_iter(after.iter().filter(is_new));
    // With a decimal point, and with a decimal comma.
    (0..2).any(|reading| {
        let due = due[reading];
        let amount = |line: &&Line| Some(line.amounts.get(column)?[reading].abs());
        let payments = after.iter().filter(|line| line.names_payment());
        let mut paid = Vec::from_iter(payments.filter_map(amount));
        paid.push(paid.iter().sum());
        let fits = |&paid: &f64| {
            // What is over is the change, and what is missing is still due. Either has its own row.
            let rest = (paid - due).abs();
            let rows = after
                .iter()
                .filter_map(amount)
                .filter(|a| is_near(*a, rest));
            paid > 0.0 && (is_near(due, paid) || rows.count() > usize::from(is_near(paid, rest)))
        };
        // This holds in any language, but a round amount or a lone item's price can recur by chance.
        let is_repeated = total.role == Role::Sum
            && total.items > 1
            && due.fract() != 0.0
            && after.iter().any(|line| amount(line) == Some(due));
        total.items > 0 && due > 0.0 && (paid.iter().any(fits) || is_repeated)
    })
}
