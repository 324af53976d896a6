//! The two layouts of Hadoop's output.

use std::io::{self, Write};

/// Users' text, made harmless to a terminal and to a table's columns.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Cells aligned to the right, with tabs between them.
pub fn row(
    out: &mut dyn Write,
    widths: &[usize],
    cells: impl IntoIterator<Item = impl AsRef<str>>,
) -> io::Result<()> {
    let cells = cells
        .into_iter()
        .zip(widths)
        .map(|(cell, width)| format!("{:>width$}", printable(cell.as_ref())));
    writeln!(out, "{}", cells.collect::<Vec<_>>().join("\t"))
}

/// A title, and a line for each field.
pub fn report(out: &mut dyn Write, title: &str, fields: &[(&str, String)]) -> io::Result<()> {
    writeln!(out, "{title} : ")?;
    fields.iter().try_for_each(|(name, value)| writeln!(out, "\t{name} : {value}"))
}
