//! Whether a file is on a network's disk. SQLite's log needs shared memory, which such a disk cannot give.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use r2a_files::folder_of;
use rustix::fs::{major, minor};

const NETWORK_FILE_SYSTEMS: [&str; 16] = [
    "afs",
    "beegfs",
    "ceph",
    "cifs",
    "fuse.ceph-fuse",
    "fuse.gcsfuse",
    "fuse.glusterfs",
    "fuse.rclone",
    "fuse.s3fs",
    "fuse.sshfs",
    "gfs2",
    "gpfs",
    "lustre",
    "nfs",
    "nfs4",
    "smb3",
];

/// The kind of network file system that holds `file`, or would hold it. Only Linux tells.
pub fn network_file_system(file: &Path) -> Option<&'static str> {
    let device = file.metadata().or_else(|_| folder_of(file).metadata()).ok()?.dev();
    let mounts = std::fs::read("/proc/self/mountinfo").ok()?;
    find(&String::from_utf8_lossy(&mounts), &format!("{}:{}", major(device as _), minor(device as _)))
}

/// In a line of proc_pid_mountinfo(5), the device is the third field, and the type follows a lone hyphen.
fn find(mounts: &str, device: &str) -> Option<&'static str> {
    let mount = mounts.lines().find(|line| line.split(' ').nth(2) == Some(device))?;
    let kind = mount.split_once(" - ")?.1.split(' ').next()?;
    NETWORK_FILE_SYSTEMS.into_iter().find(|known| *known == kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_folder_on_nfs_is_told_from_the_local_disk() {
        let mounts = "28 1 254:0 / / rw,relatime shared:1 - ext4 /dev/vda rw\n\
                      71 28 0:53 / /home/nfs\\040users rw,relatime shared:40 - nfs4 files:/home rw,vers=4.2\n";
        assert_eq!(["254:0", "0:53", "0:5"].map(|device| find(mounts, device)), [None, Some("nfs4"), None]);
    }
}
