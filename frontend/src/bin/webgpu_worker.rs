//! The Web Worker that computes attention with WebGPU.

use burn::tensor::Device;
use r2a_frontend::worker::live;
use r2a_shared::lstm::GpuScores;

/// A text is one dispatch, and a longer one could outlast the driver's watchdog or pass WebGPU's
/// default limit on a buffer.
const MAX_PIECES: usize = 16_384;

#[expect(unsafe_code, reason = "the linker defines it, and it takes and returns nothing")]
unsafe extern "C" {
    safe fn __wasm_call_ctors();
}

fn main() {
    // Unless something calls this, the linker reruns CubeCL's constructors in every exported function.
    __wasm_call_ctors();
    live::start::<GpuScores>(MAX_PIECES, async {
        let (device, setup) =
            Device::wgpu_options().init_with_setup_async().await.map_err(|error| error.to_string())?;
        setup.device.set_device_lost_callback(|_, _| live::fail("the GPU device was lost".into()));
        Ok(device)
    });
}
