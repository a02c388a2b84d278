//! Chooses where to compute.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use burn::tensor::Device;
use burn_wgpu::wgpu::{AdapterInfo, DeviceType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// A hardware GPU if there is one, else the CPU
    Auto,
    Cpu,
    /// wgpu, even if its only adapter is a software one
    Gpu,
}

pub struct Compute {
    pub device: Device,
    pub description: String,
}

/// wgpu can be set up only once in a process.
static WGPU: LazyLock<Result<(Device, AdapterInfo), String>> = LazyLock::new(|| {
    let (device, setup) = Device::wgpu_options().init_with_setup().map_err(|error| error.to_string())?;
    Ok((device, setup.adapter.get_info()))
});

impl DeviceChoice {
    pub fn open(self) -> Result<Compute> {
        if self == Self::Cpu {
            return Ok(cpu(""));
        }
        match (&*WGPU, self) {
            (Ok((device, adapter)), _) if adapter.device_type != DeviceType::Cpu => Ok(Compute {
                device: device.clone(),
                description: format!("GPU ({}, {})", adapter.name, adapter.backend),
            }),
            (Ok((device, adapter)), Self::Gpu) => Ok(Compute {
                device: device.clone(),
                description: format!("wgpu on a software adapter, not a GPU ({})", adapter.name),
            }),
            (Err(cause), Self::Gpu) => Err(anyhow!("no GPU adapter was found ({cause}); use --device cpu")),
            _ => Ok(cpu("; no hardware GPU was found")),
        }
    }
}

fn cpu(reason: &str) -> Compute {
    Compute {
        device: Device::flex(),
        description: format!("CPU (threads: {}{reason})", rayon::current_num_threads()),
    }
}
