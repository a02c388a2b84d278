//! Chooses where to compute.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, ensure};
use burn::tensor::Device;
use rayon::prelude::*;

use crate::progress::Progress;

/// Where to compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[strum(serialize_all = "kebab-case")]
pub enum DeviceChoice {
    /// A hardware GPU if there is one, else the CPU
    Auto,
    Cpu,
    /// wgpu, even if its only adapter is a software one
    Gpu,
}

/// An open device.
#[derive(Clone)]
pub struct Compute {
    pub device: Device,
    pub description: String,
    pub capacity: Capacity,
    /// Whether it computes through wgpu.
    pub is_gpu: bool,
    /// False for a software adapter.
    pub is_hardware: bool,
}

/// How much a device can take.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// In one batch.
    pieces: u64,
    /// At once.
    batches: usize,
}

impl Capacity {
    /// Each spreads over the cores too, so a few keep them all busy. More would only take memory.
    pub const CPU_BATCHES: usize = 8;

    /// Works through `batches` in order. On the CPU several run side by side, for parts of each use one core.
    pub fn map<T: Send, R: Send>(
        self,
        batches: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> impl Iterator<Item = R> {
        let mut batches = batches.into_iter().fuse();
        let round = move || {
            let round: Vec<_> = batches.by_ref().take(self.batches).collect();
            match round.len() {
                0 => None,
                1 => Some(round.into_iter().map(&work).collect()),
                _ => Some(round.into_par_iter().with_max_len(1).map(&work).collect::<Vec<_>>()),
            }
        };
        std::iter::from_fn(round).flatten()
    }

    /// Checks the largest batch of `batch_size` that texts of these lengths could make.
    pub fn check(self, lengths: impl IntoIterator<Item = usize>, batch_size: usize) -> Result<()> {
        let mut lengths: Vec<_> = lengths.into_iter().collect();
        lengths.sort_unstable();
        let pieces = lengths.iter().rev().take(batch_size).sum::<usize>() as u64;
        ensure!(pieces <= self.pieces, GpuError::BatchTooLarge { pieces, most: self.pieces });
        Ok(())
    }
}

/// Work that the CPU could do, and the GPU cannot.
#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("no GPU adapter was found ({0})")]
    NoAdapter(String),
    #[error("a batch of {pieces} word pieces is more than the {most} that this GPU can hold")]
    BatchTooLarge { pieces: u64, most: u64 },
    #[error("the device failed ({0:.300})")]
    Failed(String),
}

/// Burn and wgpu panic when a device is lost or out of memory, or cannot compile a kernel.
pub(crate) fn catching_failure<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(GpuError::Failed(cause.unwrap_or("no cause was given").into()).into())
    })
}

impl DeviceChoice {
    pub fn open(self) -> Result<Compute> {
        match self {
            Self::Cpu => Ok(cpu("")),
            Self::Gpu => Ok(gpu()?),
            Self::Auto => {
                let hardware =
                    has_hardware_adapter().then(gpu).and_then(Result::ok).filter(|gpu| gpu.is_hardware);
                Ok(hardware.unwrap_or_else(|| cpu("; no hardware GPU was found")))
            }
        }
    }

    /// Does `work` with `compute`, which this choice has opened. If the choice was left to r2a and the GPU fails
    /// or cannot hold a batch, it does the work again on the CPU.
    pub fn falling_back<T>(
        self,
        compute: Compute,
        progress: &dyn Progress,
        mut work: impl FnMut(Compute) -> Result<T>,
    ) -> Result<T> {
        if self != Self::Auto || !compute.is_gpu {
            return work(compute);
        }
        let outcome = catching_failure(|| work(compute));
        let Some(cause) = outcome.as_ref().err().and_then(|error| error.downcast_ref::<GpuError>()) else {
            return outcome;
        };
        progress.note(&format!("warning: going on with the CPU, since {cause}"));
        work(cpu("; the GPU could not do this"))
    }
}

