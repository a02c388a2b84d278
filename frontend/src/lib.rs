//! The browser side. It builds as three modules, so that a page loads only what it uses: the page
//! itself, which links no model, and an inference worker for each of the CPU and WebGPU.

#[cfg(feature = "page")]
pub mod page;
#[cfg(any(feature = "cpu", feature = "webgpu"))]
pub mod worker;
