//! Turns, the store and the command line.
