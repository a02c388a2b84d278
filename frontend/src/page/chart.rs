//! A line chart's frame, as SVG. It is redrawn as signals change, so it cannot share the static markup of `compare`'s report.

use leptos::prelude::*;

/// The width of a chart's `viewBox`.
pub const WIDTH: f64 = 480.0;
/// The height of a chart's `viewBox`.
pub const HEIGHT: f64 = 220.0;
/// Room for the ticks, left and below.
const MARGIN: f64 = 46.0;

/// The lowest and highest value on each axis.
#[derive(Clone, Copy)]
pub struct Frame {
    pub x: (f64, f64),
    pub y: (f64, f64),
}

impl Frame {
    /// Where a point of the data lies in the `viewBox`.
    pub fn place(self, (x, y): (f64, f64)) -> (f64, f64) {
        let along = |value: f64, (low, high): (f64, f64)| (value - low) / (high - low).max(1e-9);
        (
            MARGIN + along(x, self.x) * (WIDTH - MARGIN - 20.0),
            10.0 + (1.0 - along(y, self.y)) * (HEIGHT - MARGIN - 10.0),
        )
    }

    /// The `points` attribute of a line through these points of the data.
    pub fn points(self, points: impl Iterator<Item = (f64, f64)>) -> String {
        points.map(|point| self.place(point)).map(|(x, y)| format!("{x:.1},{y:.1} ")).collect()
    }

    /// The grid and the labels: `across` has the x axis's ticks, and `up` formats the y axis's.
    pub fn axes(
        self,
        title: &'static str,
        across: Vec<(f64, String)>,
        up: impl Fn(f64) -> String,
    ) -> impl IntoView {
        let level = |step: u8| {
            let value = self.y.0 + f64::from(step) / 4.0 * (self.y.1 - self.y.0);
            let (_, y) = self.place((self.x.0, value));
            view! { <line x1=MARGIN x2=WIDTH - 20.0 y1=y y2=y /> <text x=MARGIN - 6.0 y=y + 4.0 text-anchor="end">{up(value)}</text> }
        };
        let tick = |(value, words)| view! { <text x=self.place((value, 0.0)).0 y=HEIGHT - MARGIN + 18.0 text-anchor="middle">{words}</text> };
        view! {
            {(0..=4).map(level).collect_view()} {across.into_iter().map(tick).collect_view()}
            <text x=(WIDTH + MARGIN) / 2.0 y=HEIGHT - 6.0 text-anchor="middle">{title}</text>
        }
    }
}
