use super::*;
use std::convert::Infallible;

/// Rows are lines, and cells are separated by `|`.
struct Typed<'a>(&'a str);

impl Grid for Typed<'_> {
    type Error = Infallible;

    fn scan(
        &self,
        _: Option<&[u32]>,
        visit: &mut dyn FnMut(Row<'_>) -> bool,
    ) -> Result<(), Infallible> {
        let mut follows = Break::None;
        for (line, number) in self.0.lines().zip(1..) {
            let cells = Vec::from_iter(
                (0..)
                    .zip(line.split('|'))
                    .filter_map(|(column, text)| Some((column, Cell::of_text(text)?))),
            );
            if cells.is_empty() {
                follows = Break::EmptyRows;
            } else if !visit(Row {
                number,
                follows: std::mem::take(&mut follows),
                is_hidden: false,
                cells: &cells,
            }) {
                break;
            }
        }
        Ok(())
    }
}

/// Each table in the same form, with text in quotes, and all notes.
fn read(text: &str) -> (String, String) {
    let (grid, mut tables, mut notes) = (Typed(text), Vec::new(), Vec::new());
    for table in find(&grid).unwrap() {
        let profiles = profile(&grid, &table, &Vec::from_iter(0..table.columns.len())).unwrap();
        let mut lines =
            vec![Vec::from_iter(table.columns.iter().map(|column| &*column.name)).join("|")];
        let show = |value| match value {
            Some(Value::Text(text)) => format!("'{text}'"),
            Some(Value::Real(number)) => number.to_string(),
            _ => String::new(),
        };
        let show_row = |row: Row<'_>| {
            let values = table
                .columns
                .iter()
                .zip(&profiles)
                .map(|(column, profile)| {
                    row.get(column.index)
                        .map(|cell| profile.reading.value(cell))
                        .map(|value| match value {
                            Value::Text(text) => Value::Text(text.into_owned().into()),
                            Value::Real(number) => Value::Real(number),
                            _ => Value::Null,
                        })
                });
            lines.push(Vec::from_iter(values.map(show)).join("|"));
            true
        };
        table.scan(&grid, &[], show_row).unwrap();
        assert_eq!(lines.len() as u64, 1 + table.row_count, "{text}");
        tables.push(lines.join("\n"));
        notes.extend(
            table
                .notes
                .into_iter()
                .chain(profiles.into_iter().flat_map(|profile| profile.notes)),
        );
    }
    (tables.join("\n\n"), notes.join(" "))
}

#[test]
fn what_surrounds_a_table_is_left_out_and_named() {
    const CLEAN: &str = "Region|Amount\n'North'|10\n'South'|7";
    for (text, note) in [
        (
            "Sales\nby region\n\nRegion|Amount\nNorth|10\n\n\nSouth|7",
            "\"Sales\"",
        ),
        (
            "Account|123\nPeriod|Q1\n\nRegion|Amount\nNorth|10\nSouth|7",
            "\"Account\"",
        ),
        (
            "Report|Sales\nDate|2026-01-01\n\nRegion|Amount\nNorth|10\nSouth|7",
            "\"Report\"",
        ),
        ("\n|Region|Amount\n\n|North|10\n\n|South|7\n", ""),
        (
            "Region|Amount\nNorth|10\nSouth|7\nTotal|17\nSource: ledger",
            "row 4 \"Total\"",
        ),
        ("Region|Amount\nNorth|10\nSouth|7\nTotal|99", "row 4"),
        ("Region|Amount\nNorth|10\nSouth|7\n|17", "adds up"),
        ("Region|Amount\nTotal|17\nNorth|10\nSouth|7", "row 2"),
        (
            "Region|Amount\nNorth|10\nRegion|Amount\nSouth|7\n\nUnpaid",
            "repeated",
        ),
    ] {
        let (tables, notes) = read(text);
        assert_eq!(tables, CLEAN, "{text}");
        assert!(notes.contains(note), "{text}: {notes}");
    }
}

