//! The report's three kinds of plot, as inline SVG.

use maud::{Markup, html};
use r2a_statistics::Spread;

const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 250.0;
/// Below a plot, for its ticks and their unit.
const AXIS: f64 = 38.0;
const ROW: f64 = 22.0;
const COLOURS: usize = 5;
/// A circle, a triangle, a square and a diamond, each drawn around the current point.
const SHAPES: [&str; 4] = [
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m0-4.5l4.5 8h-9z",
    "m-3-3h6v6h-6z",
    "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
];

pub enum Plot {
    /// A row for each name, with a mark at its mean and a bar from its low to its high.
    Ranges {
        title: String,
        unit: &'static str,
        rows: Vec<(String, Spread)>,
    },
    /// Accuracy against the logarithm of the training rows.
    Curves {
        title: String,
        lines: Vec<(String, Vec<(usize, Spread)>)>,
    },
    Scatter {
        title: String,
        groups: Vec<(String, Vec<[f32; 2]>)>,
    },
}

/// Maps values, with a little room at each end, to pixels.
struct Scale {
    low: f64,
    high: f64,
    pixels: [f64; 2],
}

impl Scale {
    fn new(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2]) -> Self {
        let Spread { low, high, .. } = Spread::of(values);
        let room = if high > low { 0.06 * (high - low) } else { 1.0 };
        Self { low: low - room, high: high + room, pixels }
    }

    fn at(&self, value: f64) -> f64 {
        let [from, to] = self.pixels;
        (10.0 * (from + (to - from) * (value - self.low) / (self.high - self.low))).round() / 10.0
    }

    /// About five round values, each with its pixel.
    fn ticks(&self) -> Vec<(f64, String)> {
        let least = (self.high - self.low) / 6.0;
        let power = 10f64.powf(least.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least).unwrap_or(10.0);
        let digits = (-step.log10()).ceil().max(0.0) as usize;
        let values = ((self.low / step).ceil() as i64..=(self.high / step).floor() as i64)
            .map(|count| count as f64 * step);
        values.map(|value| (self.at(value), format!("{value:.digits$}"))).collect()
    }
}

impl Plot {
    pub fn draw(&self) -> Markup {
        let (title, (height, drawing), names) = match self {
            Self::Ranges { title, unit, rows } => (title, ranges(unit, rows), Vec::new()),
            Self::Curves { title, lines } => {
                (title, (HEIGHT, curves(lines)), lines.iter().map(|line| &line.0).collect())
            }
            Self::Scatter { title, groups } => {
                (title, (WIDTH, scatter(groups)), groups.iter().map(|group| &group.0).collect())
            }
        };
        html! {
            figure {
                figcaption { (title) }
                svg viewBox={ "0 0 " (WIDTH) " " (height) } role="img" aria-label={ "Plot: " (title) } { (drawing) }
                @if !names.is_empty() {
                    ul.legend { @for (series, name) in names.iter().enumerate() {
                        li { svg width="16" height="10" aria-hidden="true" class=(colour(series)) { (mark(series, 6.0, 5.0)) } (name) }
                    } }
                }
            }
        }
    }
}

fn ranges(unit: &str, rows: &[(String, Spread)]) -> (f64, Markup) {
    const LETTERS: usize = 22;
    let longest = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(LETTERS);
    let left = 12.0 + 6.8 * longest as f64;
    let bottom = 4.0 + ROW * rows.len() as f64;
    let x = Scale::new(rows.iter().flat_map(|(_, spread)| [spread.low, spread.high]), [left, WIDTH - 10.0]);
    let drawing = html! {
        (x_axis(&x.ticks(), bottom, unit))
        @for (place, (name, spread)) in rows.iter().enumerate() {
            @let y = ROW * (place as f64 + 0.6);
            text x=(left - 8.0) y=(y + 4.0) text-anchor="end" { (name.chars().take(LETTERS).collect::<String>()) }
            g class=(colour(0)) {
                title { (name) ": " (format!("{:.2}", spread.mean)) }
                (stroke(format!("M{} {y}H{}", x.at(spread.low), x.at(spread.high))))
                (mark(0, x.at(spread.mean), y))
            }
        }
    };
    (bottom + AXIS, drawing)
}

