//! The owner's console.

fn main() {
    leptos::mount::mount_to_body(r2a_frontend::page::Console);
}
