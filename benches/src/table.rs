//! Markdown tables that line up in a terminal too, printed a row at a time because rows are slow to come.

const NAME_WIDTH: usize = 22;
const NUMBER_WIDTH: usize = 8;

/// A column of names, and then columns of numbers.
pub struct Table {
    widths: Vec<usize>,
}

impl Table {
    /// Prints the heading.
    pub fn start(corner: &str, titles: &[String]) -> Self {
        let table = Self { widths: titles.iter().map(|title| title.len().max(NUMBER_WIDTH)).collect() };
        println!();
        table.row(corner, titles);
        let rules: Vec<_> = table.widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
        table.row(&"-".repeat(NAME_WIDTH), &rules);
        table
    }

    pub fn row(&self, name: &str, cells: &[String]) {
        let cells: String = cells.iter().zip(&self.widths).map(|(cell, width)| format!(" {cell:>width$} |")).collect();
        println!("| {name:NAME_WIDTH$} |{cells}");
    }
}
