//! The names by which editors call the commands.

pub const PARK: &str = "coda.park";
pub const COMMIT: &str = "coda.commit";
pub const DISCARD: &str = "coda.discard";
pub const SUPERSEDE: &str = "coda.supersede";
pub const RESUME: &str = "coda.resume";
pub const JUMP: &str = "coda.jump";
pub const SHOW: &str = "coda.show";
pub const PARKED: &str = "coda.parked";
pub const RESUMED: &str = "coda.resumed";
pub const REOPEN: &str = "coda.reopen";
pub const REPOSITORIES: &str = "coda.repositories";

/// The third argument of `coda.resume` that closes the record wherever its work is.
pub const STAY: &str = "stay";

/// The second argument of `coda.commit` that answers the question about a secret.
pub const ALLOW_SECRET: &str = "allow-secret";
/// The title of the code action that passes it.
pub const COMMIT_SECRET: &str = "Commit it with the secret";
