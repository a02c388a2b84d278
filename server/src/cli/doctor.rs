use std::env::consts::{ARCH, OS};

use anyhow::{Result, ensure};
use clap::Args;
use r2a_learn::device::DeviceChoice;
use r2a_learn::doctor::{Check, examine};
use r2a_shared::tables::Table;
use serde_json::json;

use super::terminal::Terminal;
use super::{print, print_line};

#[derive(Args)]
pub struct Doctor {
    /// What to check beside the CPU
    #[arg(long, value_enum, default_value_t = DeviceChoice::Auto)]
    device: DeviceChoice,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let terminal = Terminal::default();
        let gpu = Some(self.device.open()?).filter(|compute| compute.is_gpu);
        let checks = examine(gpu.as_ref(), &terminal)?;
        terminal.clear();
        let version = format!("r2a {} on {OS}, {ARCH}", env!("CARGO_PKG_VERSION"));
        let cpu = DeviceChoice::Cpu.open()?.description;
        let gpu = gpu.map(|gpu| gpu.description);
        let faults = checks.iter().filter(|check| check.fault.is_some()).count();
        if self.json {
            print_line(&json!({"version": version, "cpu": cpu, "gpu": gpu, "checks": checks}))?;
        } else {
            let absence = || match (self.device != DeviceChoice::Cpu).then(|| DeviceChoice::Gpu.open()) {
                None => "not asked for".into(),
                Some(Ok(software)) => format!("none; there is only {}", software.description),
                Some(Err(cause)) => cause.to_string(),
            };
            let verdict = if faults == 0 { "All is well.".into() } else { format!("Failed: {faults}.") };
            print(&format!(
                "{version}\ncpu: {cpu}\ngpu: {}\n\n{}\n{verdict}\n",
                gpu.unwrap_or_else(absence),
                table(&checks)
            ))?;
        }
        ensure!(
            faults == 0,
            "{faults} of the {} checks failed; if they are the GPU's, use --device cpu",
            checks.len()
        );
        Ok(())
    }
}

fn table(checks: &[Check]) -> Table {
    let caption = "Each result is held to the CPU's in floats. The rows that name an instruction set are the CPU's in 8 bits.";
    let mut table = Table::new(caption, "Work", ["On", "ms", "Times as fast", "Difference", "Result"]);
    for own in checks.chunk_by(|a, b| a.work == b.work) {
        for Check { work, way, seconds, difference, fault } in own {
            let speed = seconds.zip(own[0].seconds).map(|(own, cpu)| format!("{:.2}", cpu / own));
            let cells = [
                Some(way.to_string()),
                seconds.map(|seconds| format!("{:.2}", 1000.0 * seconds)),
                speed,
                difference.map(|difference| format!("{difference:.1e}")),
                fault
                    .as_ref()
                    .map(|fault| format!("FAILED: {fault}"))
                    .or(difference.map(|_| "agrees".into())),
            ];
            table.push(work, cells.map(Option::unwrap_or_default));
        }
    }
    table
}