#[test]
fn a_bills_payment_is_no_item() {
    for (end, first_left_out) in [
        ("Total|17.50\nCash|20.00\nChange|2.50", "Total"),
        ("SUMME EUR|17.50\nEC-Karte|-17.50", "SUMME EUR"),
        ("Total|17.50\nGift card|10.00\nVISA 1850|7.50", "Total"),
        ("Total|17.50\nPaid|10.00\nBalance due|7.50", "Total"),
        ("Total|17.50\nKortti|17.50\nALV 14|2.15", "Total"),
        ("Total|11.50\nCash|20.00\nChange|8.50", "Total"),
        ("Subtotal|17.50\nTotal|17.50\nPaid|17.50", "Total"),
        (
            "Gross Amount :|17.50\nNet Amount|17.50\nTender|17.50\nChange|0.00",
            "Net Amount",
        ),
    ] {
        let (tables, notes) = read(&format!("Item|Price\nTea|10.00\nCake|7.50\n{end}"));
        assert_eq!(tables, "Item|Price\n'Tea'|10\n'Cake'|7.5", "{end}");
        assert!(
            notes.contains(&format!("\"{first_left_out}\" on.")),
            "{end}: {notes}"
        );
    }
    assert_eq!(
        read("Item|Price\nTea|10\nTotal|10\nCash|20\nChange|10").0,
        "Item|Price\n'Tea'|10"
    );
}

#[test]
fn rows_after_a_total_are_data_unless_they_pay_it() {
    for (end, kept) in [
        ("Total|17\nOil|17\nGas|3", "'Oil'|17\n'Gas'|3"),
        (
            "Total|17\nVideo card|400\nDesk|90",
            "'Video card'|400\n'Desk'|90",
        ),
        ("Total|17\nCard|8.5\nDesk|9", "'Card'|8.5\n'Desk'|9"),
        ("Total|45.2\nShell|45.2", "'Total'|45.2\n'Shell'|45.2"),
        ("Total|17\nCash|5\nBank|40", "'Cash'|5\n'Bank'|40"),
        (
            "Total fixed|17\nCash|20\nBank|3\nTotal assets|40",
            "'Cash'|20\n'Bank'|3",
        ),
        ("Subtotal|17\nTax|3\nTotal|20\nVisa|20", "'Tax'|3"),
        ("Card|3\nTotal|20\nCard|30", "'Card'|3\n'Card'|30"),
        ("Net amount|4\nCard|30", "'Net amount'|4\n'Card'|30"),
    ] {
        assert_eq!(
            read(&format!("Item|Sum\nLand|10\nVans|7\n{end}")).0,
            format!("Item|Sum\n'Land'|10\n'Vans'|7\n{kept}"),
            "{end}"
        );
    }
}

#[test]
fn headers_and_tables_of_every_shape_are_found() {
    for (text, expected) in [
        ("North|10\nSouth|7", "A|B\n'North'|10\n'South'|7"),
        (
            "Name|2025|2026\nAda|1|2\nBob|3|4",
            "Name|2025|2026\n'Ada'|1|2\n'Bob'|3|4",
        ),
        ("|Amount\n0|5\n1|6", "A|Amount\n0|5\n1|6"),
        ("a|A||b\n1|2|3|4", "a|A_2|C|b\n1|2|3|4"),
        (
            "|Sales||Cost\nShop|Q1|Q2|Q1|Q2\nx|1|2|3|4\ny|1|2|3|4",
            "Shop|Sales Q1|Sales Q2|Cost Q1|Cost Q2\n'x'|1|2|3|4\n'y'|1|2|3|4",
        ),
        (
            "Shop|Sales|\n|2025|2026\nx|1|2\ny|3|4",
            "Shop|Sales 2025|Sales 2026\n'x'|1|2\n'y'|3|4",
        ),
        (
            "Name|Town\nAda|Leeds\n\nBob|York\nCy|Bath",
            "Name|Town\n'Ada'|'Leeds'\n'Bob'|'York'\n'Cy'|'Bath'",
        ),
        (
            "Shop|Sum\nx|1\ny|2\n\nCosts\nItem|Cost\nz|3",
            "Shop|Sum\n'x'|1\n'y'|2\n\nItem|Cost\n'z'|3",
        ),
        (
            "Shop|Sum||Item|Cost\nx|1||z|3\ny|2",
            "Shop|Sum\n'x'|1\n'y'|2\n\nItem|Cost\n'z'|3",
        ),
        (
            "Firm|Sum\nShell|5\nTotal|9\nTotal Energies|3\nBP|4",
            "Firm|Sum\n'Shell'|5\n'Total'|9\n'Total Energies'|3\n'BP'|4",
        ),
        (
            "Land|Shop|Sum\nN|x|1\nN|y|2\nN Total||3\nS|z|5\nS Total||5\nGrand Total||8",
            "Land|Shop|Sum\n'N'|'x'|1\n'N'|'y'|2\n'S'|'z'|5",
        ),
        ("Shop|Sum", "Shop|Sum"),
    ] {
        assert_eq!(read(text).0, expected, "{text}");
    }
}

