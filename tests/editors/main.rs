//! coda-lsp through the protocol, and then in each real editor.

mod client;
mod emacs;
mod helix;
mod neovim;
mod project;
mod server;
mod vscode;
