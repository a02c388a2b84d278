//! The playground's page.

fn main() {
    leptos::mount::mount_to_body(r2a_frontend::page::Playground);
}