fn curves(lines: &[(String, Vec<(usize, Spread)>)]) -> Markup {
    let points = lines.iter().flat_map(|(_, points)| points);
    let bottom = HEIGHT - AXIS;
    let x = Scale::new(points.clone().map(|(rows, _)| (*rows as f64).ln()), [44.0, WIDTH - 10.0]);
    let y = Scale::new(points.clone().flat_map(|(_, spread)| [spread.low, spread.high]), [bottom, 4.0]);
    let across = |rows: usize| x.at((rows as f64).ln());
    let sizes: std::collections::BTreeSet<_> = points.map(|(rows, _)| *rows).collect();
    let mut ticks: Vec<_> = sizes.into_iter().map(|rows| (across(rows), rows.to_string())).collect();
    ticks.dedup_by(|next, kept| next.0 - kept.0 < 32.0);
    html! {
        (x_axis(&ticks, bottom, "training rows"))
        text transform={ "translate(11 " (bottom / 2.0) ")rotate(-90)" } text-anchor="middle" { "test accuracy, %" }
        @for (at, label) in y.ticks() {
            path.grid d={ "M44 " (at) "H" (WIDTH - 10.0) } {}
            text x="40" y=(at + 4.0) text-anchor="end" { (label) }
        }
        @for (series, (name, points)) in lines.iter().enumerate() {
            g class=(colour(series)) {
                @let corners: Vec<_> = points.iter().map(|(rows, spread)| format!("{} {}", across(*rows), y.at(spread.mean))).collect();
                (stroke(format!("M{}", corners.join("L"))))
                @for (rows, spread) in points {
                    g {
                        title { (name) ", " (rows) " rows: " (spread) }
                        (stroke(format!("M{} {}V{}", across(*rows), y.at(spread.low), y.at(spread.high))))
                        (mark(series, across(*rows), y.at(spread.mean)))
                    }
                }
            }
        }
    }
}

/// A t-SNE map's axes mean nothing, so it has none.
fn scatter(groups: &[(String, Vec<[f32; 2]>)]) -> Markup {
    let points = groups.iter().flat_map(|(_, points)| points);
    let [x, y] =
        [0, 1].map(|axis| Scale::new(points.clone().map(move |point| point[axis].into()), [0.0, WIDTH]));
    html! {
        rect.grid x="0.5" y="0.5" width=(WIDTH - 1.0) height=(WIDTH - 1.0) {}
        @for (series, (_, points)) in groups.iter().enumerate() {
            g class=(colour(series)) fill-opacity="0.6" {
                @for &[across, down] in points { (mark(series, x.at(across.into()), y.at(down.into()))) }
            }
        }
    }
}

fn x_axis(ticks: &[(f64, String)], bottom: f64, unit: &str) -> Markup {
    html! {
        @for (at, label) in ticks {
            path.grid d={ "M" (at) " 4V" (bottom) } {}
            text x=(at) y=(bottom + 15.0) text-anchor="middle" { (label) }
        }
        text x=(WIDTH - 10.0) y=(bottom + 32.0) text-anchor="end" { (unit) }
    }
}

fn colour(series: usize) -> String {
    format!("series-{}", series % COLOURS)
}

fn mark(series: usize, x: f64, y: f64) -> Markup {
    html! { path fill="currentColor" d={ "M" (x) " " (y) (SHAPES[series % SHAPES.len()]) } {} }
}

fn stroke(outline: String) -> Markup {
    html! { path fill="none" stroke="currentColor" stroke-width="1.5" d=(outline) {} }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_even_for_one_value() {
        let labels = |values: &[f64]| -> Vec<_> {
            Scale::new(values.iter().copied(), [0.0, 100.0])
                .ticks()
                .into_iter()
                .map(|(_, label)| label)
                .collect()
        };
        assert_eq!(labels(&[71.3, 88.0]), ["75", "80", "85"]);
        assert_eq!(labels(&[0.31, 0.62]), ["0.3", "0.4", "0.5", "0.6"]);
        assert_eq!(labels(&[50.0]), ["49.0", "49.5", "50.0", "50.5", "51.0"]);
    }
}
