//! The process that a session lasts as long as: its agent, or the shell in which it was begun.

use std::fs;

use serde::{Deserialize, Serialize};
use sysinfo::System;

use crate::{
    model::action::Identity,
    system::process::{Role, Table},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Host {
    pub identity: Identity,
    pub role: Role,
    /// Whose pid it is. A sandbox, a container or another host has pids of its own.
    pids_of: String,
}

impl Host {
    /// The nearest ancestor that does more than pass the command on.
    pub fn above_caller() -> Option<Self> {
        let own = std::process::id();
        let table = Table::of([own]);
        let lasting = table.lineage(own).skip(1).find(|process| process.role != Role::Wrapper);
        // In a container there may be nothing above but scripts.
        let process = lasting.or(table.lineage(own).last())?;
        Some(Self { identity: process.identity, role: process.role, pids_of: pid_space() })
    }

    pub fn declared(pid: u32) -> Option<Self> {
        Some(Self { identity: Identity::of(pid)?, role: Role::Agent, pids_of: pid_space() })
    }

    pub fn is_terminal(&self) -> bool {
        self.role == Role::Shell
    }

    pub fn is_visible(&self) -> bool {
        self.pids_of == pid_space()
    }

    pub fn has_exited(&self) -> bool {
        self.is_visible() && !self.identity.is_running()
    }
}

fn pid_space() -> String {
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{} {}", System::host_name().unwrap_or_default(), namespace.display())
}
