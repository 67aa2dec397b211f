//! Times occlusion, world size and streaming, and prints a table for each.

use anyhow::{Context, Result};
use clap::Parser;
use renderq_benches::{Programs, median, run};

struct Table {
    title: &'static str,
    flags: &'static str,
    rounds: usize,
    /// More flags.
    rows: &'static [&'static str],
    /// Places in the report.
    columns: &'static [&'static str],
}

const TABLES: [Table; 4] = [
    Table {
        title: "city",
        flags: "--backend noop --layout city --objects 1000000 --frames 640",
        rounds: 3,
        rows: &["", "--occlusion", "--lod", "--lod --occlusion"],
        columns: &["/visible", "/stages/cull", "/mean_ms"],
    },
    Table {
        title: "city-whole-frame",
        flags: "--headless --layout city --objects 1000000 --warmup 2 --frames 3",
        rounds: 1,
        rows: &["", "--occlusion", "--lod", "--lod --occlusion"],
        columns: &["/visible", "/frame_ms"],
    },
    Table {
        title: "size",
        flags: "--backend noop --far 300",
        rounds: 3,
        rows: &["--objects 1000000", "--objects 10000000"],
        columns: &["/visible", "/mean_ms", "/peak_mb", "/first_frame_ms"],
    },
    Table {
        title: "streaming",
        flags: "--backend noop --stream --frames 200",
        rounds: 3,
        rows: &["--preset small", "--preset variety"],
        columns: &[
            "/stream/idle_p99_ms",
            "/p99_ms",
            "/stream/sent_mb",
            "/stream/device_mb_before",
            "/stream/device_mb_peak",
            "/stream/device_mb_after",
        ],
    },
];

/// Times big worlds, and prints a table for each question.
#[derive(Parser)]
struct Flags {
    /// The tables to print [default: all]
    #[arg(value_parser = TABLES.map(|table| table.title))]
    tables: Vec<String>,
    #[command(flatten)]
    programs: Programs,
}

fn main() -> Result<()> {
    let Flags { tables: chosen, programs } = Flags::parse();
    let stress = programs.stress()?;
    for Table { title, flags, rounds, rows, columns } in TABLES {
        if !chosen.is_empty() && !chosen.iter().any(|it| it == title) {
            continue;
        }
        println!("\n{title}: stress {flags}\n\n| | {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len() + 1));
        let in_turn = rows.iter().cycle().take(rounds * rows.len());
        let reports: Vec<_> = in_turn.map(|row| run(&stress, &format!("{flags} {row}"))).collect::<Result<_>>()?;
        for (index, row) in rows.iter().enumerate() {
            let figure = |column: &&str| {
                let figures = reports[index..].iter().step_by(rows.len()).filter_map(|it| it.pointer(column)?.as_f64());
                median(figures).map(|figure| format!("{figure:.2}")).context("a report lacks a figure")
            };
            println!("| {row} | {} |", columns.iter().map(figure).collect::<Result<Vec<_>>>()?.join(" | "));
        }
    }
    Ok(())
}