/// Asked before a device is opened, for an open one has a thread that polls, and slows the CPU's work by a sixth.
#[cfg(feature = "gpu")]
fn has_hardware_adapter() -> bool {
    use burn_wgpu::graphics::{AutoGraphicsApi, GraphicsApi};
    use burn_wgpu::wgpu::{DeviceType, Instance, InstanceDescriptor};

    let adapters = catching_failure(|| {
        let backends = AutoGraphicsApi::backend().into();
        let instance = Instance::new(InstanceDescriptor {
            backends,
            ..InstanceDescriptor::new_without_display_handle()
        });
        Ok(futures_executor::block_on(instance.enumerate_adapters(backends)))
    });
    adapters.iter().flatten().any(|adapter| adapter.get_info().device_type != DeviceType::Cpu)
}

#[cfg(not(feature = "gpu"))]
fn has_hardware_adapter() -> bool {
    false
}

#[cfg(feature = "gpu")]
fn gpu() -> Result<Compute, GpuError> {
    use std::sync::LazyLock;

    /// The widest value kept for a piece is under 1,024 floats, and a batch's must fit one buffer.
    const BYTES_A_PIECE: u64 = 4096;
    /// wgpu can be set up only once in a process.
    static WGPU: LazyLock<Result<Compute, String>> = LazyLock::new(|| {
        let opened = catching_failure(|| {
            Device::wgpu_options().init_with_setup().map_err(|error| anyhow::anyhow!("{error}"))
        });
        let (device, setup) = opened.map_err(|error| error.to_string())?;
        let limits = setup.device.limits();
        let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let capacity = Capacity { pieces: bytes / BYTES_A_PIECE, batches: 1 };
        let adapter = setup.adapter.get_info();
        let is_hardware = adapter.device_type != burn_wgpu::wgpu::DeviceType::Cpu;
        let description = match is_hardware {
            true => format!(
                "GPU ({}, {}, {} {})",
                adapter.name, adapter.backend, adapter.driver, adapter.driver_info
            ),
            false => format!("wgpu on a software adapter, not a GPU ({})", adapter.name),
        };
        Ok(Compute { device, description, capacity, is_gpu: true, is_hardware })
    });
    WGPU.clone().map_err(GpuError::NoAdapter)
}

#[cfg(not(feature = "gpu"))]
fn gpu() -> Result<Compute, GpuError> {
    Err(GpuError::NoAdapter("this build is for the CPU only".into()))
}

pub(crate) fn cpu(reason: &str) -> Compute {
    Compute {
        device: Device::flex(),
        is_gpu: false,
        is_hardware: true,
        capacity: Capacity { pieces: u64::MAX, batches: Capacity::CPU_BATCHES },
        description: format!("CPU (threads: {}{reason})", rayon::current_num_threads()),
    }
}

#[cfg(test)]
mod tests {
    use anyhow::Context;

    use super::*;
    use crate::progress::Silent;

    #[test]
    fn work_that_is_too_large_moves_to_the_cpu_unless_the_gpu_was_asked_for() {
        let run = |choice: DeviceChoice, length| {
            let small = Compute {
                description: "small".into(),
                is_gpu: true,
                capacity: Capacity { pieces: 100, batches: 1 },
                ..cpu("")
            };
            choice.falling_back(small, &Silent, |compute| {
                compute.capacity.check([length; 2], 2).context("in a task")?;
                Ok(compute.description)
            })
        };
        assert_eq!(run(DeviceChoice::Auto, 50).unwrap(), "small");
        assert!(run(DeviceChoice::Auto, 51).unwrap().starts_with("CPU"));
        assert!(run(DeviceChoice::Gpu, 51).unwrap_err().is::<GpuError>());
    }

    #[test]
    fn work_goes_on_with_the_cpu_when_the_gpu_fails_but_not_after_a_fault_of_its_own() {
        let gpu = || Compute { is_gpu: true, ..cpu("") };
        let lost = DeviceChoice::Auto.falling_back(gpu(), &Silent, |compute| {
            assert!(!compute.is_gpu, "the device was lost");
            Ok(compute.description)
        });
        assert!(lost.unwrap().contains("the GPU could not do this"));
        let refused = DeviceChoice::Auto.falling_back(gpu(), &Silent, |compute| {
            ensure!(!compute.is_gpu, "a bad row");
            Ok(())
        });
        assert!(refused.is_err());
    }
}