#[test]
fn a_column_is_read_in_one_way_or_stays_text() {
    for (cells, expected, note) in [
        (
            "£1,200.50;(£200.25);£ 3-;-£.5",
            "1200.5;-200.25;-3;-0.5",
            "1200.5",
        ),
        ("1.200,50 €;1.234 EUR;\u{2212}7", "1200.5;1234;-7", "1234"),
        ("1 200,5;1'000;12,-", "1200.5;1000;12", "1200.5"),
        ("1,00,000;1.5E+3;1e-05", "100000;1500;0.00001", ""),
        ("7.3%;15 %", "0.073;0.15", "0.073"),
        ("$1,234;$5", "1234;5", ""),
        ("1,234;5", "'1,234';'5'", "thousands or decimals"),
        ("1.5;2,5;1.234", "'1.5';'2,5';'1.234'", "both"),
        ("$5;€6", "'$5';'€6'", "currencies"),
        ("00417;90210", "'00417';'90210'", "codes"),
        ("1;2;3;12b", "'1';'2';'3';'12b'", "codes"),
        (
            "+4930123456;+4930123457",
            "'+4930123456';'+4930123457'",
            "codes",
        ),
        ("4;4;see note;n/a", "4;4;;", "2 values"),
        (
            "03.04.2026;5. März 2026",
            "'2026-04-03';'2026-03-05'",
            "2026-04-03",
        ),
        (
            "3/4/26 9:05 PM;12/25/26 12:00 AM",
            "'2026-03-04 21:05:00';'2026-12-25'",
            "2026-03-04",
        ),
        (
            "Monday, January 5th, 2026;05-Feb-26;2026/3/1",
            "'2026-01-05';'2026-02-05';'2026-03-01'",
            "",
        ),
        (
            "2026-01-05T10:00:00.50+0100;2026-01-05T10:00Z",
            "'2026-01-05 10:00:00.5+01:00';'2026-01-05 10:00:00'",
            "",
        ),
        (
            "03/04/2026;05/04/2026",
            "'03/04/2026';'05/04/2026'",
            "month",
        ),
        ("1.2.10;1.2.11", "'1.2.10';'1.2.11'", ""),
    ] {
        let (table, notes) = read(&format!("Value\n{}", cells.replace(';', "\n")));
        assert_eq!(table, format!("Value\n{}", expected.replace(';', "\n")));
        assert!(notes.contains(note), "{cells}: {notes}");
    }
}

#[test]
fn another_column_can_tell_how_one_is_meant() {
    let grid = Typed("Count|Price|From|To\n1.234|2,5|03/04/2026|25/04/2026");
    let table = &find(&grid).unwrap()[0];
    let profiles = profile(&grid, table, &[0, 2]).unwrap();
    assert_eq!(
        profiles[0].reading.value(Cell::Text("1.234")),
        Value::Real(1234.0)
    );
    assert_eq!(
        profiles[1].reading.value(Cell::Text("03/04/2026")),
        Value::Text("2026-04-03".into())
    );
}
