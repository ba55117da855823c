//! Removes a file or folder so that it can come back: it is moved, not deleted.
//!
//! A move across file systems is a copy and then a delete. The copy gets its final name only when it
//! is complete, and the original is renamed before it is deleted. So after a crash, neither name
//! holds a partial tree.

use std::{
    fs,
    io::{
        Read, {self},
    },
    path::{Path, PathBuf},
};

use bytesize::ByteSize;
use coda::{Context, Error, Result, fault};
use walkdir::WalkDir;

use super::{stored, walk::device};

/// The most bytes that a proposal copies between file systems so that it can be undone.
pub const MAX_COPIED: u64 = 1_000_000_000;

/// Why something over [`MAX_COPIED`] is deleted.
pub fn too_large(bytes: u64) -> String {
    let size = ByteSize(bytes).display().si();
    format!("{size} on another file system is too much to keep for undo")
}

/// Whether moving `path` into `folder` would be a copy. It is one between two mounts of one disk, too.
pub fn needs_copy(path: &Path, folder: &Path) -> bool {
    let mounts = mounts();
    let place = |path: &Path| {
        let mount = mounts.iter().filter(|point| path.starts_with(point)).max();
        (mount, path.symlink_metadata().ok().map(|found| device(&found)))
    };
    place(path) != place(folder)
}

/// Moves `path` to `kept`, whose folder is private. A symbolic link is moved, not followed.
pub fn put_away(path: &Path, kept: &Path) -> Result<()> {
    if let Some(mount) = mount_within(path) {
        let error = Error::new(format!("{} is a mount point", mount.display()));
        return Err(error.hint("unmount it first"));
    }
    stored::private_dir(kept.parent().expect("kept files are in a folder"))?;
    relocate(path, kept).context(format_args!("cannot move {} away", path.display()))
}

/// Reverses [`put_away`], however far that got. It overwrites nothing.
pub fn bring_back(kept: &Path, path: &Path) -> Result<()> {
    let attempt = format!("cannot restore {}", path.display());
    if exists(kept) {
        if exists(path) && !same_files(kept, path) {
            let error = Error::new(format!("something else is now at {}", path.display()));
            let hint =
                format!("move it aside and undo again; the kept files are in {}", kept.display());
            return Err(error.hint(hint));
        }
        if !exists(path) {
            fs::create_dir_all(path.parent().unwrap_or(path)).context(&attempt)?;
            relocate(kept, path).context(&attempt)?;
        }
    }
    // An interrupted move may have left half of a copy. Failing to delete it does not fail the undo.
    for half in [beside(path, "old"), beside(path, "new")] {
        let _ = delete(&half);
    }
    Ok(())
}

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// As [`delete`], but it deletes nothing unless it is allowed to delete everything.
pub fn delete_whole(paths: &[&Path]) -> Result<()> {
    for step in [check_deletable, delete] {
        for path in paths {
            step(path).context(format_args!("cannot delete {}", path.display()))?;
        }
    }
    Ok(())
}

/// Fails at a folder of another user's, such as one that a container wrote, and at an immutable file.
fn check_deletable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;

        use rustix::{
            fs::{Access, access},
            io::Errno,
        };
        let refused = |path: &Path, cause| io::Error::other(format!("{}: {cause}", path.display()));
        let user = rustix::process::geteuid().as_raw();
        let parent = path.parent().unwrap_or(path);
        access(parent, Access::WRITE_OK).map_err(|cause| refused(parent, cause))?;
        for entry in walk(path) {
            let entry = entry?;
            let is_ours = || entry.path().symlink_metadata().is_ok_and(|it| it.uid() == user);
            let kind = entry.file_type();
            if let Err(cause) = access(entry.path(), Access::WRITE_OK)
                && (cause == Errno::PERM && !kind.is_symlink() || kind.is_dir() && !is_ours())
            {
                return Err(refused(entry.path(), cause));
            }
        }
    }
    Ok(())
}

/// Deletes `path` for good. It follows no link and enters no other file system.
pub fn delete(path: &Path) -> io::Result<()> {
    if !exists(path) {
        return Ok(());
    }
    if let Some(mount) = mount_within(path) {
        return Err(io::Error::other(format!("{} is a mount point", mount.display())));
    }
    let mut folders = Vec::new();
    for entry in walk(path) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            open_up(entry.path());
            folders.push(entry.into_path());
        } else {
            fs::remove_file(entry.path())?;
        }
    }
    folders.iter().rev().try_for_each(fs::remove_dir)
}

