//! Real servers on loopback, under a crowd, under kills and on a full disk. It fails if an annotation is lost,
//! doubled or over its overlap, and only reports times. Arguments choose among `load`, `kills` and `disk`.

#![expect(dead_code, reason = "the tests of the whole binary use the rest of their helpers")]

mod crowd;
mod faults;
mod load;
#[path = "../../cli/postgres.rs"]
mod postgres;
#[path = "../../cli/server.rs"]
mod server;
#[path = "../../cli/support.rs"]
mod support;

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    // The disk comes last, for it moves the scratch folders.
    let parts: [(_, fn()); 3] = [("load", load::run), ("kills", faults::kills), ("disk", faults::full_disk)];
    assert!(
        chosen.iter().all(|name| parts.iter().any(|part| part.0 == name)),
        "choose among load, kills and disk"
    );
    for (_, run) in parts.iter().filter(|part| chosen.is_empty() || chosen.iter().any(|name| name == part.0))
    {
        run();
    }
}
