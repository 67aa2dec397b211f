//! A bar chart of ratios, as SVG.

use std::fmt::Write;

const WIDTH: f64 = 720.0;
const ROW: f64 = 30.0;
/// Where the bars begin, and the room that they leave for their captions.
const LEFT: f64 = 90.0;
const RIGHT: f64 = 210.0;
const TOP: f64 = 44.0;

/// One workload's frame times.
pub struct Bar {
    /// The workload.
    pub name: String,
    /// renderq's milliseconds.
    pub ours: f64,
    /// Bevy's.
    pub theirs: f64,
}

/// How many times as fast renderq is on each workload.
pub fn chart(title: &str, bars: &[Bar]) -> Result<String, std::fmt::Error> {
    let longest = bars.iter().map(|bar| bar.theirs / bar.ours).fold(1.0, f64::max);
    let (height, mut svg) = (TOP + ROW * bars.len() as f64 + 8.0, String::new());
    let text = |x: f64, y: f64, style: &str, words: &str| {
        format!(r#"<text x="{x:.0}" y="{y:.0}" {style}>{}</text>"#, words.replace('&', "&amp;").replace('<', "&lt;"))
    };
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="14">"#
    )?;
    writeln!(
        svg,
        r#"<rect width="100%" height="100%" fill="white"/>{}"#,
        text(LEFT, 26.0, r#"font-weight="bold""#, title)
    )?;
    for (row, Bar { name, ours, theirs }) in bars.iter().enumerate() {
        let (top, length) = (TOP + ROW * row as f64, theirs / ours / longest * (WIDTH - LEFT - RIGHT));
        writeln!(
            svg,
            r#"{}<rect x="{LEFT}" y="{top}" width="{length:.0}" height="22" fill="steelblue"/>{}"#,
            text(LEFT - 8.0, top + 16.0, r#"text-anchor="end""#, name),
            text(
                LEFT + length + 8.0,
                top + 16.0,
                "",
                &format!("{:.0}× ({ours:.2} against {theirs:.1} ms)", theirs / ours)
            ),
        )?;
    }
    Ok(svg + "</svg>\n")
}
