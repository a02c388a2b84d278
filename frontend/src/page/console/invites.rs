//! Each project's latest invite. The server stores only an invite's hash, so the owner's browser saves it.

use crate::page::storage;

/// The invite that this browser last made for a project.
pub fn load(project: &str) -> Option<String> {
    storage::load(&key(project))
}

/// Saves an invite in place of the earlier one.
pub fn save(project: &str, invite: &str) {
    storage::save(&key(project), &invite);
}

/// Removes the saved invite.
pub fn remove(project: &str) {
    storage::remove(&key(project));
}

fn key(project: &str) -> String {
    format!("r2a/1/owner/invite/{project}")
}
