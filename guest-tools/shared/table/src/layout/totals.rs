//! Which rows are totals. A label alone does not tell, since a firm can be called Total, so the rows
//! are added up.

use super::amounts::{Amounts, adds_up, amounts};
use super::body::Body;
use super::payment::{self, Line, Role};
use crate::grid::{Cell, Grid, Row};
use crate::number;
use crate::{counted, quoted};
use std::collections::BTreeSet;

fn label(row: Row<'_>) -> &str {
    let words = row.cells.iter().find_map(|(_, cell)| match *cell {
        Cell::Text(text) if number::parse(text).is_none() => Some(text),
        _ => None,
    });
    words.unwrap_or_default()
}

#[derive(Default)]
struct Adder {
    /// Of all rows so far that are no totals, and of those since the last total.
    all: (Amounts, u64),
    section: (Amounts, u64),
    /// A total above the data.
    leading: Option<(u64, Amounts)>,
    confirmed: BTreeSet<u64>,
    last_of_data: u64,
    last_lines: Vec<Line>,
}

impl Adder {
    fn add(&mut self, body: &Body, place: u64, row: Row<'_>) {
        let items = self.all.1;
        let is_sum = self.add_up(body, place, row);
        if place + payment::MAX_ROWS >= body.table.rows.end {
            let role = match body.totals.get(&place) {
                _ if is_sum => Role::Sum,
                Some(total) if total.is_clear => Role::NamedTotal,
                _ => Role::Data,
            };
            self.last_lines.push(Line {
                place,
                number: row.number,
                label: label(row).into(),
                amounts: amounts(row).collect(),
                role,
                items,
            });
        }
    }

    /// Whether the row is the sum of rows before it.
    fn add_up(&mut self, body: &Body, place: u64, row: Row<'_>) -> bool {
        if let Some(total) = body.totals.get(&place) {
            let own = Amounts::from_iter(amounts(row));
            let enough = if total.is_sparse && !total.label.is_empty() {
                1
            } else {
                2
            };
            let is_sum = [&self.section, &self.all]
                .into_iter()
                .any(|(sums, rows)| *rows >= enough && adds_up(&own, sums));
            if is_sum || (total.is_clear && total.is_sparse) {
                self.confirmed.insert(place);
                self.section = Default::default();
                return is_sum;
            }
            if self.all.1 == 0 && self.leading.is_none() {
                self.leading = Some((place, own));
                return false;
            }
        }
        if body.totals.get(&place).is_none_or(|total| !total.is_clear) {
            self.last_of_data = place;
        }
        for (column, values) in amounts(row) {
            for (sums, _) in [&mut self.all, &mut self.section] {
                let sum = sums.entry(column).or_default();
                *sum = [sum[0] + values[0], sum[1] + values[1]];
            }
        }
        (self.all.1, self.section.1) = (self.all.1 + 1, self.section.1 + 1);
        false
    }

    fn finish(mut self, body: &mut Body) {
        self.confirmed.extend(
            self.leading
                .filter(|(_, own)| self.all.1 > 1 && adds_up(own, &self.all.0))
                .map(|(place, _)| place),
        );
        if let Some(closing @ [total, ..]) = payment::closing(&self.last_lines) {
            body.table.rows.end = total.place;
            body.table.row_count -= closing.len() as u64;
            body.table.notes.push(format!(
                "Left out as the total and its payment: {}, from row {} {} on.",
                counted(closing.len() as u64, "row"),
                total.number,
                quoted(&total.label)
            ));
        }
        let (mut left_out, mut kept) = (Vec::new(), Vec::new());
        for (place, total) in body.totals.range(body.table.rows.clone()) {
            let name = match &*total.label {
                "" => format!("row {}, which adds up the others", total.number),
                label => format!("row {} {}", total.number, quoted(label)),
            };
            // One that ends the table is a total even if it is wrong.
            if self.confirmed.contains(place)
                || (total.is_clear && *place > self.last_of_data && body.table.row_count > 1)
            {
                body.table.left_out.insert(*place);
                body.table.row_count -= 1;
                left_out.push(name);
            } else if total.is_clear {
                kept.push(name);
            }
        }
        for (names, sentence) in [
            (left_out, "Left out as a total"),
            (kept, "Kept as data, since it is not the sum of other rows"),
        ] {
            match names.len() {
                0 => {}
                1..=3 => body
                    .table
                    .notes
                    .push(format!("{sentence}: {}.", names.join(", "))),
                count => body.table.notes.push(format!(
                    "{sentence}: {}, such as {}.",
                    counted(count as u64, "row"),
                    names[0]
                )),
            }
        }
    }
}

/// Takes one more pass over the grid, if any row may be a total.
pub fn settle<G: Grid + ?Sized>(grid: &G, bodies: &mut [Body]) -> Result<(), G::Error> {
    bodies.iter_mut().for_each(Body::close);
    let mut checked = Vec::from_iter(
        bodies
            .iter_mut()
            .filter(|body| !body.totals.is_empty())
            .map(|body| (body, Adder::default())),
    );
    let (mut place, mut first_open) = (0, 0);
    if !checked.is_empty() {
        grid.scan(None, &mut |row| {
            first_open += checked[first_open..]
                .iter()
                .take_while(|(body, _)| body.table.rows.end <= place)
                .count();
            for (body, adder) in checked[first_open..]
                .iter_mut()
                .take_while(|(body, _)| body.table.rows.start <= place)
            {
                let own = row.within(&body.table.span);
                if place < body.table.rows.end
                    && !own.cells.is_empty()
                    && !body.table.left_out.contains(&place)
                {
                    adder.add(body, place, own);
                }
            }
            place += 1;
            first_open < checked.len()
        })?;
    }
    checked
        .into_iter()
        .for_each(|(body, adder)| adder.finish(body));
    Ok(())
}
