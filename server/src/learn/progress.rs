/// Where learning code says how it is getting on.
pub trait Progress {
    /// Starts a stage of at most `steps` steps, if it has a limit.
    fn begin(&self, stage: &str, steps: Option<usize>);
    fn reached(&self, step: usize);
    /// The latest dev figures.
    fn figures(&self, figures: &str);
    fn note(&self, message: &str);
}

/// Passes on the stages and steps, but not the lines, for a run of many fits.
pub struct Quiet<'a>(pub &'a dyn Progress);

impl Progress for Quiet<'_> {
    fn begin(&self, stage: &str, steps: Option<usize>) {
        self.0.begin(stage, steps);
    }

    fn reached(&self, step: usize) {
        self.0.reached(step);
    }

    fn figures(&self, _: &str) {}

    fn note(&self, _: &str) {}
}
