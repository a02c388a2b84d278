//! The browser side. It builds as five modules, so that a page loads only what it uses: the playground,
//! the worker's page and the console, which link no model, and an inference worker for each of the CPU and WebGPU.

#[cfg(feature = "page")]
pub mod page;
#[cfg(any(feature = "cpu", feature = "webgpu"))]
pub mod worker;
