use std::process::ExitCode;

// Training frees and takes again many large buffers, which the system allocator would unmap.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // With no desktop, Mesa's device-select layer prints errors while looking for one.
        #[expect(unsafe_code, reason = "no other thread exists yet to read the environment")]
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
    r2a::run(std::env::args_os()).into()
}
