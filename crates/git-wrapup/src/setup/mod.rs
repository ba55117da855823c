//! Installs the skills and hooks for an agent. A plan is made whole before any of it is written, so
//! that it can be shown, and so that a refusal leaves nothing half installed.

mod ask_matt;
mod hooks;
mod plan;
mod skills;

use std::{
    env,
    path::{Path, PathBuf},
};

use coda::{Context, Result};
use etcetera::BaseStrategy;
pub use plan::{Change, Direction, Plan};

use crate::{
    agents::{self, Agent},
    system::user_file,
};

pub enum Target {
    Agent(&'static Agent),
    AskMatt,
    /// The man pages, each with its file name.
    Man(Vec<(String, String)>),
    /// Any other agent's folder of skills.
    Folder(PathBuf),
}

pub fn plan(target: &Target, direction: Direction, here: &Path) -> Result<Plan> {
    let mut plan = Plan::default();
    match target {
        Target::Agent(agent) => {
            if direction == Direction::Install || !are_skills_shared(agent) {
                skills::plan(&mut plan, &agent.skills_folder()?, direction)?;
            }
            let settings = agent.settings_folder()?.join(agent.hooks.file);
            plan.edit(settings, |text| hooks::merged(text, &agent.hooks, direction))?;
        }
        Target::Folder(folder) => skills::plan(&mut plan, &here.join(folder), direction)?,
        Target::AskMatt => {
            for skill in ask_matt::installed(here)? {
                plan.edit(skill, |text| ask_matt::amended(text, direction))?;
            }
        }
        Target::Man(pages) => {
            let folder = man_folder()?;
            for (name, page) in pages {
                let path = folder.join(name);
                let after = (direction == Direction::Install).then(|| page.clone());
                plan.set(user_file::read(&path)?, path, after);
            }
        }
    }
    Ok(plan)
}

/// Whether another agent that is set up loads the same copy of the skills.
fn are_skills_shared(agent: &Agent) -> bool {
    let is_set_up = |other: &&Agent| {
        let settings =
            other.settings_folder().and_then(|it| user_file::read(&it.join(other.hooks.file)));
        settings.is_ok_and(|text| text.is_some_and(|text| text.contains("wrapup hook ")))
    };
    let mut others =
        agents::ALL.into_iter().filter(|it| it.shares_skills && it.program != agent.program);
    agent.shares_skills && others.any(|other| is_set_up(&other))
}

/// How each agent that this user has stands with what `setup` would install.
pub fn diagnose() -> Result<String> {
    let mut news = Vec::new();
    for agent @ Agent { name, program, .. } in agents::ALL {
        let (target, folder) = (Target::Agent(agent), agent.settings_folder()?);
        if !folder.exists() {
            continue;
        }
        let has_plugin = user_file::read(&folder.join("settings.json"))?
            .is_some_and(|settings| settings.contains("\"git-wrapup@"));
        news.push(if has_plugin {
            format!("{name} has the plugin")
        } else if plan(&target, Direction::Install, &folder)?.changes.is_empty() {
            format!("{name} is set up")
        } else {
            let command = format!("git wrapup setup {program}");
            format!("`{command}` installs or updates the skills and hooks for {name}")
        });
    }
    let names = agents::ALL.map(|agent| agent.name).join(", ");
    Ok(if news.is_empty() { format!("none of {names} is here") } else { news.join("; ") })
}

/// For each PREFIX/bin on PATH, man looks in PREFIX/share/man.
fn man_folder() -> Result<PathBuf> {
    let attempt = "cannot place the man pages";
    let program = env::current_exe().context(attempt)?;
    let data = match program.parent().filter(|folder| folder.ends_with("bin")) {
        Some(bin) => bin.with_file_name("share"),
        None => etcetera::base_strategy::Xdg::new().context(attempt)?.data_dir(),
    };
    Ok(data.join("man/man1"))
}
