//! What a person at a terminal sees, through the real binary in a real pseudo-terminal.

mod consent;
mod console;
mod home;
mod project;
mod screen;
mod set_up;