/// A mount point at or under a folder. A bind mount has the device of its surroundings, so only the
/// kernel's table shows it; on a system with no such table, [`walk`] stops at other devices.
pub fn mount_within(path: &Path) -> Option<PathBuf> {
    // The kernel itself refuses to move or delete a file that is mounted.
    path.symlink_metadata().ok().filter(fs::Metadata::is_dir)?;
    mounts().into_iter().find(|point| point.starts_with(path))
}

fn mounts() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    let unescape =
        |it: &str| it.replace("\\040", " ").replace("\\011", "\t").replace("\\134", "\\");
    let table = String::from_utf8_lossy(&table);
    table.lines().filter_map(|row| Some(unescape(row.split(' ').nth(1)?).into())).collect()
}

fn walk(path: &Path) -> WalkDir {
    let is_folder = path.is_dir() && !path.is_symlink();
    WalkDir::new(path).follow_root_links(false).same_file_system(is_folder)
}

/// Lets the owner empty a folder that a tool made read-only, as Go does with its module cache.
fn open_up(folder: &Path) {
    #[cfg(unix)]
    let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
}

fn beside(path: &Path, role: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".wrapup-{role}"));
    name.into()
}

fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices => {}
        done => return done,
    }
    let (new, old) = (beside(to, "new"), beside(from, "old"));
    check_deletable(from)?;
    delete(&new)?;
    delete(&old)?;
    let copied = copy(from, &new).and_then(|()| match same_files(from, &new) {
        true => Ok(()),
        false => Err(io::Error::other("it changed while it was being copied")),
    });
    if let Err(cause) = copied {
        return delete(&new).and(Err(cause));
    }
    fault::point("copied");
    fs::rename(&new, to)?;
    flush(to.parent().unwrap_or(to))?;
    fault::point("copy named");
    fs::rename(from, &old)?;
    fault::point("original unnamed");
    delete(&old)
}

/// Waits until the copy is on its disk, so that a power cut cannot take both it and the original.
fn flush(#[cfg_attr(not(target_os = "linux"), expect(unused))] folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(fs::File::open(folder)?)?;
    #[cfg(all(unix, not(target_os = "linux")))]
    rustix::fs::sync();
    Ok(())
}

/// `cp` keeps modes, times, links and special files, on every system that has it.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let output = std::process::Command::new("cp").args(["-a", "--"]).args([from, to]).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        true => Ok(()),
        false => Err(io::Error::other(complaint.lines().next().unwrap_or("cp failed"))),
    }
}

/// Whether two trees hold the same names, with the same bytes under each.
fn same_files(one: &Path, other: &Path) -> bool {
    let names = |root: &Path| -> Option<Vec<PathBuf>> {
        let entries = walk(root).sort_by_file_name().into_iter();
        entries.map(|entry| Some(entry.ok()?.path().strip_prefix(root).ok()?.to_owned())).collect()
    };
    let under = |root: &Path, name: &Path| root.iter().chain(name).collect::<PathBuf>();
    let is_same =
        |name: &PathBuf| same_file(&under(one, name), &under(other, name)).unwrap_or(false);
    names(one).is_some_and(|all| Some(&all) == names(other).as_ref() && all.iter().all(is_same))
}

fn same_file(one: &Path, other: &Path) -> io::Result<bool> {
    let kind = one.symlink_metadata()?.file_type();
    if kind != other.symlink_metadata()?.file_type() {
        return Ok(false);
    }
    if !kind.is_file() {
        return Ok(fs::read_link(one).ok() == fs::read_link(other).ok());
    }
    let (one, other) = (fs::File::open(one)?, fs::File::open(other)?);
    let next = |file: &fs::File| {
        let mut block = Vec::new();
        file.take(1 << 20).read_to_end(&mut block).map(|_| block)
    };
    loop {
        let block = next(&one)?;
        if block != next(&other)? {
            return Ok(false);
        }
        if block.is_empty() {
            return Ok(true);
        }
    }
}
